"""Finding where a table's packets begin, and the names of its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from csiwatch.formats.datasets.names import AMPLITUDE, RAW_CSI
from csiwatch.formats.tables.cells import FEWEST_CSI_VALUES, Cells, items, number

INDEX = re.compile(r"(?:(?<![a-z0-9])-)?[0-9]+")
"""The numbers by which the names in a group of columns differ."""

_SAMPLE_ROWS, _FEWEST_SAMPLE_ROWS, _SAMPLE_NUMBERS = 100, 12, 8000
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")


class Header(NamedTuple):
    """What the first rows of a table show.

    Attributes:
        names: In lower case, one for each cell of a usual row. All are empty without a header.
        row: The header as it stands in the file.
        first_row: How many rows precede the data.
        sample: The first rows that hold many numbers.
        top: The rows down to the first of those.
    """

    names: list[str]
    row: Cells
    first_row: int
    sample: list[Cells]
    top: list[Cells]


def find_header(rows: Iterable[Cells], keys: Sequence[str] | None) -> Header | None:
    """`None` if the rows are no table of many numbers. `keys` are names that the format gives."""
    head: list[Cells] = []
    counts: list[int] = []
    packets: list[int] = []
    total = 0
    for at, row in enumerate(rows):
        head.append(row)
        counts.append(count := count_numbers(row))
        if count >= FEWEST_CSI_VALUES and (keys or 3 * count > len(row)):
            packets.append(at)
            total += count
        enough = total > _SAMPLE_NUMBERS and len(packets) >= _FEWEST_SAMPLE_ROWS
        if enough or len(packets) > _SAMPLE_ROWS:
            break
    if not packets or (not keys and 2 * total <= sum(counts)):
        return None
    if not keys and len(packets) > 1 and _numbers_the_columns(head[packets[0]]):
        del packets[0]
    sample, top = [head[at] for at in packets], head[: packets[0] + 1]
    if keys:
        return Header([*map(plain_name, keys)], (), 0, sample, top)
    width = Counter(map(len, sample)).most_common(1)[0][0]
    usual = next(row for row in sample if len(row) == width)
    header = Header([""] * width, (), packets[0], sample, top)
    for at in range(packets[0]):  # the most telling row wins over titles and units
        names = _fitted([*map(plain_name, head[at])], usual)
        if len({*names}) > max(width / 2, len({*header.names})):
            first = next(below for below in range(at + 1, len(head)) if counts[below])
            header = Header(names, head[at], first, sample, top)
    return header


def count_numbers(row: Cells) -> int:
    """Those in lists included."""
    others = [cell for cell in row if (value := number(cell)) != value]
    return len(row) - len(others) + sum(it.size for it in map(items, others) if it is not None)


def plain_name(cell: Any) -> str:
    return _HUMP.sub("_", str(cell)).lower().replace("#", "").strip()


def _numbers_the_columns(row: Cells) -> bool:
    """As pandas does for columns without names, of which some may have been left out."""
    values = np.array([*map(number, row)]).real
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_CSI_VALUES or len({*values}) < len(values) or (values % 1).any():
        return False
    return bool(np.isin(np.diff(values), (1, 2, 3, 4)).mean() > 0.85)


def _fitted(names: list[str], row: Cells) -> list[str]:
    """A name for each cell of the row, or none if these names are not its header."""
    if abs(len(names) - len(row)) > 1:
        blank = [""] * (not row[-1] and bool(names and names[-1]))
        return _stretched(names + blank, len(row))
    if len(names) == len(row) or not (names if len(names) > len(row) else row)[-1]:
        return [*names, ""][: len(row)]  # one of the two ends in a separator
    return ["", *names][-len(row) :]  # R gives its index no name


def _stretched(names: list[str], width: int) -> list[str]:
    """Where one name stands for all the values, or where rows differ in how many they have."""
    stems = [INDEX.sub("#", name) for name in names]
    groups = [stem for stem, count in Counter(stems).items() if count >= FEWEST_CSI_VALUES]
    if len(names) > 1 and not groups:
        groups = [stem for stem in stems if RAW_CSI.search(stem) or AMPLITUDE.search(stem)][-1:]
    if len(groups) != 1 or not groups[0]:
        return []
    start, end = stems.index(groups[0]), len(stems) - stems[::-1].index(groups[0])
    count = width - len(names) + end - start
    stem = groups[0] if "#" in groups[0] else groups[0] + "_#"
    values = [stem.replace("#", str(index), 1) for index in range(count)]
    return names[:start] + values + names[end:] if count >= FEWEST_CSI_VALUES else []
