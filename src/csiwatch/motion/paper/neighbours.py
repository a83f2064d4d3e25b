"""The distance to the K-th nearest of the packets around, compiled in the way of `selection`."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.paper.merging import Run, merge_8, sort_8
from csiwatch.motion.paper.selection import sorting_network

_BLOCK = 1024  # packets whose distances stay in the first-level cache
_NEIGHBOURS_A_PASS, _RANKS_A_PASS = 8, 4
_RUN, _LANES = 8, 80  # two runs fit the vector registers, and a window's runs the first-level cache
_CACHE_LINE = 64
_BEYOND = np.iinfo(np.int32).max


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
    elif len(out) < _LANES:
        block = np.empty(len(out) + _LANES, np.float32)
        kth_distances(np.pad(real, (0, _LANES)), np.pad(imag, (0, _LANES)), reach, k, out=block)
        out[:] = block[: len(out)]
    else:
        half = reach // _RUN + 1
        swaps = sorting_network(half, range(half)).view(np.uint32)
        halves, runs = np.vstack([swaps, swaps + half]), _aligned(2 * half, _RUN * _LANES)
        _kth_nearest(
            real, imag, reach, k, halves, runs, runs, _aligned(1, _LANES)[0], out.view(np.int32)
        )


def _aligned(rows: int, columns: int) -> NDArray[np.int32]:
    """An empty array that starts on a cache line, so that no vector lies across two."""
    spare = np.empty(rows * columns + _CACHE_LINE, np.int32)
    first = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[first : first + rows * columns].reshape(rows, columns)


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
    network: NDArray[np.uint32],
    runs: NDArray[np.int32],
    same_runs: NDArray[np.int32],
    kth: NDArray[np.int32],
    out: NDArray[np.int32],
) -> None:
    """A sorting network still sorts if its wires hold sorted runs, and each swap merges two.

    A merge stays in registers, which saves most of the stores of single swaps. `same_runs` is
    `runs` again: under one name, the compiler does not vectorise the merges.
    """
    rows = runs.reshape(-1, _LANES)
    for block in range(0, len(out), _LANES):
        first = min(block, len(out) - _LANES)  # loops of a fixed length are much faster
        _sorted_runs(real[first:], imag[first:], reach, runs)
        for swap in range(len(network)):
            low, high = network[swap, 0], network[swap, 1]
            for i in range(_LANES):
                merged = merge_8(_load(runs, low, i), _load(same_runs, high, i))
                _store(runs, low, i, merged[:8])
                _store(same_runs, high, i, merged[8:])
        _kth_of_halves(rows, k, kth)  # neighbour 0 is the point itself
        for i in range(_LANES):
            out[np.uintp(first + i)] = kth[i]


@kernel(vectorised=True)
def _sorted_runs(
    real: NDArray[np.float32], imag: NDArray[np.float32], reach: int, runs: NDArray[np.int32]
) -> None:
    """The window's distances, sorted in runs. `_BEYOND` fills the last runs up."""
    x, y, window = real[reach:], imag[reach:], 2 * reach + 1
    for run in range(window // _RUN):
        x_other, y_other = real[run * _RUN :], imag[run * _RUN :]
        for i in range(_LANES):
            distances = (
                _squared_length(x[i] - x_other[i], y[i] - y_other[i]),
                _squared_length(x[i] - x_other[i + 1], y[i] - y_other[i + 1]),
                _squared_length(x[i] - x_other[i + 2], y[i] - y_other[i + 2]),
                _squared_length(x[i] - x_other[i + 3], y[i] - y_other[i + 3]),
                _squared_length(x[i] - x_other[i + 4], y[i] - y_other[i + 4]),
                _squared_length(x[i] - x_other[i + 5], y[i] - y_other[i + 5]),
                _squared_length(x[i] - x_other[i + 6], y[i] - y_other[i + 6]),
                _squared_length(x[i] - x_other[i + 7], y[i] - y_other[i + 7]),
            )
            _store(runs, run, i, sort_8(distances))
    for run in range(window // _RUN, len(runs)):
        for place in range(_RUN):
            neighbour = min(run * _RUN + place, window - 1)
            floor = np.int32(0 if run * _RUN + place < window else _BEYOND)
            x_other, y_other = real[neighbour:], imag[neighbour:]
            for i in range(_LANES):
                squared = _squared_length(x[i] - x_other[i], y[i] - y_other[i])
                runs[run, i + place * _LANES] = max(squared, floor)
        for i in range(_LANES):
            _store(runs, run, i, sort_8(_load(runs, run, i)))


@kernel()
def _kth_of_halves(rows: NDArray[np.int32], k: int, out: NDArray[np.int32]) -> None:
    """Of two sorted lists it is the largest min(one[rank], other[k - rank])."""
    half = len(rows) // 2
    last = min(k, half)
    for i in range(_LANES):
        out[i] = 0
    for first in range(max(k - half, 0), last + 1, _RANKS_A_PASS):
        for i in range(_LANES):
            best = out[i]
            for step in range(_RANKS_A_PASS):
                rank = min(first + step, last)
                # Past its end, a list leaves the minimum to the other.
                one = np.uintp(rank if rank < half else half + k - rank)
                other = np.uintp(half + k - rank if k - rank < half else rank)
                best = max(best, min(rows[one, i], rows[other, i]))
            out[i] = best


@kernel(inline=True)
def _squared_length(x: np.float32, y: np.float32) -> np.int32:
    return np.float32(x * x + y * y).view(np.int32)


@kernel(inline=True)
def _load(runs: NDArray[np.int32], run: int, i: int) -> Run:
    n = _LANES
    first = runs[run, i], runs[run, i + n], runs[run, i + 2 * n], runs[run, i + 3 * n]
    rest = runs[run, i + 4 * n], runs[run, i + 5 * n], runs[run, i + 6 * n], runs[run, i + 7 * n]
    return first + rest


@kernel(inline=True)
def _store(runs: NDArray[np.int32], run: int, i: int, values: Run) -> None:
    for place in range(_RUN):
        runs[run, i + place * _LANES] = values[place]
