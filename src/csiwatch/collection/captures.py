"""The captures in files and folders, and the labels that belong to them.

It must not import NumPy: a batch's workers can only be forked before that, and start later if not.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Unpack

from csiwatch.batch import expand
from csiwatch.errors import InputError
from csiwatch.formats.labels import Labels, Span, is_label_file, read_labels, table
from csiwatch.formats.labels.pairing import pair_recordings
from csiwatch.formats.options import ReadOptions

CapturePaths = str | PathLike[str] | Iterable[str | PathLike[str]]
LabelSource = str | PathLike[str] | Sequence[Labels]
"""A label file, captures that label each packet, what `read_labels` gives, or a pandas table."""

DATASET_MARK = "csiwatch_dataset"
_OTHER_SUFFIXES = {
    *(".md", ".rst", ".pdf", ".html", ".png", ".jpg", ".jpeg", ".svg", ".mp4", ".wav", ".xml"),
    *(".py", ".pyc", ".m", ".ipynb", ".sh", ".toml", ".yaml", ".yml", ".ini", ".db"),
    *(".rttm", ".partial", ".datstp"),
}
_OTHER_NAMES = {"readme", "license", "licence"}
_HEAD_BYTES, _FEWEST_NUMBERS = 1 << 16, 500  # JSON with fewer is settings or notes


def may_be_capture(file: str) -> bool:
    """False for labels, pictures, notes, code and data sets, which lie in folders of captures."""
    path = Path(file)
    if path.suffix.lower() in _OTHER_SUFFIXES or path.stem.lower() in _OTHER_NAMES:
        return False
    if path.suffix.lower() == ".npz":
        with suppress(OSError), path.open("rb") as archive:
            return DATASET_MARK.encode() not in archive.read(64)
    if path.suffix.lower() == ".json":
        with suppress(OSError), path.open("rb") as document:
            if len(re.findall(rb"\d+[,\]}\s]", document.read(_HEAD_BYTES))) < _FEWEST_NUMBERS:
                return False
    return not is_label_file(path)


def captures_in(paths: CapturePaths, wanted: Callable[[str], bool] = may_be_capture) -> list[str]:
    """The files that are named, and the `wanted` ones under the folders that are named."""
    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if wrong := [type(it).__name__ for it in given if not isinstance(it, str | PathLike)]:
        raise InputError(f"give the paths of captures or folders, not {wrong[0]}")
    names = [fspath(it) for it in given]
    if not (files := expand(names, wanted=wanted)):
        raise InputError(f"{', '.join(names)}: no captures there")
    return files


def load_labels(source: LabelSource, **reading: Unpack[ReadOptions]) -> Sequence[Labels]:
    if not isinstance(source, str | PathLike):
        frame: Any = source
        return table.parse(frame.to_csv(index=False)) if hasattr(frame, "to_csv") else source
    path = Path(source)
    if not path.is_dir():
        try:
            return read_labels(path)
        except InputError:
            if not _is_capture(path, reading):
                raise
    from csiwatch.formats.labels.packets import read_packet_labels

    return [read_packet_labels(file, **reading) for file in captures_in(path)]


@dataclass(frozen=True)
class CaptureLabels:
    """The labels of those captures that have some, by the absolute path that a worker may get."""

    by_path: Mapping[str, Labels]

    @classmethod
    def load(
        cls, source: LabelSource, files: Sequence[str], reading: ReadOptions
    ) -> "CaptureLabels":
        captures = [Labels(absolute(file)) for file in files]
        paired = pair_recordings(captures, load_labels(source, **reading))
        return cls({file: replace(it, file=file) for file, it in paired.items()})

    def __contains__(self, file: str) -> bool:
        return absolute(file) in self.by_path

    def spans(self, file: str) -> list[Span]:
        return self.by_path[absolute(file)].spans if file in self else []


def absolute(file: str) -> str:
    return str(Path(file).absolute())


def _is_capture(path: Path, reading: ReadOptions) -> bool:
    from csiwatch.formats import stream
    from csiwatch.formats.clock import NoClockError

    try:
        return not is_label_file(path) and any(map(len, stream(path, **reading)))
    except InputError as error:
        return isinstance(error, NoClockError)
