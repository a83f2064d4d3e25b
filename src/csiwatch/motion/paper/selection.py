"""Compiled order statistics, vectorised along time.

The kernels index slices from 0, because an index that might be negative stops vectorisation. They
compare floats that are not negative by their bits, which are in the same order: a maximum of floats
compiles to masked stores, which are three times slower on some processors.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel

_BLOCK = 256


def sorted_rows(values: NDArray[np.float32], ranks: range) -> NDArray[np.float32]:
    """`np.sort(values, axis=0)[ranks]`, for values that are not negative."""
    out = np.empty((len(ranks), values.shape[1]), np.float32)
    bits = np.ascontiguousarray(values, np.float32).view(np.int32)
    _select(bits, ranks.start, sorting_network(len(values), ranks), out.view(np.int32))
    return out


@lru_cache(maxsize=8)
def sorting_network(size: int, ranks: range) -> NDArray[np.int32]:
    """The swaps of Batcher's merge-exchange sort that decide which values end at `ranks`.

    Unlike quickselect, the swaps do not depend on the data, so many packets share each of them.
    """
    swaps: list[tuple[int, int]] = []
    powers = [1 << bit for bit in reversed(range((size - 1).bit_length()))]
    for power in powers:
        passes = [(power, 0)] + [(larger - power, power) for larger in powers if larger > power]
        for distance, bit in passes:
            swaps += [(i, i + distance) for i in range(size - distance) if i & power == bit]
    needed, kept = set(ranks), []
    for swap in reversed(swaps):
        if needed.intersection(swap):
            needed.update(swap)
            kept.append(swap)
    return np.array(kept[::-1], np.int32).reshape(-1, 2)


@kernel()
def _select(
    values: NDArray[np.int32], first_rank: int, network: NDArray[np.int32], out: NDArray[np.int32]
) -> None:
    block = np.empty((len(values), _BLOCK), np.int32)
    for first in range(0, values.shape[1], _BLOCK):
        count = min(_BLOCK, values.shape[1] - first)
        for row in range(len(values)):
            _copy(values[row, first:], block[row], count)
        _swap(block, count, network)
        for row in range(len(out)):
            _copy(block[first_rank + row], out[row, first:], count)


@kernel(inline=True)
def _swap(rows: NDArray[np.int32], count: int, network: NDArray[np.int32]) -> None:
    for swap in range(len(network)):
        low, high = rows[network[swap, 0]], rows[network[swap, 1]]
        for i in range(count):
            low[i], high[i] = min(low[i], high[i]), max(low[i], high[i])


@kernel(inline=True)
def _copy(source: NDArray[np.int32], target: NDArray[np.int32], count: int) -> None:
    for i in range(count):
        target[i] = source[i]
