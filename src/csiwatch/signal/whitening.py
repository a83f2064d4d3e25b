"""One window of frame-to-frame changes, made white, so that no direction outweighs another.

Arrays are `[row, time]`, and every loop over time has one fixed length, which vectorises well.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.compiled import kernel
from csiwatch.signal.band_frames import AMPLITUDES, FEATURES

WINDOW = 128
"""In frames, as is the next."""
LAGS = 96

_LONGEST_HOLE = 6  # frames
_FEWEST_DIRECTIONS = 4
_REDUNDANT = 1e-5  # a row with this share of its power left repeats the others


@kernel()
def cut_window(
    numbers: NDArray[np.int64], levels: Floats, first: int, stop: int
) -> tuple[Floats, Floats, int]:
    """The changes of frames `first` to `stop`, as `[feature, time]`.

    Also `[time]`, which is 1 where the change is known, and the number of frames. The change
    across a short hole is spread over it, since it would else look like a step of the radio.
    """
    window, known = np.zeros((FEATURES, WINDOW), np.float32), np.zeros(WINDOW, np.float32)
    oldest, beyond = int(np.searchsorted(numbers, first)), int(np.searchsorted(numbers, stop))
    for frame in range(max(oldest, 1), beyond):
        apart = numbers[frame] - numbers[frame - 1]
        share, last = np.float32(1 / apart), numbers[frame] - first
        for t in range(max(last - apart + 1, 0), last + 1 if apart <= _LONGEST_HOLE else 0):
            known[t] = 1
            for feature in range(FEATURES):
                now, before = np.uint64(frame), np.uint64(frame - 1)
                change = levels[now, feature] - levels[before, feature]
                window[feature, np.uint64(t)] = change * share
    return window, known, beyond - oldest


@kernel(vectorised=True)
def damp_outliers(window: Floats, limit: float, heard: Floats, weights: Floats) -> None:
    """Lower the weights of the frames with over `limit` times the median power."""
    power = np.zeros(WINDOW, np.float32)
    for row in range(len(window)):
        for t in range(WINDOW):
            power[t] += window[row, t] ** 2
    most = np.float32(limit) * median_power(power, heard)
    for t in range(WINDOW):
        weights[t] = min(weights[t], most / max(power[t], most))


@kernel(vectorised=True)
def median_power(power: Floats, heard: Floats) -> np.float32:
    """Of the frames that were heard, to 1 %. Bisection has no branches, unlike sorting."""
    low, high, half = np.float32(1e-12), np.float32(1e2), dot(heard, heard) / 2
    for _ in range(12):
        middle, above = np.sqrt(low * high), np.float32(0)
        for t in range(WINDOW):
            above += np.float32(power[t] > middle)
        low, high = (middle, high) if above > half else (low, middle)
    return high


@kernel(vectorised=True)
def whiten(window: Floats, weights: Floats) -> tuple[Floats, float]:
    """Weight the frames, take off steady drift, and make the rows orthonormal by Gram-Schmidt.

    Returns the rows that are left, and the geometric mean of the lengths of the amplitude rows,
    on which a few strong directions have little effect. It is infinite if hardly any are left:
    a radio that measures has noise in every direction, and one that repeats old packets has not.
    """
    white, rest = np.empty((len(window), WINDOW), np.float32), np.empty(WINDOW, np.float32)
    kept, amplitudes, log_power, total = 0, 0, 0.0, weights.sum()
    for row in range(len(window)):
        mean, before = np.float32(0), np.float32(0)
        for t in range(WINDOW):
            mean += window[row, t] * weights[t] / total
        for t in range(WINDOW):
            rest[t] = (window[row, t] - mean) * weights[t]
            before += rest[t] ** 2
        for earlier in range(kept if before else 0):
            shared = np.float32(0)
            for t in range(WINDOW):
                shared += rest[t] * white[earlier, t]
            for t in range(WINDOW):
                rest[t] -= shared * white[earlier, t]
        power = dot(rest, rest)
        if power > _REDUNDANT * before:
            scale = np.float32(1) / np.sqrt(power)
            for t in range(WINDOW):
                white[kept, t] = rest[t] * scale
            kept += 1
            if row < AMPLITUDES:
                amplitudes, log_power = amplitudes + 1, log_power + math.log(power)
    is_measuring = amplitudes >= _FEWEST_DIRECTIONS
    return white[:kept], math.exp(log_power / (2 * amplitudes)) if is_measuring else math.inf


@kernel(vectorised=True)
def autocorrelation(white: Floats) -> Floats:
    """`[lag]`, as the mean of the rows."""
    correlation, padded = np.zeros(LAGS, np.float32), np.zeros(WINDOW + LAGS, np.float32)
    for row in range(len(white)):
        for t in range(WINDOW):
            padded[t] = white[row, t]
        for t in range(0, WINDOW, 4):  # four at a time share their stores
            a, b, c, d = padded[t], padded[t + 1], padded[t + 2], padded[t + 3]
            for lag in range(LAGS):
                at = np.uint64(t + lag)
                correlation[lag] += (a * padded[at] + b * padded[at + np.uint64(1)]) + (
                    c * padded[at + np.uint64(2)] + d * padded[at + np.uint64(3)]
                )
    return correlation / np.float32(len(white))


@kernel(vectorised=True)
def dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for t in range(WINDOW):
        total += a[t] * b[t]
    return total
