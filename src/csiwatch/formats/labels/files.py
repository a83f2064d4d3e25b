"""Choosing a label format, and reading or writing a file in it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from csiwatch.errors import InputError
from csiwatch.formats.labels import audacity, document, label_studio, rttm, table
from csiwatch.formats.labels.model import LabelList, Labels
from csiwatch.replacing import replacing

_FORMATS = {"json": document, "csv": table, "rttm": rttm, "audacity": audacity}
_READERS = {"label-studio": label_studio, **_FORMATS}
_SUFFIXES = {".csv": "csv", ".json": "json", ".txt": "audacity", ".rttm": "rttm"}
_HEAD = 4096  # characters that tell the format


def read_labels(path: str | PathLike[str]) -> LabelList:
    """The recordings in a label file of any format, each with its spans in order of time.

    The format is told from the content. A table must be UTF-8, and needs only the columns `start_s`
    and `end_s`, in any order or case. It may have commas, semicolons or tabs, decimal commas, empty
    rows, a title above and a total below. A span without a label is `motion`.
    """
    path = Path(path)
    with named_in_errors(path):
        name = _recognise(path)
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            # These two formats have no header, so no motion is an empty file.
            name = format_of(path) if path.suffix.lower() in (".txt", ".rttm") else None
            if name is None:
                raise InputError("the file is empty")
        recordings = LabelList(_READERS[name or "csv"].parse(text))
    for labels in recordings:
        labels.spans.sort()
    return recordings


@contextmanager
def named_in_errors(path: Path) -> Iterator[None]:
    """While a text file is read and parsed."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def is_label_file(path: str | PathLike[str]) -> bool:
    """Whether a file holds labels, going by its suffix and its first lines."""
    try:
        return Path(path).suffix.lower() in _SUFFIXES and _recognise(Path(path)) is not None
    except (OSError, UnicodeDecodeError):
        return False


def format_of(path: str | PathLike[str]) -> str:
    """The format that a file's suffix asks for."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"{path}: a label file's name ends in one of {', '.join(_SUFFIXES)}")
    return _SUFFIXES[suffix]


def render_labels(recordings: Iterable[Labels], *, format: str) -> Iterator[str]:
    """The text of a label file in pieces, each recording's as soon as it arrives."""
    if format not in _FORMATS:
        raise InputError(f"the label formats are {', '.join(_FORMATS)}, not {format!r}")
    pieces: Iterator[str] = _FORMATS[format].render(recordings)
    return pieces


def write_labels(path: str | PathLike[str], recordings: Iterable[Labels]) -> None:
    """Write a label file in the format that its suffix asks for.

    Example:
        >>> from csiwatch import Interval
        >>> from csiwatch.formats.labels import Span
        >>> write_labels("found.csv", [Labels("hall.dat", [Span(Interval(2, 5))], observed_s=60)])
        >>> read_labels("found.csv")[0].spans[0].interval.duration
        3.0
    """
    recordings, format = list(recordings), format_of(path)
    if format == "csv" and any(span.breaths_per_min for it in recordings for span in it.spans):
        text = "".join(table.render_presence(recordings))
    else:
        text = "".join(render_labels(recordings, format=format))
    with replacing(Path(path)) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def _recognise(path: Path) -> str | None:
    with path.open(encoding="utf-8-sig") as file:
        head = file.read(_HEAD)
    return next((name for name, module in _READERS.items() if module.recognises(head)), None)
