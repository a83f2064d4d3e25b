"""CSV labels: a row for each span, and one without times for a recording that has none."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from csiwatch.errors import InputError
from csiwatch.formats.labels.model import MOTION, Labels, Span, parse_number
from csiwatch.intervals import Interval

COLUMNS = ("file", "start_s", "end_s", "label", "score", "observed_s", "start_utc")

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 50
_SYNONYMS = {
    "start": "start_s",
    "end": "end_s",
    "filename": "file",
    "file_name": "file",
    "path": "file",
}
_FORMULA_STARTS = ("=", "+", "-", "@")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")


def inert_path(path: str) -> str:
    """The same file, spelled so that a spreadsheet does not run it as a formula."""
    return f"./{path}" if path.lstrip().startswith(_FORMULA_STARTS) else path


def inert_text(text: str) -> str:
    """Text that a spreadsheet shows and does not run."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def csv_line(cells: Sequence[str]) -> str:
    """One row, quoted where any spreadsheet's separator would split a cell."""
    risky = any(mark in cell for cell in cells for mark in ";\t\r")
    line = io.StringIO()
    writer = csv.writer(
        line, lineterminator="\n", quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL
    )
    writer.writerow(cells)
    return line.getvalue()


def wall_clock(start_unix: float | None, seconds: float) -> str:
    """A moment of a recording in ISO 8601; empty if the recording has no wall clock."""
    if start_unix is None:
        return ""
    return datetime.fromtimestamp(start_unix + seconds, UTC).isoformat(timespec="milliseconds")


def render(recordings: Iterable[Labels]) -> Iterator[str]:
    yield csv_line(COLUMNS)
    for labels in recordings:
        file, observed = inert_path(labels.file), _decimals(labels.observed_s)
        rows = [
            (
                file,
                _decimals(span.interval.start),
                _decimals(span.interval.end),
                inert_text(span.label),
                _decimals(span.interval.score),
                observed,
                wall_clock(labels.start_unix, span.interval.start),
            )
            for span in labels.spans
        ]
        yield "".join(map(csv_line, rows or [(file, "", "", "", "", observed, "")]))


def recognises(text: str) -> bool:
    return _find_header(text) is not None


def parse(text: str) -> list[Labels]:
    header = _find_header(text)
    if header is None:
        raise InputError("no header names the columns start_s and end_s")
    first_line, separator, names = header
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"line {first_line}: more than one column is {repeated[0]}")
    body = text.split("\n")[first_line:]
    rows = csv.reader((f"{line}\n" for line in body), delimiter=separator, skipinitialspace=True)
    recordings: dict[str, Labels] = {}
    try:
        for cells in rows:
            if _is_filler(cells) or _column_names(cells) == names:
                continue
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(f"{len(cells)} cells under a header of {len(names)}")
            row = dict(zip(names, map(str.strip, cells), strict=False))
            if "start_s" not in row:
                raise InputError("the row ends before its start_s")
            if (file := row.get("file")) == "":
                raise InputError("the row names no file")
            _add_row(recordings.setdefault(file or "", Labels(file or "")), row, separator)
    except (InputError, csv.Error) as error:
        raise InputError(f"line {first_line + rows.line_num}: {error}") from None
    return list(recordings.values())


def _add_row(labels: Labels, row: dict[str, str], separator: str) -> None:
    def number(name: str) -> float:
        cell = row.get(name, "")
        if separator == "," and _THOUSANDS_OR_DECIMALS.fullmatch(cell):
            raise InputError(f"{name} is {cell!r}, which is ambiguous: use a decimal point")
        return parse_number(cell, name)

    if row.get("observed_s"):
        labels.observed_s = number("observed_s")
    if row["start_s"] or row.get("end_s"):
        score = number("score") if row.get("score") else None
        interval = Interval(number("start_s"), number("end_s"), score)
        labels.spans.append(Span(interval, row.get("label") or MOTION))


def _find_header(text: str) -> tuple[int, str, list[str]] | None:
    """The header's line number, its separator and its column names."""
    lines = text.split("\n", _LINES_BEFORE_HEADER)[:_LINES_BEFORE_HEADER]
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            names = _column_names(line.split(separator))
            if "start_s" in names and "end_s" in names:
                return number, separator, names
    return None


def _column_names(cells: list[str]) -> list[str]:
    names = (re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in cells)
    return [_SYNONYMS.get(name, name) for name in names]


def _is_filler(cells: list[str]) -> bool:
    """Whether a row is empty or a comment."""
    filled = [cell for cell in cells if cell.strip()]
    return not filled or cells[0].startswith("# ")


def _decimals(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
