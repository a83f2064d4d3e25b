"""Finding the inputs."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path


def expand(paths: Iterable[str], *, wanted: Callable[[str], bool] = lambda file: True) -> list[str]:
    """The files in `paths`, spelled as given, each once.

    A folder stands for the `wanted` files under it that are not hidden, in order of name. Anything
    else stands for itself, so that a missing file or unreadable folder fails when it is opened.
    """
    seen_folders: set[str] = set()

    def walk(folder: str) -> Iterator[str]:
        if (real := os.path.realpath(folder)) in seen_folders:
            return  # a link can lead back up the tree
        seen_folders.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder
            return
        for entry in entries:
            if entry.name.startswith("."):
                continue
            try:
                mode = entry.stat().st_mode
            except OSError:  # such as a link that leads nowhere, or to itself
                mode = stat.S_IFREG
            if stat.S_ISDIR(mode):
                yield from walk(entry.path)
            elif stat.S_ISREG(mode) and wanted(entry.path):
                yield entry.path

    files: dict[Path, str] = {}
    for path in paths:
        for file in walk(path) if path and Path(path).is_dir() else [path]:
            files.setdefault(Path(file), file)
    return list(files.values())
