"""The distance to the K-th nearest of the packets around, compiled in the way of `selection`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.paper.merging import SortedRun, merge_8, merge_16, sort_8
from csiwatch.motion.paper.selection import sorting_network

_BLOCK = 1024  # packets whose distances stay in the first-level cache
_NEIGHBOURS_A_PASS = 8
_RUN, _LANES = 16, 80  # two runs fit the vector registers, and a window's the first-level cache
_HALF = _RUN // 2
_UPPER = _HALF * _LANES  # where a run's upper half starts
_CACHE_LINE = 64
_ZERO, _BEYOND = np.float32(0), np.iinfo(np.int32).max


def kth_distances(
    points: NDArray[np.complex64], reach: int, k: int
) -> Iterator[NDArray[np.float32]]:
    """Each point's squared distance to its k-th nearest neighbour within `reach` packets.

    It gives one row of `points[row, packet]` at a time, always in the same array.
    """
    packets = points.shape[1]
    # Loops of a fixed length are much faster, so the last block and the last run are filled up.
    real, imag = np.zeros((2, packets + 2 * reach + _LANES + _RUN), np.float32)
    blocks = _aligned(-(-packets // _LANES), _LANES)
    distances = blocks.ravel()[:packets]
    if k == 2 * reach >= _NEIGHBOURS_A_PASS:
        fill = partial(_farthest, real, imag, reach, distances)
    else:
        added, first, swaps = _plan(2 * reach + 1)
        runs = _aligned(len(added) // _RUN + 2, _RUN * _LANES)
        runs[first, :_UPPER], runs[first, _UPPER:], runs[-1] = _BEYOND, 0, _BEYOND
        fill = partial(_kth_nearest, real, imag, reach, k, added, first, swaps, runs, runs, blocks)
    for row in points:
        _mirror(np.ascontiguousarray(row).view(np.float32), reach, real, imag)
        fill()
        yield distances.view(np.float32)


@lru_cache(maxsize=8)
def _plan(window: int) -> tuple[NDArray[np.float32], int, NDArray[np.uint32]]:
    """What is added to each distance, the runs in the first part, and the swaps that sort both.

    Outside the window NaN is added, whose bits sort last.
    """
    runs = -(-window // _RUN)
    added = np.where(np.arange(runs * _RUN) < window, 0, np.nan).astype(np.float32)
    first = runs - runs // 2
    one, other = (sorting_network(size, range(size)) for size in (first, runs - first))
    return added, first, np.vstack([one, other + first + 1]).astype(np.uint32)


def _aligned(rows: int, columns: int) -> NDArray[np.int32]:
    """An empty array that starts on a cache line, so that no vector lies across two."""
    spare = np.empty(rows * columns + _CACHE_LINE, np.int32)
    first = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[first : first + rows * columns].reshape(rows, columns)


@kernel(allocates=False)
def _mirror(
    parts: NDArray[np.float32], reach: int, real: NDArray[np.float32], imag: NDArray[np.float32]
) -> None:
    """The points' parts, with `reach` of them mirrored at each end."""
    x, y, count = real[reach:], imag[reach:], len(parts) // 2
    for i in range(count):
        x[i], y[i] = parts[2 * i], parts[2 * i + 1]
    for i in range(1, reach + 1):
        real[reach - i], imag[reach - i] = x[i], y[i]
        x[count - 1 + i], y[count - 1 + i] = x[count - 1 - i], y[count - 1 - i]


@kernel(vectorised=True, allocates=False)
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
                    best = max(
                        best, _squared_length(x[i] - x_other[i + j], y[i] - y_other[i + j], _ZERO)
                    )
                largest[i] = best


@kernel(vectorised=True, allocates=False)
def _kth_nearest(
    real: NDArray[np.float32],
    imag: NDArray[np.float32],
    reach: int,
    k: int,
    added: NDArray[np.float32],
    first: int,
    network: NDArray[np.uint32],
    runs: NDArray[np.int32],
    same_runs: NDArray[np.int32],
    out: NDArray[np.int32],
) -> None:
    """A sorting network still sorts if its wires hold sorted runs, and each swap merges two.

    A merge stays in registers, which saves most of the stores of single swaps. `runs` has two
    parts, which are sorted apart. A run of `_BEYOND` and then zeros lies between them, and one of
    `_BEYOND` behind. `same_runs` is the same array: under one name, the compiler does not
    vectorise the merges.
    """
    flat, second = runs.reshape(-1), len(added) - first * _RUN
    for block in range(len(out)):
        _sorted_runs(real[block * _LANES :], imag[block * _LANES :], reach, added, first, runs)
        for swap in range(len(network)):
            low, high = network[swap, 0], network[swap, 1]
            for i in range(_LANES):
                merged = merge_16(_load(runs, low, i), _load(same_runs, high, i))
                _store(runs, low, i, merged[:16])
                _store(same_runs, high, i, merged[16:])
        _kth_of_both(flat, first * _RUN, second, k, out[block])  # neighbour 0 is the point itself


