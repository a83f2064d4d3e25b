"""Local density of the CSI ratio on the complex plane (equations 7 to 10, and 15).

Each function takes `[subcarrier, packet]` points without a gap, and returns densities of the same
shape. Points that coincide with all their neighbours have an infinite density.
"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from csiwatch.errors import InputError
from csiwatch.motion.paper.neighbours import kth_distances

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
    density = np.empty(values.shape, np.float32)

    def fill(rows: slice) -> None:
        for out, squared in zip(
            density[rows], kth_distances(values[rows], n_index, k), strict=True
        ):
            _to_density(squared, k, total or values.shape[1], out=out)

    threads = min(_allowed_threads(), values.size * n_index // _DISTANCES_WORTH_A_THREAD)
    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, (slice(first, None, threads) for first in range(threads))))
    else:
        fill(slice(None))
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


def _to_density(
    squared: NDArray[np.float32], k: int, total: int, out: NDArray[np.float32] | None = None
) -> NDArray[np.float32]:
    """Equation 9."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.divide(np.float32(k / (total * np.pi)), squared, out=out)


def _allowed_threads() -> int:
    # Worker processes, ours and Dask's, set OMP_NUM_THREADS to 1.
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else int(numba.config.NUMBA_NUM_THREADS)
