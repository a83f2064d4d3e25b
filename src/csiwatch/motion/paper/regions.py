"""From the thresholded image to motion intervals (section 4.6). True means motion."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from csiwatch.intervals import Interval

MAJORITY = 0.5


def open_and_close(moving: NDArray[np.bool_], *, reach: int) -> NDArray[np.bool_]:
    """Remove specks, then fill holes, with a rectangle of 3 rows by `2 * reach + 1` packets."""
    # Closing first would weld the specks that noise leaves in still time into motion.
    opened = _dilate(~_dilate(~moving, reach), reach)
    return ~_dilate(~_dilate(opened, reach), reach)


def column_mean(moving: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The share of each packet's rows that show motion."""
    return np.asarray(moving.mean(axis=0, dtype=np.float32))


def find_intervals(share: NDArray[np.float32], times: NDArray[np.float64]) -> list[Interval]:
    """The runs of packets in which most rows show motion. The score is a run's mean share."""
    edges = np.flatnonzero(np.diff(share > MAJORITY, prepend=False, append=False))
    return [
        Interval(float(times[first]), float(times[stop - 1]), float(share[first:stop].mean()))
        for first, stop in edges.reshape(-1, 2)
        if times[stop - 1] > times[first]
    ]


def _dilate(image: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
    grown = image.copy()
    grown[1:] |= image[:-1]
    grown[:-1] |= image[1:]
    covered = 0
    while covered < reach:  # each pass doubles the width, so a long element costs little
        step = min(covered + 1, reach - covered)
        before = grown.copy()
        grown[:, step:] |= before[:, :-step]
        grown[:, :-step] |= before[:, step:]
        covered += step
    return grown
