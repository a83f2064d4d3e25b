"""Local density of the CSI ratio on the complex plane (equations 7 to 10, and 15).

Each function takes `[subcarrier, packet]` points without a gap, and returns densities of the same
shape. Points that coincide with all their neighbours have an infinite density.
"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from csiwatch.compiled import kernel
from csiwatch.errors import InputError

_BLOCK = 1024  # packets whose distances stay in the first-level cache
_SELECTION_BLOCK = 128
_DISTANCES_WORTH_A_THREAD = 5_000_000


def knn_density(
    points: ArrayLike, *, n_index: int, k: int, total: int | None = None
) -> NDArray[np.float32]:
    """The kNN density of each point among the `n_index` packets on either side of it.

    At both ends the window is completed by mirroring the series.

    Args:
        k: Which neighbour counts, from 1 (the nearest) to `2 * n_index` (the farthest).
        total: N of equation 9, where the points are only a part of a recording.

    Example:
        >>> knn_density([[0, 1, 3]], n_index=1, k=2, total=1) * np.pi
        array([[2. , 0.5, 0.5]], dtype=float32)
    """
    values = _checked(points, reach=n_index)
    if not 1 <= k <= 2 * n_index:
        raise InputError(f"K must be from 1 to 2 N_index = {2 * n_index}, not {k}")
    network = None if k == 2 * n_index else _selection_network(2 * n_index, k - 1)
    density = np.empty(values.shape, np.float32)

    def fill(row: int) -> None:
        real, imag = _mirrored(values[row].real, n_index), _mirrored(values[row].imag, n_index)
        if network is None:
            _farthest(real, imag, n_index, density[row])
        else:
            _kth_nearest(real, imag, n_index, k, network, density[row])
        _to_density(density[row], k, total or values.shape[1])

    threads = min(_allowed_threads(), values.size * n_index // _DISTANCES_WORTH_A_THREAD)
    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, range(len(values))))
    else:
        for row in range(len(values)):
            fill(row)
    return density


def spatial_density(points: ArrayLike, *, k: int) -> NDArray[np.float32]:
    """The plain kNN density, whose neighbours may be from any time (section 5.4.1)."""
    from scipy.spatial import KDTree

    values = _checked(points, reach=k)
    squared = np.empty(values.shape, np.float32)
    for row, series in enumerate(values):
        plane = np.column_stack([series.real, series.imag])
        distances, _ = KDTree(plane).query(
            plane, [k + 1]
        )  # the first neighbour is the point itself
        squared[row] = np.square(distances).ravel()
    return _to_density(squared, k, values.shape[1])


def temporal_density(
    points: ArrayLike, *, n_index: int, total: int | None = None
) -> NDArray[np.float32]:
    """The density from only the two points that are `n_index` packets away (equation 15)."""
    values = _checked(points, reach=n_index)
    padded = np.pad(values, [(0, 0), (n_index, n_index)], "reflect")
    before, after = padded[:, : -2 * n_index], padded[:, 2 * n_index :]
    distance = np.maximum(np.abs(values - before), np.abs(values - after))
    return _to_density(np.square(distance), n_index, total or values.shape[1])


def _checked(points: ArrayLike, *, reach: int) -> NDArray[np.complex64]:
    values = np.asarray(points, np.complex64)
    if values.ndim != 2 or not 1 <= reach < values.shape[1]:
        raise InputError(
            f"a neighbourhood of {reach} packets needs points shaped [subcarrier, packet] "
            f"with more packets than that, not {values.shape}"
        )
    return values


def _to_density(squared: NDArray[np.float32], k: int, total: int) -> NDArray[np.float32]:
    """Equation 9, in place."""
    with np.errstate(divide="ignore", over="ignore"):
        np.divide(np.float32(k / (total * np.pi)), squared, out=squared)
    return squared


def _mirrored(series: NDArray[np.float32], reach: int) -> NDArray[np.float32]:
    return np.concatenate([series[reach:0:-1], series, series[-2 : -reach - 2 : -1]])


def _allowed_threads() -> int:
    # Worker processes, ours and Dask's, set OMP_NUM_THREADS to 1.
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else int(numba.config.NUMBA_NUM_THREADS)


@lru_cache(maxsize=8)
def _selection_network(size: int, rank: int) -> NDArray[np.int32]:
    """The swaps of Batcher's merge-exchange sort that decide which value ends at `rank`.

    Unlike quickselect, the swaps do not depend on the data, so many packets share each of them.
    """
    swaps: list[tuple[int, int]] = []
    powers = [1 << bit for bit in reversed(range((size - 1).bit_length()))]
    for power in powers:
        passes = [(power, 0)] + [(larger - power, power) for larger in powers if larger > power]
        for distance, bit in passes:
            swaps += [(i, i + distance) for i in range(size - distance) if i & power == bit]
    needed, kept = {rank}, []
    for swap in reversed(swaps):
        if needed.intersection(swap):
            needed.update(swap)
            kept.append(swap)
    return np.array(kept[::-1], np.int32)


# The kernels index slices from 0, because an index that might be negative stops vectorisation.


@kernel(vectorised=True)
def _farthest(
    real: NDArray[np.float32], imag: NDArray[np.float32], reach: int, out: NDArray[np.float32]
) -> None:
    """With K = 2 N_index the K-th neighbour is the farthest, so nothing needs sorting."""
    for first in range(0, len(out), _BLOCK):
        largest = out[first : first + _BLOCK]
        centre = first + reach
        x, y = real[centre:], imag[centre:]
        for i in range(len(largest)):
            largest[i] = 0
        for lag in range(1, reach + 1):
            x_before, y_before = real[centre - lag :], imag[centre - lag :]
            x_after, y_after = real[centre + lag :], imag[centre + lag :]
            for i in range(len(largest)):
                before = _squared_length(x[i] - x_before[i], y[i] - y_before[i])
                after = _squared_length(x[i] - x_after[i], y[i] - y_after[i])
                largest[i] = _larger(largest[i], _larger(before, after))


@kernel(vectorised=True)
def _kth_nearest(
    real: NDArray[np.float32],
    imag: NDArray[np.float32],
    reach: int,
    k: int,
    network: NDArray[np.int32],
    out: NDArray[np.float32],
) -> None:
    distances = np.zeros((2 * reach, _SELECTION_BLOCK), np.float32)
    for first in range(0, len(out), _SELECTION_BLOCK):
        count = min(_SELECTION_BLOCK, len(out) - first)
        x, y = real[first + reach :], imag[first + reach :]
        for neighbour in range(2 * reach):
            start = first + neighbour + (neighbour >= reach)
            x_other, y_other, row = real[start:], imag[start:], distances[neighbour]
            for i in range(count):
                row[i] = _squared_length(x[i] - x_other[i], y[i] - y_other[i])
        for swap in range(len(network)):
            low, high = distances[network[swap, 0]], distances[network[swap, 1]]
            for i in range(count):
                a, b = low[i], high[i]
                low[i], high[i] = (a if a < b else b), _larger(a, b)
        for i in range(count):
            out[first + i] = distances[k - 1, i]


@kernel(inline=True)
def _squared_length(x: float, y: float) -> float:
    return x * x + y * y


@kernel(inline=True)
def _larger(a: float, b: float) -> float:
    return a if a > b else b  # `max` handles NaN, and does not vectorise as well
