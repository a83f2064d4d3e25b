"""Finding the inputs, and writing an output without harming the one before it."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives `path.partial` to write to, and moves it onto `path` if the block succeeds.

    After an interrupt the partial file stays; after an error it is removed.
    """
    if path.exists() and not path.is_file():
        yield path  # a pipe or device, which must not be replaced
        return
    path = path.resolve()
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
    except Exception:
        partial.unlink(missing_ok=True)
        raise
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)
