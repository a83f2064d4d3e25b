"""The rows of a table with named columns, however a person or a spreadsheet saved it."""

import csv
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from csiwatch.errors import InputError
from csiwatch.formats.datasets.names import SUMMARY
from csiwatch.formats.labels.model import parse_number

_Item = TypeVar("_Item")

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 50
_SYNONYMS = {
    "start": "start_s",
    "end": "end_s",
    "filename": "file",
    "file_name": "file",
    "path": "file",
}
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    cells: dict[str, str]
    """By the column's name in lower case, with underscores between its words."""
    separator: str

    def number(self, name: str) -> float:
        cell = self.cells.get(name, "")
        if self.separator == "," and _THOUSANDS_OR_DECIMALS.fullmatch(cell):
            raise InputError(f"{name} is {cell!r}, which is ambiguous: use a decimal point")
        return parse_number(cell, name)


def parse_rows(
    text: str, parse_row: Callable[[Row], _Item], *, required: Sequence[str]
) -> list[_Item]:
    """Parse each row under the header that has the `required` columns. Errors name their line."""
    header = find_header(text, required)
    if header is None:
        raise InputError(f"no header names the columns {' and '.join(required)}")
    first_line, separator, names = header
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"line {first_line}: more than one column is {repeated[0]}")
    body = text.split("\n")[first_line:]
    rows = csv.reader((f"{line}\n" for line in body), delimiter=separator, skipinitialspace=True)
    items = []
    try:
        for cells in rows:
            if _is_filler(cells) or _column_names(cells) == names:
                continue
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(f"{len(cells)} cells under a header of {len(names)}")
            named = dict(zip(names, map(str.strip, cells), strict=False))
            if missing := [name for name in required if name not in named]:
                raise InputError(f"the row ends before its {missing[0]}")
            items.append(parse_row(Row(named, separator)))
    except (InputError, csv.Error) as error:
        raise InputError(f"line {first_line + rows.line_num}: {error}") from None
    return items


def find_header(text: str, required: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The header's line number, its separator and its column names."""
    lines = text.split("\n", _LINES_BEFORE_HEADER)[:_LINES_BEFORE_HEADER]
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            names = _column_names(line.split(separator))
            if all(name in names for name in required):
                return number, separator, names
    return None


def _column_names(cells: list[str]) -> list[str]:
    names = (re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in cells)
    return [_SYNONYMS.get(name, name) for name in names]


def _is_filler(cells: list[str]) -> bool:
    """Whether a row is empty, a comment or a total."""
    if not any(map(str.strip, cells)) or SUMMARY.fullmatch(cells[0]):
        return True
    return cells[0].startswith("#") and not any(cells[1:])
