"""Rows and cells for the tables that csiwatch writes."""

import csv
import io
from collections.abc import Sequence

from csiwatch.events import iso_time

_FORMULA_STARTS = ("=", "+", "-", "@")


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
    return "" if start_unix is None else iso_time(start_unix + seconds)
