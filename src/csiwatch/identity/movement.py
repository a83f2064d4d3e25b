"""How a body moved, whoever's it was: the measures that tell a walk from other motion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from csiwatch.arrays import TINY, Floats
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
    snippets = sliding_window_view(_evened(course), length, axis=0)
    snippets = snippets - snippets.mean(axis=2, keepdims=True)
    snippets /= np.linalg.norm(snippets, axis=(1, 2), keepdims=True) + TINY
    forward, backward = (
        each.reshape(len(snippets), -1).astype(np.float32)
        for each in (snippets, snippets[..., ::-1])
    )
    apart = np.abs(np.subtract.outer(*[np.arange(len(snippets))] * 2))
    near = (apart >= length) & (apart <= length + _REACH_S * rate)
    matches = np.maximum(forward @ forward.T, forward @ backward.T)
    return float(np.median(matches.max(axis=1, where=near, initial=0)))


def _reversal(course: Floats, rate: float) -> float:
    quick = _evened(course - gaussian_filter1d(course, _SLOW_S * rate, axis=0))
    products = quick @ quick.T
    first, second = np.triu_indices(len(quick), max(round(_TURN_S * rate), 1))
    # Samples whose numbers have the same sum lie on either side of one turning point.
    power = products.diagonal()
    mirrored = np.bincount(first + second, 2 * products[first, second])
    covered = np.bincount(first + second, power[first] + power[second])
    return float(np.max(mirrored / np.sqrt(covered * power.sum() + TINY)))


def _evened(course: Floats) -> Floats:
    """The strongest direction is damped, or any two swings along it would match."""
    strengths, directions = np.linalg.eigh(course.T @ course)
    return np.asarray(course @ directions / np.sqrt(np.abs(strengths) + strengths[-1] + TINY))
