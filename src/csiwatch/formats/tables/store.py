"""A table's packets, sorted by shape into temporary files as its blocks are read."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.datasets.names import is_clock_name
from csiwatch.formats.records import OTHER_SUBCARRIERS, REPEATS, Integers
from csiwatch.formats.scratch import scratch_file
from csiwatch.formats.tables.beside import BesideReader
from csiwatch.formats.tables.blocks import DAMAGED, WITHOUT_CSI, Block
from csiwatch.formats.tables.cells import Group
from csiwatch.formats.tables.columns import Columns
from csiwatch.formats.tables.esp32_rows import FirstField

_MOST_SHAPES = 16


class Store:
    """The packets of one shape, with a row of `beside` for each."""

    def __init__(
        self, csi: NDArray[Any], subcarriers: Integers | None, resources: ExitStack
    ) -> None:
        self.shape, self.dtype, self.subcarriers = csi.shape[1:], csi.dtype, subcarriers
        self.file = scratch_file(resources)
        self.beside: list[NDArray[np.float64]] = []
        self._previous: tuple[bytes, Any] = b"", None

    def __len__(self) -> int:
        return sum(map(len, self.beside))

    def add(self, csi: NDArray[Any], beside: NDArray[np.float64], *, clocks: list[int]) -> int:
        """Drops the rows with a time and the values of the one before, and returns how many."""
        repeats = 1 + np.flatnonzero((beside[1:, clocks] == beside[:-1, clocks]).any(axis=1))
        repeats = repeats[(csi[repeats] == csi[repeats - 1]).all(axis=tuple(range(1, csi.ndim)))]
        values, times = self._previous
        if csi[0].tobytes() == values and (beside[0, clocks] == times).any():
            repeats = np.r_[0, repeats]
        self._previous = csi[-1].tobytes(), beside[-1, clocks]
        if len(repeats):
            csi, beside = np.delete(csi, repeats, axis=0), np.delete(beside, repeats, axis=0)
        self.file.write(np.ascontiguousarray(csi).ravel().data)
        self.beside.append(beside)
        return len(repeats)


class Stores:
    """Each row of a block ends in one of the `by_shape`, or is counted in `skipped`."""

    def __init__(
        self, columns: Columns, first_field: FirstField | None, resources: ExitStack
    ) -> None:
        self.by_shape: dict[Hashable, Store] = {}
        self.skipped: Counter[str] = Counter()
        self.beside = BesideReader()
        self._first_field, self._resources = first_field, resources
        self._clocks = [at for at, name in enumerate(columns.beside) if is_clock_name(name)]
        self._is_complex = columns.complex_cells or (columns.listed and len(columns.csi) == 2)

    def add(self, block: Block) -> None:
        self.skipped += block.skipped
        columns = [self.beside.read(name, cells) for name, cells in block.beside.items()]
        for shape, (rows, csi), subcarriers in self._sorted(block.csi):
            if shape not in self.by_shape and len(self.by_shape) < _MOST_SHAPES:
                self.by_shape[shape] = Store(csi, subcarriers, self._resources)
            if shape in self.by_shape:
                beside = np.array([column[rows] for column in columns]).reshape(-1, len(rows)).T
                self.skipped[REPEATS] += self.by_shape[shape].add(csi, beside, clocks=self._clocks)
            else:
                self.skipped[OTHER_SUBCARRIERS] += len(rows)

    def _sorted(self, groups: list[Group]) -> Iterator[tuple[Hashable, Group, Integers | None]]:
        """The packets of each shape in their order, the most frequent shape first."""
        found: dict[Hashable, list[Group]] = defaultdict(list)
        numbers: dict[Hashable, Integers | None] = {}
        for group in groups:
            for part, subcarriers in self._packets(self._without_blanks(group)):
                shape: Hashable = (
                    part.values.shape[1:] if subcarriers is None else subcarriers.tobytes()
                )
                found[shape].append(part)
                numbers[shape] = subcarriers
        for shape in sorted(found, key=lambda shape: -sum(len(it.rows) for it in found[shape])):
            rows, values = found[shape][0]
            if len(found[shape]) > 1 or (np.diff(rows) < 0).any():
                rows, values = map(np.concatenate, zip(*found[shape], strict=True))
                order = np.argsort(rows)
                rows, values = rows[order], values[order]
            yield shape, Group(rows, values), numbers[shape]

    def _without_blanks(self, group: Group) -> Group:
        if not group.values.size:
            return group
        flat = group.values.reshape(len(group.rows), -1)
        blank = [at for at in np.flatnonzero(np.isnan(flat[:, 0])) if np.isnan(flat[at]).all()]
        self.skipped[WITHOUT_CSI] += len(blank)
        return Group(*(np.delete(part, blank, axis=0) for part in group)) if blank else group

    def _packets(self, group: Group) -> list[tuple[Group, Integers | None]]:
        rows, values = group
        if self._first_field:
            parts: list[tuple[Group, Integers | None]] = [*self._first_field.read(group)]
            self.skipped[DAMAGED] += len(rows) - sum(len(part.rows) for part, _ in parts)
            return parts
        with np.errstate(over="ignore"):
            values = values.astype("c8") if self._is_complex else np.asarray(values.real, "f4")
        return [(Group(rows, values), None)] if len(rows) else []
