"""The gait of a walk: cadence, speed and the strength of the echo. These outlast the furniture."""

from __future__ import annotations

import numpy as np

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.doppler import DOPPLER_HOP_S, DOPPLER_HZ
from csiwatch.identity.walks import LONGEST_S, Walk

TRAITS = ("duration", "cadence", "pulse", "echo", "speed")
_CADENCES = np.arange(1.2, 2.5, 0.01)  # steps a second
# A stride's harmonics can outshine the steps, so unusual cadences need more evidence.
_CADENCE_ODDS = np.exp(-0.5 * (np.log(_CADENCES / 1.75) / 0.25) ** 2)
_FRAMES = round(LONGEST_S / DOPPLER_HOP_S)
_TURNS = 2 * np.pi * DOPPLER_HOP_S * np.outer(_CADENCES, np.arange(_FRAMES))
_WAVES = np.array([np.cos(_TURNS), np.sin(_TURNS)])
_STEP_FRAMES = 15


def traits(walk: Walk) -> Floats:
    """The logarithms of `TRAITS`."""
    power = walk.doppler[:_FRAMES]
    cadence, pulse = _steps(np.log(power))
    above_noise = power - power.min(axis=1, keepdims=True) + TINY
    echo = above_noise.sum(axis=1)
    # Fast flicker tells the speed; slow flicker only tells that the path lay across the link.
    speed = ((above_noise @ DOPPLER_HZ**4 / echo) ** 0.25).mean()
    return np.log([walk.duration, cadence, pulse + TINY, np.exp(np.log(echo).mean()), speed])


def _steps(level: Floats) -> tuple[float, float]:
    """The rate at which the Doppler spectrum pulses, and how strongly."""
    level = level - 0.8 * level.mean(axis=1, keepdims=True)
    pulsing = level - _over_a_step(level)
    even = pulsing / np.sqrt(_over_a_step(np.square(pulsing).mean(axis=1, keepdims=True)) + 1e-6)
    waves = _WAVES[:, :, : len(level)]
    best = np.argmax(np.square(waves @ even).sum(axis=(0, 2)) * _CADENCE_ODDS)
    return float(_CADENCES[best]), float(np.linalg.norm(waves[:, best] @ pulsing) / len(level))


def _over_a_step(values: Floats) -> Floats:
    """A running mean along the first axis."""
    sums = np.vstack([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    index = np.arange(len(values))
    first = np.maximum(index - _STEP_FRAMES // 2, 0)
    last = np.minimum(index + _STEP_FRAMES // 2 + 1, len(values))
    return np.asarray((sums[last] - sums[first]) / (last - first)[:, None])
