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

_BLOCK = 1024  # packets whose distances stay in the first-level cache
_NETWORK_BLOCK = 256
_NEIGHBOURS_A_PASS = 8


def kth_distances(
    real: NDArray[np.float32],
    imag: NDArray[np.float32],
    reach: int,
    k: int,
    *,
    out: NDArray[np.float32],
) -> None:
    """Each point's squared distance to its k-th nearest neighbour within `reach` packets.

    `real` and `imag` have `reach` more points than `out` at each end.
    """
    if k == 2 * reach >= _NEIGHBOURS_A_PASS:
        _farthest(real, imag, reach, out.view(np.int32))
    else:
        network = _network(2 * reach + 1, range(k, k + 1))  # neighbour 0 is the point itself
        _kth_nearest(real, imag, reach, k, network, out.view(np.int32))


def sorted_rows(values: NDArray[np.float32], ranks: range) -> NDArray[np.float32]:
    """`np.sort(values, axis=0)[ranks]`, for values that are not negative."""
    out = np.empty((len(ranks), values.shape[1]), np.float32)
    bits = np.ascontiguousarray(values, np.float32).view(np.int32)
    _select(bits, ranks.start, _network(len(values), ranks), out.view(np.int32))
    return out


@lru_cache(maxsize=8)
def _network(size: int, ranks: range) -> NDArray[np.int32]:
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


@kernel(vectorised=True)
def _farthest(
    real: NDArray[np.float32], imag: NDArray[np.float32], reach: int, out: NDArray[np.int32]
) -> None:
    """With K = 2 N_index the K-th neighbour is the farthest, so nothing needs sorting."""
    window = 2 * reach + 1
    for first in range(0, len(out), _BLOCK):
        largest = out[first : first + _BLOCK]
        x, y = real[first + reach :], imag[first + reach :]
        for i in range(len(largest)):
            largest[i] = 0
        for neighbour in range(0, window, _NEIGHBOURS_A_PASS):
            start = first + min(neighbour, window - _NEIGHBOURS_A_PASS)
            x_other, y_other = real[start:], imag[start:]
            for i in range(len(largest)):
                best = largest[i]
                for j in range(_NEIGHBOURS_A_PASS):
                    best = max(best, _squared_length(x[i] - x_other[i + j], y[i] - y_other[i + j]))
                largest[i] = best


@kernel(vectorised=True)
def _kth_nearest(
    real: NDArray[np.float32],
    imag: NDArray[np.float32],
    reach: int,
    k: int,
    network: NDArray[np.int32],
    out: NDArray[np.int32],
) -> None:
    distances = np.empty((2 * reach + 1, _NETWORK_BLOCK), np.int32)
    for first in range(0, len(out), _NETWORK_BLOCK):
        count = min(_NETWORK_BLOCK, len(out) - first)
        x, y = real[first + reach :], imag[first + reach :]
        for neighbour in range(len(distances)):
            x_other, y_other = real[first + neighbour :], imag[first + neighbour :]
            for i in range(count):
                distances[neighbour, i] = _squared_length(x[i] - x_other[i], y[i] - y_other[i])
        _swap(distances, count, network)
        _copy(distances[k], out[first:], count)


@kernel()
def _select(
    values: NDArray[np.int32], first_rank: int, network: NDArray[np.int32], out: NDArray[np.int32]
) -> None:
    block = np.empty((len(values), _NETWORK_BLOCK), np.int32)
    for first in range(0, values.shape[1], _NETWORK_BLOCK):
        count = min(_NETWORK_BLOCK, values.shape[1] - first)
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


@kernel(inline=True)
def _squared_length(x: np.float32, y: np.float32) -> np.int32:
    return np.float32(x * x + y * y).view(np.int32)
