"""Batches of records, and which senders, layouts and shapes they hold."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from csiwatch.compiled import kernel
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Integers

_MIXER = np.array([1, 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F])  # folds a kind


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
    if not len(rows):
        return {}
    if _all_alike(rows):
        return {Kind(*rows[0, : r.START].tolist()): len(rows)}
    kinds = rows[:, : r.START]
    _, first, which = np.unique(kinds @ _MIXER, return_index=True, return_inverse=True)
    packets = np.bincount(which, 1 - rows[:, r.JOINS]).astype(int).tolist()
    return dict(zip(map(Kind._make, kinds[first].tolist()), packets, strict=True))


@kernel(allocates=False)
def _all_alike(rows: Integers) -> bool:
    different = 0
    for index in range(len(rows)):
        for column in range(r.START):
            different |= rows[index, column] ^ rows[0, column]
    return different == 0


def count_senders(kinds: Kinds) -> Counter[int]:
    senders: Counter[int] = Counter()
    for kind, packets in kinds.items():
        senders[kind.sender] += packets
    return senders
