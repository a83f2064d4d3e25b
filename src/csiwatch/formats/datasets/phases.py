"""Columns of phases that stand beside the amplitudes, where no names tell them apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEWEST = 8
_ROUNDING = 1.01
_TURNS = ((-np.pi, np.pi), (0, 2 * np.pi), (0, 256), (-180, 180), (0, 360))


def amplitude_columns(sample: NDArray[Any]) -> NDArray[np.intp] | None:
    """The columns to keep, if about half of a real `[packet, column, ...]` sample are phases."""
    if sample.shape[1] < 2 * _FEWEST or len(sample) < 2:
        return None
    values = np.moveaxis(sample, 1, -1).reshape(-1, sample.shape[1])
    values = np.where(np.isfinite(values), values, 0).astype(float)
    used = values.any(axis=0)
    for phases in _candidates(values):
        if min((phases & used).sum(), (~phases & used).sum()) >= _FEWEST:
            some, beside = values[:, phases & used], values[:, ~phases & used]
            if _are_phases(some, beside, _has_a_seam(values[:, used].mean(axis=0), phases[used])):
                return np.flatnonzero(~phases)
    return None


def _candidates(values: NDArray[np.float64]) -> Iterator[NDArray[np.bool_]]:
    """Either half, every other column, and the longest run within ±π, which allows for labels."""
    columns = np.arange(values.shape[1])
    if len(columns) % 2 == 0:
        for half in (columns >= len(columns) // 2, columns % 2 == 1):
            yield from (half, ~half)
    bounded = np.abs(values).max(axis=0) <= np.pi * _ROUNDING
    runs = np.cumsum(~bounded)
    longest = bounded & (runs == np.bincount(runs, bounded).argmax())
    if 0.4 < longest.mean() < 0.6:
        yield longest


def _are_phases(values: NDArray[np.float64], beside: NDArray[np.float64], seam: bool) -> bool:
    others_negative = (beside < 0).mean()
    if _fill_a_turn(values):
        return not _fill_a_turn(beside) and not 0.3 < others_negative < 0.7
    if _fill_a_turn(values[:, :1]) and others_negative < 0.05:  # unwrapped from the first on
        return True
    # Smoothed or detrended, they are on both sides of zero, and the amplitudes are not.
    if not 0.2 < (values < 0).mean() < 0.9 or others_negative > 0.05:
        return False
    swinging = (np.abs((values < 0).mean(axis=0) - 0.5) < 0.45).mean() > 0.6
    centred = np.abs(values.mean(axis=1)).mean() < 0.3 * values.std()
    return bool(centred or np.abs(values).max() <= np.pi * _ROUNDING or (swinging and seam))


def _fill_a_turn(values: NDArray[np.float64]) -> bool:
    """Whether they spread over all of one turn, and leap from one end of it to the other."""
    for low, high in _TURNS:
        if values.min() >= low * _ROUNDING and values.max() <= high * _ROUNDING:
            leaps = (np.abs(np.diff(values, axis=axis)) > 0.7 * (high - low) for axis in (0, 1))
            leap_often = any(np.count_nonzero(it) > 0.005 * it.size for it in leaps)
            if leap_often and np.histogram(values, 5, (low, high))[0].min() > 0.05 * values.size:
                return True
    return False


def _has_a_seam(levels: NDArray[np.float64], phases: NDArray[np.bool_]) -> bool:
    """Decibels may cross zero in mid-band too, but they do so smoothly."""
    steps, at_seam = np.abs(np.diff(levels)), phases[1:] != phases[:-1]
    return bool(at_seam.all() or steps[at_seam].mean() > 3 * np.median(steps[~at_seam]))
