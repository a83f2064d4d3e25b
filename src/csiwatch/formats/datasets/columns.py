"""Finding a table's separator, its header, and which columns are CSI."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.datasets.cells import Cells, split
from csiwatch.formats.datasets.names import AMPLITUDE, PHASE, is_clock_name, twins

_SEPARATORS = ("\t", ";", ",", "|", " ")
_FEWEST_SUBCARRIERS = 8
_INDEX = re.compile(r"(?:(?<![a-z0-9])-)?[0-9]+")
_ADDRESS = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}", re.IGNORECASE)
_WRAPPED_LIST = re.compile(rb'"\[[-+.\dej ]{50,80}\r?\n +-?\d')
_BOOKKEEPING = re.compile(
    r"label|class|activity|person|target|index|unnamed|rssi|noise|channel|seq|count|^id$|_id$|^$"
)


@dataclass(frozen=True)
class Columns:
    """Positions in a row of `count` cells.

    Attributes:
        offset: How many bytes precede the data.
        name: What the names of the CSI columns have in common.
        csi: Shaped `[subcarrier, rx, tx, part]`, where two parts are real and imaginary.
        beside: The clocks, `rssi` and `sender`, by name.
    """

    separator: str
    offset: int
    count: int
    name: str
    csi: NDArray[np.intp]
    complex_cells: bool
    beside: dict[str, int]


def find_columns(head: bytes, *, variable: str | None) -> Columns | None:
    """From a table's first lines; `None` if they are no table of many numbers."""
    if _WRAPPED_LIST.search(head):
        raise InputError("its lists run over several lines; save NumPy's rows with .tolist()")
    trials = {mark: split(head, mark) for mark in _SEPARATORS if mark.encode() in head}
    found = {mark: trials[mark].numbers_in_lines().sum() for mark in trials}
    if not found:
        return None
    # Spaces also occur within cells and after commas, so they must do clearly better.
    separator = max(found, key=lambda mark: found[mark] * (0.8 if mark == " " else 1))
    cells = trials[separator]
    counts, numbers = np.diff(cells.firsts), cells.numbers_in_lines()
    numeric = (numbers >= _FEWEST_SUBCARRIERS) & (3 * numbers > counts)
    if 2 * numbers[numeric].sum() <= numbers.sum():
        return None
    count = int(np.bincount(counts[numeric]).argmax())
    lines = np.flatnonzero(numeric & (counts == count))
    body = cells.values[cells.firsts[lines, None] + np.arange(count)]
    steps = np.diff(body[0][np.isfinite(body[0])].real)
    if len(lines) > 1 and np.isin(steps, (1, 2, 3, 4)).all():  # a header that numbers the columns
        lines, body = lines[1:], body[1:]
    first = int(cells.firsts[lines[0]])
    row = [cells.text(first + column) for column in range(count)]
    brackets = [at for at, cell in enumerate(row) if cell.startswith("[") or cell.endswith("]")]
    lists = [range(a, b + 1) for a, b in zip(brackets[::2], brackets[1::2], strict=False)]
    names = _names(cells, int(lines[0]), row, lists)
    beside = _beside(names, row, body.real)
    filled = np.isnan(body).mean(axis=0) < 0.5
    possible = max(lists, key=len) if lists and not any(names) else range(count)
    name, csi = _csi_columns(
        names, [c for c in possible if filled[c] and c not in beside.values()], variable
    )
    _refuse_thousands_marks(body.real[:200, csi.ravel()])
    is_complex = bool(np.nan_to_num(body[:, csi].imag).any())
    return Columns(separator, int(cells.starts[first]), count, name, csi, is_complex, beside)


def _names(cells: Cells, first_line: int, row: list[str], lists: list[range]) -> list[str]:
    """The columns' names, from the most telling line above the first row; empty if none fits."""
    best = [""] * len(row)
    for line in range(first_line):
        header = range(cells.firsts[line], cells.firsts[line + 1])
        names = [cells.text(cell).lower().replace("#", "").strip() for cell in header]
        for items in lists:
            if (start := items.start) < len(names) < len(row) - 1:
                names[start : start + 1] = [f"{names[start]}_{n}" for n in range(len(items))]
        if abs(len(names) - len(row)) <= 1 and len({*names}) > max(len(row) / 2, len({*best})):
            ends_in_separator = not (names if len(names) > len(row) else row)[-1]
            # Otherwise a missing name is the first: R gives its index none.
            best = [*names, ""][: len(row)] if ends_in_separator else ["", *names][-len(row) :]
    return best


