"""Which columns of a table are the CSI."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.datasets.names import (
    AMPLITUDE,
    DERIVED,
    PHASE,
    RAW_CSI,
    either,
    last_word,
    only_one,
    twins,
)
from csiwatch.formats.tables import esp32_rows
from csiwatch.formats.tables.beside import find_beside
from csiwatch.formats.tables.cells import FEWEST_CSI_VALUES, Cells, items, numbers
from csiwatch.formats.tables.header import INDEX, Header, plain_name

_BOOKKEEPING = re.compile(
    r"label|class|activity|person|target|index|unnamed|rssi|noise|channel|seq|count|^id$|_id$|^$"
)


@dataclass(frozen=True)
class Columns:
    """Positions in a row that is as wide as the header.

    Attributes:
        name: What the names of the CSI columns have in common.
        csi: Shaped `[subcarrier, rx, tx, part]`, where two parts are real and imaginary. If the
            CSI is `listed` in single cells, just `[part]`.
        stretches: In a wider or narrower row, it is the CSI that has more or fewer columns.
        beside: The clocks, `rssi`, `sender` and `node`, by name.
    """

    header: Header
    name: str
    csi: NDArray[np.intp]
    listed: bool
    complex_cells: bool
    beside: dict[str, int]
    stretches: bool = False

    @property
    def width(self) -> int:
        return len(self.header.names)


def find_columns(header: Header, *, variable: str | None) -> Columns:
    names = header.names
    body = [row for row in header.sample if len(row) == len(names)]
    values = numbers(body, np.complex64)
    filled = np.isnan(values).mean(axis=0) < 0.5
    lists = _list_columns(body, np.flatnonzero(~filled).tolist())
    scalars = [column for column in np.flatnonzero(filled).tolist() if column not in lists]
    if any(names) or lists:
        groups = _groups(names, scalars if any(names) else [])
        groups |= {names[at] or f"column {at + 1}": [at] for at in lists}
        grouped = {column for group in groups.values() for column in group}
        beside = find_beside(names, body, [c for c in range(len(names)) if c not in grouped])
        rest = [
            c for c in scalars if c not in beside.values() and not _BOOKKEEPING.search(names[c])
        ]
    else:
        groups = {}
        rest, beside = _unnamed(header.sample, body, values.real, scalars)
    if not groups:
        if len(rest) < FEWEST_CSI_VALUES:
            raise InputError("it is a table, but has too few columns of numbers to be CSI")
        groups = {"": rest}
    samples = {
        name: lists.get(group[0]) or [*values[:, group].real] for name, group in groups.items()
    }
    chosen = _choose(samples, variable)
    name = chosen[0].replace(" ", "_")
    if groups[chosen[0]][0] in lists:
        csi = np.array([groups[part][0] for part in chosen])
        is_complex = any(it.dtype.kind == "c" for it in samples[chosen[0]])
        return Columns(header, name, csi, True, is_complex, beside)
    csi = np.concatenate([_by_antenna(names, groups[part]) for part in chosen], axis=-1)
    _refuse_thousands_marks(values.real[:, csi.ravel()])
    return Columns(header, name, csi, False, bool(np.nan_to_num(values[:, csi].imag).any()), beside)


def _list_columns(body: list[Cells], candidates: list[int]) -> dict[int, list[NDArray[Any]]]:
    """The columns whose cells hold many numbers, each with those of its cells."""
    found = {at: [it for row in body if (it := items(row[at])) is not None] for at in candidates}
    return {at: cells for at, cells in found.items() if 10 * len(cells) >= len(body)}


def _groups(names: list[str], columns: list[int]) -> dict[str, list[int]]:
    """CSI columns have names that differ only in their numbers."""
    groups: dict[str, list[int]] = defaultdict(list)
    for column in columns:
        groups[INDEX.sub("#", names[column])].append(column)
    return {name: group for name, group in groups.items() if len(group) >= FEWEST_CSI_VALUES}


def _unnamed(
    sample: list[Cells], body: list[Cells], values: NDArray[np.float32], scalars: list[int]
) -> tuple[list[int], dict[str, int]]:
    """The CSI of a table without a header, and the columns beside it."""
    names = [""] * values.shape[1]
    if span := esp32_rows.find_buffer(values[:, scalars]):
        csi = scalars[span]
        before = find_beside(names, sample, range(csi[0]))
        return csi, before | find_beside(names, body, range(csi[-1] + 1, len(names)))
    others = sorted({0, 1, 2} | {*range(len(names))} - {*scalars})
    beside = find_beside(names, body, others)
    beside.pop("rssi", None)  # among numbers without names, it could be a subcarrier
    return [column for column in scalars if column not in beside.values()], beside


def _choose(samples: dict[str, list[NDArray[Any]]], variable: str | None) -> tuple[str, ...]:
    """The group that is the CSI, or the two that are its real and imaginary parts."""
    sizes = {name: sum(row.size for row in samples[name]) for name in samples}
    start = plain_name(variable or "")
    names = [name for name in samples if name.startswith(start) or last_word(name) == start]
    names = [start] if start in names and start else names
    if not names:
        raise InputError(f"it has no columns {variable!r}; variable= takes {either(samples)}")
    for real, imaginary in twins(names):
        if samples[real][0].shape == samples[imaginary][0].shape:
            return real, imaginary
    largest = max(sizes.values())
    name = only_one(
        names,
        lambda name: not PHASE.search(name),
        lambda name: not DERIVED.search(last_word(name)),
        lambda name: esp32_rows.are_buffers(samples[name]),
        AMPLITUDE.search,
        lambda name: RAW_CSI.search(last_word(name)),
        lambda name: 3 * sizes[name] > largest,
        could="be in the columns that start with",
    )
    return (name,)


def _refuse_thousands_marks(values: NDArray[np.float32]) -> None:
    """They would make 1,020 a thousand times smaller than the 980 above it."""
    whole, large = values == np.rint(values), values >= 100
    mixed = ((whole & large).sum(axis=0) > 2) & (~whole & (values < 100)).any(axis=0)
    if mixed.mean() > 0.1 and not (large & ~whole).any():
        raise InputError("its numbers seem to have thousands marks; save them without")


def _by_antenna(names: list[str], columns: list[int]) -> NDArray[np.intp]:
    """Names like `Sub 3 RXTX 1/0` have the subcarrier, which varies most, then rx and tx."""
    found = [INDEX.findall(names[column]) for column in columns]
    if len({*map(len, found)}) > 1:
        return np.reshape(columns, (-1, 1, 1, 1))
    indices = np.array(found, float).T
    sizes = [len(set(index)) for index in indices]
    order = [at for at in range(len(sizes)) if sizes[at] > 1]
    order.sort(key=lambda at: sizes[at] < max(sizes))
    shape = [sizes[at] for at in order]
    if len(order) > 3 or np.prod(shape) != len(columns):
        return np.reshape(columns, (-1, 1, 1, 1))
    ordered = np.array(columns)[np.lexsort(indices[order[::-1]])]
    return ordered.reshape(shape + [1] * (4 - len(shape)))
