"""Batches of records, and which senders, layouts and shapes they hold."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Integers


class Kind(NamedTuple):
    sender: int
    layout: int
    rx: int
    tx: int


Kinds = Mapping[Kind, int]
"""How many packets begin with each kind of record. Kinds that only join them count as 0."""


class Batch:
    """Rows, the bytes that their offsets point into, and their kinds."""

    def __init__(self, data: Bytes, rows: Integers) -> None:
        self.data, self.rows, self.kinds = data, rows, count_kinds(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, start: int, stop: int) -> "Batch":
        return self if stop - start == len(self.rows) else Batch(self.data, self.rows[start:stop])


def count_kinds(rows: Integers) -> Kinds:
    kinds, counted, first = {}, np.zeros(len(rows), bool), 0
    while first < len(rows):
        kind = Kind(*rows[first, : r.START].tolist())
        kinds[kind], first = _count_alike(rows, first, counted)
    return dict(sorted(kinds.items())) if len(kinds) > 1 else kinds


@kernel(allocates=False)
def _count_alike(rows: Integers, first: int, counted: NDArray[np.bool_]) -> tuple[int, int]:
    """The packets of the kind of row `first`, and the first row that is then not yet counted."""
    packets, other = 0, len(rows)
    for index in range(len(rows) - 1, first - 1, -1):
        different = 0
        for column in range(r.START):
            different |= rows[index, column] ^ rows[first, column]
        if not different:
            packets, counted[index] = packets + 1 - rows[index, r.JOINS], True
        elif not counted[index]:
            other = index
    return packets, other


def count_senders(kinds: Kinds) -> Counter[int]:
    senders: Counter[int] = Counter()
    for kind, packets in kinds.items():
        senders[kind.sender] += packets
    return senders