def _beside(names: list[str], row: list[str], body: NDArray[np.float64]) -> dict[str, int]:
    beside: dict[str, int] = {}
    for column, name in enumerate(names):
        unit = " (s)" if ":" in row[column] else ""  # dates and times of day are read as seconds
        if _ADDRESS.fullmatch(row[column]):
            if not re.search("de?st|receiver", name):
                beside.setdefault("sender", column)
        elif name == "rssi":
            beside.setdefault(name, column)
        elif is_clock_name(name):
            beside.setdefault(name + unit, column)
        elif column < 3 and not any(names) and (unit or _rises(body[:, column])):
            beside[f"time in column {column + 1}{unit}"] = column
    return dict(list(beside.items())[:16])


def _refuse_thousands_marks(values: NDArray[np.float64]) -> None:
    """They would make 1,020 a thousand times smaller than the 980 above it."""
    whole, large = values == np.rint(values), values >= 100
    mixed = ((whole & large).sum(axis=0) > 2) & (~whole & (values < 100)).any(axis=0)
    if mixed.mean() > 0.1 and not (large & ~whole).any():
        raise InputError("its numbers seem to have thousands marks; save them without")


def _rises(values: NDArray[np.float64]) -> bool:
    later, earlier = values[1:], values[:-1]
    return len(later) >= 8 and bool((later >= earlier).all() and (later > earlier).mean() > 0.8)


def _csi_columns(
    names: list[str], numbers: list[int], variable: str | None
) -> tuple[str, NDArray[np.intp]]:
    """CSI columns have names that differ only in their numbers."""
    families: dict[str, list[int]] = defaultdict(list)
    for column in numbers:
        families[_INDEX.sub("#", names[column])].append(column)
    found = {name: them for name, them in families.items() if len(them) >= _FEWEST_SUBCARRIERS}
    if not found:
        rest = [column for column in numbers if not _BOOKKEEPING.search(names[column])]
        if len(rest) < _FEWEST_SUBCARRIERS:
            raise InputError("it is a table, but has too few columns of numbers to be CSI")
        return "", np.reshape(rest, (-1, 1, 1, 1))
    for real, imaginary in twins(found) if variable is None else ():
        if len(found[real]) == len(found[imaginary]):
            parts = [_by_antenna(names, found[name]) for name in (real, imaginary)]
            return real, np.concatenate(parts, axis=-1)
    choices = [name for name in found if name.startswith((variable or "").lower())]
    choices = [name for name in choices if not PHASE.search(name)] or choices
    choices = [name for name in choices if AMPLITUDE.search(name)] or choices
    if len(choices) != 1:
        listed = " or ".join(repr(name.partition("#")[0]) for name in list(found)[:8])
        raise InputError(f"the CSI columns could start with {listed}; choose with --variable")
    return choices[0].replace(" ", "_"), _by_antenna(names, found[choices[0]])


def _by_antenna(names: list[str], columns: list[int]) -> NDArray[np.intp]:
    """Names like `Sub 3 RXTX 1/0` have the subcarrier, which varies most, then rx and tx."""
    indices = np.array([_INDEX.findall(names[column]) for column in columns], float).T
    sizes = [len(set(index)) for index in indices]
    order = [at for at in range(len(sizes)) if sizes[at] > 1]
    order.sort(key=lambda at: sizes[at] < max(sizes))
    shape = [sizes[at] for at in order]
    if len(order) > 3 or np.prod(shape) != len(columns):
        return np.reshape(columns, (-1, 1, 1, 1))
    ordered = np.array(columns)[np.lexsort(indices[order[::-1]])]
    return ordered.reshape(shape + [1] * (4 - len(shape)))