@kernel(vectorised=True, allocates=False)
def _sorted_runs(
    real: NDArray[np.float32],
    imag: NDArray[np.float32],
    reach: int,
    added: NDArray[np.float32],
    first: int,
    runs: NDArray[np.int32],
) -> None:
    """The window's distances, sorted in runs."""
    x, y = real[reach:], imag[reach:]
    halves = runs.reshape(-1, _UPPER)
    for half in range(len(added) // _HALF):
        x_other, y_other, add = real[half * _HALF :], imag[half * _HALF :], added[half * _HALF :]
        plus = add[0], add[1], add[2], add[3], add[4], add[5], add[6], add[7]
        # Chosen inside the loop, this would stop vectorisation.
        place = np.uintp(half if half < 2 * first else half + 2)
        for i in range(_LANES):
            distances = (
                _squared_length(x[i] - x_other[i], y[i] - y_other[i], plus[0]),
                _squared_length(x[i] - x_other[i + 1], y[i] - y_other[i + 1], plus[1]),
                _squared_length(x[i] - x_other[i + 2], y[i] - y_other[i + 2], plus[2]),
                _squared_length(x[i] - x_other[i + 3], y[i] - y_other[i + 3], plus[3]),
                _squared_length(x[i] - x_other[i + 4], y[i] - y_other[i + 4], plus[4]),
                _squared_length(x[i] - x_other[i + 5], y[i] - y_other[i + 5], plus[5]),
                _squared_length(x[i] - x_other[i + 6], y[i] - y_other[i + 6], plus[6]),
                _squared_length(x[i] - x_other[i + 7], y[i] - y_other[i + 7], plus[7]),
            )
            _store_half(halves, place, i, sort_8(distances))
    for run in range(len(added) // _RUN):
        place = np.uintp(run if run < first else run + 1)
        for i in range(_LANES):
            values = _load(runs, place, i)
            _store(runs, place, i, merge_8(values[:8], values[8:]))


@kernel(inline=True)
def _kth_of_both(
    flat: NDArray[np.int32], first: int, second: int, k: int, out: NDArray[np.int32]
) -> None:
    """Of two sorted lists it is the largest min(one[rank], other[k - rank])."""
    for i in range(_LANES):
        out[i] = 0
    for rank in range(max(k - second, 0), min(k, first) + 1, _HALF):
        one, other = flat[rank * _LANES :], flat[(first + _HALF + 1 + k - rank) * _LANES :]
        for i in range(_LANES):
            best = out[i]
            for step in range(_HALF):
                best = max(
                    best, min(one[i + step * _LANES], other[i + (_HALF - 1 - step) * _LANES])
                )
            out[i] = best


@kernel(inline=True)
def _squared_length(x: np.float32, y: np.float32, plus: np.float32) -> np.int32:
    return np.float32(x * x + (y * y + plus)).view(np.int32)


@kernel(inline=True)
def _load(runs: NDArray[np.int32], run: int | np.uintp, i: int) -> SortedRun:
    return _load_half(runs, run, i) + _load_half(runs, run, i + _UPPER)


@kernel(inline=True)
def _load_half(runs: NDArray[np.int32], run: int | np.uintp, i: int) -> SortedRun:
    n = _LANES
    first = runs[run, i], runs[run, i + n], runs[run, i + 2 * n], runs[run, i + 3 * n]
    rest = runs[run, i + 4 * n], runs[run, i + 5 * n], runs[run, i + 6 * n], runs[run, i + 7 * n]
    return first + rest


@kernel(inline=True)
def _store(runs: NDArray[np.int32], run: int | np.uintp, i: int, values: SortedRun) -> None:
    _store_half(runs, run, i, values[:8])
    _store_half(runs, run, i + _UPPER, values[8:])


@kernel(inline=True)
def _store_half(runs: NDArray[np.int32], run: int | np.uintp, i: int, values: SortedRun) -> None:
    for place in range(_HALF):
        runs[run, i + place * _LANES] = values[place]
