"""What one cell may hold: a number, a time, or a packet's whole CSI as a list or as bytes."""

import re
from binascii import a2b_base64
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.captures.boards import RUVIEW, RUVIEW_HEADER

Cells = Sequence[Any]
"""Cells: text, or the numbers, lists and `None` of a format that has types."""

FEWEST_CSI_VALUES = 8

_HEX = re.compile(r"(?:0x)?((?:[0-9a-fA-F]{2}){48,})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{64,}={0,2}")
_BETWEEN_ITEMS = str.maketrans("[](){},;|'\"", " " * 11)
_NEGATIVE = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")
_SIGN = re.compile(r" *\+? *([+-]) *")
# A spreadsheet shortens a time with a fraction to its minutes and seconds.
_TIME_OF_DAY = re.compile(
    r"(?:(\d\d?):|(?=\d+:\d+\.))(\d\d?):(\d\d(?:\.\d+)?) ?([ap]m)?$", re.IGNORECASE
)


class Group(NamedTuple):
    """The values of some rows, which have one shape."""

    rows: NDArray[np.intp]
    values: NDArray[Any]


def number(cell: Any) -> complex:
    """NaN if the cell is no number."""
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return _spelled_number(cell) if isinstance(cell, str) and len(cell) < 80 else np.nan


@lru_cache(1 << 12)
def _spelled_number(cell: str) -> complex:
    """With a decimal comma or a spreadsheet's minus, or complex as Python or MATLAB prints it."""
    cell = _NEGATIVE.sub(r"-\1\2", cell.replace("\N{MINUS SIGN}", "-"))
    with suppress(ValueError):
        if any(map(str.isdigit, cell)):
            return complex(_SIGN.sub(r"\1", cell).replace(",", ".").replace("i", "j"))
    return np.nan


def numbers(rows: Sequence[Cells], dtype: type[np.inexact[Any]]) -> NDArray[Any]:
    """Rows of one length as a matrix, with NaN for cells that are no number."""
    with np.errstate(over="ignore"):
        with suppress(TypeError, ValueError):
            if dtype is np.float32 and len(rows) > 1:
                return _parsed([*map("\t".join, rows)], "\t").reshape(len(rows), len(rows[0]))
        with suppress(TypeError, ValueError, OverflowError):
            if (matrix := np.array(rows, dtype)).ndim == 2:
                return matrix
        if len(rows) > 1:
            return np.concatenate([numbers([row], dtype) for row in rows])
        values = np.array([[*map(number, rows[0])]], complex)
        return (values if dtype is np.complex64 else values.real).astype(dtype)


def seconds(cell: Any) -> float:
    """A number as it is; an ISO date, in UTC unless it says otherwise; or the time of day."""
    if not (isinstance(cell, str) and ":" in cell):
        return number(cell).real
    cell = cell.strip(" []")
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not (match := _TIME_OF_DAY.search(cell[-40:].replace(",", "."))):
        return np.nan
    hours = int(match[1] or 0)
    if match[4]:
        hours = hours % 12 + 12 * (match[4].lower() == "pm")
    return 3600 * hours + 60 * int(match[2]) + float(match[3])


def buffer(cell: Any) -> bytes | None:
    """The bytes that a cell holds, as they are, in hex or in base64."""
    if isinstance(cell, str) and (match := _HEX.fullmatch(cell)):
        cell = bytes.fromhex(match[1])
    elif isinstance(cell, str) and len(cell) % 4 == 0 and _BASE64.fullmatch(cell):
        cell = a2b_base64(cell)
    if not isinstance(cell, bytes):
        return None
    return cell[RUVIEW_HEADER:] if RUVIEW.match(cell) else cell


def items(cell: Any) -> NDArray[Any] | None:
    """The numbers of a cell that holds many; `None` for any other cell, and for a cut list."""
    if (raw := buffer(cell)) is not None:
        return np.frombuffer(raw, np.int8)
    if isinstance(cell, list):
        with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
            return _if_many(np.array(cell, np.float32))
        cell = str(cell)
    if not isinstance(cell, str) or len(cell) < 2 * FEWEST_CSI_VALUES - 1 or _is_broken(cell):
        return None
    values = numbers([cell.translate(_BETWEEN_ITEMS).split()], np.complex64)[0]
    if 2 * np.isnan(values).sum() >= len(values):
        return None
    return _if_many(_nested(values if values.imag.any() else values.real, cell))


def lists(cells: Sequence[Any]) -> Iterator[Group]:
    """The `items` of the cells that have them. Plain lists are converted many at a time."""
    alike: dict[tuple[type, int], list[int]] = defaultdict(list)
    for row, cell in enumerate(cells):
        if type(cell) is str and cell[:1] == "[" and cell[-1] == "]":
            alike[str, cell.count(",") or cell.count(" ")].append(row)
        else:
            alike[list, len(cell) if type(cell) is list else 0].append(row)
    singly: list[int] = []
    for (kind, size), rows in alike.items():
        with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
            if kind is str:
                values = _parsed_lists([cells[row][1:-1] for row in rows])
            else:
                values = np.array([cells[row] for row in rows] if size else [], np.float32)
            if len(values) == len(rows) and _if_many(values[0]) is not None:
                yield Group(np.array(rows), values)
                continue
        singly += rows
    shapes: dict[tuple[int, ...], dict[int, NDArray[Any]]] = defaultdict(dict)
    for row in singly:
        if (found := items(cells[row])) is not None:
            shapes[found.shape][row] = found
    for by_row in shapes.values():
        yield Group(np.array([*by_row]), np.array([*by_row.values()]))


def _parsed_lists(lines: list[str]) -> NDArray[np.float32]:
    with suppress(ValueError):
        return _parsed(lines, ",")
    return _parsed([line.replace(",", " ") for line in lines], None)


def _parsed(lines: list[str], separator: str | None) -> NDArray[np.float32]:
    """Several times faster than converting each cell, and twice again for whole numbers."""
    text = "".join(lines)
    if not all(map(str.strip, lines)):
        raise ValueError("NumPy would pass over a blank line")
    kind = np.float32 if any(mark in text for mark in ".eEnN") else np.int64
    values = np.loadtxt(lines, kind, comments=None, delimiter=separator, ndmin=2)
    return values.astype(np.float32, copy=False)


def _is_broken(text: str) -> bool:
    """Whether a list was cut, or has numbers outside its brackets."""
    outside = text.partition("[")[0] + text.rpartition("]")[2] if "[" in text else ""
    return text.count("[") != text.count("]") or any(
        map(str.isdigit, outside.partition("dtype")[0])
    )


def _if_many(values: NDArray[Any]) -> NDArray[Any] | None:
    return values if values.size >= FEWEST_CSI_VALUES and values.ndim <= 4 else None


def _nested(values: NDArray[Any], text: str) -> NDArray[Any]:
    """A list of lists, or of pairs in parentheses, as a matrix."""
    inner = text.count("[") + text.count("(") - 1
    return (
        values.reshape(inner, -1) if 1 < inner < len(values) and not len(values) % inner else values
    )
