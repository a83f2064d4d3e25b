"""A block of rows, as a library split it, reduced to the columns that are used."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from csiwatch.formats.datasets.names import SUMMARY
from csiwatch.formats.tables.cells import Cells, Group, lists, numbers
from csiwatch.formats.tables.columns import Columns
from csiwatch.formats.tables.header import count_numbers

DAMAGED, WITHOUT_CSI, SUMMARIES = "damaged rows", "rows without CSI", "summary rows"
MOST_SUMMARY_ROWS = 8


class Block(NamedTuple):
    """Each row is in one group of `csi`, which indexes `beside`, or is counted in `skipped`."""

    csi: list[Group]
    beside: dict[str, Any]
    skipped: Counter[str]


class Sheet(NamedTuple):
    """A table in any format.

    Attributes:
        head: Its first rows, which are split as they are needed.
        keys: The names of its columns, unless those are among the rows.
        blocks: Reads its rows from the header's `first_row` on.
    """

    format: str
    head: Iterable[Cells]
    keys: list[str] | None
    blocks: Callable[[Columns], Iterator[Block]]


def from_rows(rows: Sequence[Cells], columns: Columns) -> Block:
    """Empty rows and repeats of the header are no rows."""
    header, skipped = columns.header.row, Counter[str]()
    rows = [row for row in rows if not header or row != header]
    if header:
        rows = [row for row in rows if any(row)]
    else:
        rows = [row for row in rows if any(cell != "" for cell in row)]
    for at in range(len(rows) - 1, max(len(rows) - 1 - MOST_SUMMARY_ROWS, -1), -1):
        if isinstance(rows[at][0], str) and SUMMARY.fullmatch(rows[at][0].strip()):
            skipped[SUMMARIES] += 1
            del rows[at]
    by_width: dict[int, list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        by_width[len(row)].append(at)
    csi: list[Group] = []
    beside: dict[str, list[Any]] = {name: [None] * len(rows) for name in columns.beside}
    for width, which in by_width.items():
        extra = width - columns.width
        if extra and not (columns.stretches and columns.csi.size + extra > 1):
            continue
        alike = [rows[at] for at in which]
        csi += [Group(np.take(which, it.rows), it.values) for it in _csi(alike, columns, extra)]
        for name, column in columns.beside.items():
            column += extra * bool(column > columns.csi.flat[-1])
            for at in which:
                beside[name][at] = rows[at][column]
    for at in {*range(len(rows))}.difference(*(group.rows.tolist() for group in csi)):
        skipped[DAMAGED if _had_csi(rows[at], columns) else WITHOUT_CSI] += 1
    return Block(csi, beside, skipped)


def from_lists(parts: Sequence[Iterable[Group]]) -> Iterator[Group]:
    """From one column of lists, or from two with the real and the imaginary parts."""
    real, *imaginary = map(list, parts)
    if not imaginary:
        yield from real
    for one, other in ((a, b) for groups in imaginary for a in real for b in groups):
        if one.values.shape[1:] == other.values.shape[1:]:
            both, mine, its = np.intersect1d(one.rows, other.rows, return_indices=True)
            with np.errstate(invalid="ignore"):
                yield Group(both, one.values[mine] + 1j * other.values[its])


def _csi(rows: list[Cells], columns: Columns, extra: int) -> Iterable[Group]:
    if columns.listed:
        return from_lists([lists([row[column] for row in rows]) for column in columns.csi])
    first, last = columns.csi.flat[0], columns.csi.flat[-1]
    pick = itemgetter(slice(first, last + 1 + extra)) if extra else itemgetter(*columns.csi.flat)
    values = numbers([*map(pick, rows)], np.complex64 if columns.complex_cells else np.float32)
    return [Group(np.arange(len(rows)), values)]


def _had_csi(row: Cells, columns: Columns) -> bool:
    if len(row) == columns.width and columns.listed:
        return row[columns.csi[0]] not in (None, "", "[]", [])
    return count_numbers(row[:64]) > 0
