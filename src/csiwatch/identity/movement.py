"""How a body moved, whoever's it was: the measures that tell a walk from other motion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from csiwatch.arrays import TINY, Floats
from csiwatch.compiled import kernel
from csiwatch.identity.walks import Walk
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.resampling import spaced_evenly
from csiwatch.signal.spectra import dct_components

_COMPONENTS = 6
_HIGHEST_RATE, _MOST_SAMPLES = 50, 1250
_LAG_S = 0.1
_QUANTILE = 0.3  # low, so that glitches and hops between channel states do not count
_LULL_S = 1.0
_SNIPPET_S, _SNIPPET_SAMPLES = 0.4, 10
_REACH_S = 2.0
_SLOW_S, _TURN_S = 0.12, 0.15


class MotionMeasures(NamedTuple):
    strength: float
    """How much the gain-free amplitudes keep changing."""
    pace: float
    """That change over their whole range. Sitting down is one large, slow change."""
    lull: float
    """The change in the calmest second, apart from the ends, over that in a usual one."""
    retracing: float
    """From 0 to 1: how well short snippets of the channel's course recur, as they do when somebody
    waves or steps on the spot."""
    reversal: float
    """From 0 to 1: how much of that course is later run backwards, as in a squat."""

    @property
    def sluggishness(self) -> float:
        return self.retracing - self.pace


def measure_movement(walk: Walk) -> MotionMeasures:
    rate = min(walk.rate, _HIGHEST_RATE, _MOST_SAMPLES / walk.duration)
    channels = dct_components(unit_mean(walk.relative) - 1, _COMPONENTS)
    course = spaced_evenly(channels, walk.times, round(walk.duration * rate)).astype(np.float64)
    course -= course.mean(axis=0)
    lag = max(round(_LAG_S * rate), 1)
    changes = np.square(course[lag:] - course[:-lag]).sum(axis=1)
    change = float(np.quantile(changes, _QUANTILE))
    return MotionMeasures(
        change**0.5,
        (change / (course.var(axis=0).sum() + TINY)) ** 0.5,
        _lull(changes, max(round(_LULL_S * rate), 1)),
        _retracing(course, rate),
        _reversal(course, rate),
    )


def _lull(changes: Floats, second: int) -> float:
    if len(changes) < 3 * second:
        return 1.0
    levels = np.sqrt(np.median(sliding_window_view(changes, second), axis=1))
    # Calm that has strong motion on one side only is the walk's beginning or its end.
    sides = np.minimum(np.maximum.accumulate(levels), np.maximum.accumulate(levels[::-1])[::-1])
    return float(np.min((levels + TINY) / (np.minimum(sides, np.median(levels)) + TINY)))


def _retracing(course: Floats, rate: float) -> float:
    length = max(round(_SNIPPET_S * rate), _SNIPPET_SAMPLES)
    if len(course) < 2 * length:
        return 0.0
    evened = _evened(course)
    running = np.vstack([np.zeros_like(evened[:1]), evened.cumsum(axis=0)])
    sums = running[length:] - running[:-length]
    products, of_means = evened @ evened.T, sums / length @ sums.T
    powers = np.convolve(products.diagonal(), np.ones(length), "valid") - of_means.diagonal()
    farthest = int(length + _REACH_S * rate)
    return float(np.median(_best_matches(products, of_means, np.sqrt(np.abs(powers)), farthest)))


@kernel(vectorised=True)
def _best_matches(products: Floats, of_means: Floats, norms: Floats, farthest: int) -> Floats:
    """Each snippet's highest correlation with a near one, run either way, that it does not overlap.

    `products` are those of all samples, and `of_means` what two snippets' means add to theirs.
    """
    count = len(norms)
    length = len(products) - count + 1
    best, forward, backward = np.zeros(count), np.zeros(count), np.zeros(count)
    for first in range(count - length):
        start = first + length
        near = min(first + farthest + 1, count) - start
        for step in range(length):
            ahead = products[first + step, start + step :]
            mirrored = products[first + step, start + length - 1 - step :]
            for offset in range(near):
                forward[offset] += ahead[offset]
                backward[offset] += mirrored[offset]
        for offset in range(near):
            second = start + offset
            common = max(forward[offset], backward[offset]) - of_means[first, second]
            match = common / (norms[first] * norms[second] + TINY)
            best[first], best[second] = max(best[first], match), max(best[second], match)
            forward[offset] = backward[offset] = 0
    return best


def _reversal(course: Floats, rate: float) -> float:
    quick = _evened(course - gaussian_filter1d(course, _SLOW_S * rate, axis=0))
    products = quick @ quick.T
    mirrored, covered = _around_turns(products, max(round(_TURN_S * rate), 1))
    return float(np.max(mirrored / np.sqrt(covered * products.trace() + TINY)))


@kernel()
def _around_turns(products: Floats, nearest: int) -> tuple[Floats, Floats]:
    """Samples whose numbers have the same sum lie on either side of one turning point.

    For each such sum, these are twice their products and their power.
    """
    count = len(products)
    mirrored, covered = np.zeros(2 * count), np.zeros(2 * count)
    for first in range(count):
        for second in range(first + nearest, count):
            mirrored[first + second] += 2 * products[first, second]
            covered[first + second] += products[first, first] + products[second, second]
    return mirrored, covered


def _evened(course: Floats) -> Floats:
    """The strongest direction is damped, or any two swings along it would match."""
    strengths, directions = np.linalg.eigh(course.T @ course)
    return np.asarray(course @ directions / np.sqrt(np.abs(strengths) + strengths[-1] + TINY))
