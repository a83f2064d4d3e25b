"""The gait of a walk: cadence, speed and the strength of the echo. These outlast the furniture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.walks import LONGEST_S, PIECE_S, Walk
from csiwatch.signal.spectra import DOPPLER_HOP_S, DOPPLER_HZ

TRAITS = ("duration", "cadence", "pulse", "echo", "speed")
LOWEST_RATE = 40.0
"""Fewer packets a second cannot follow the Doppler shift of a walk."""
_CADENCES = np.arange(1.2, 2.5, 0.01)  # steps a second
# A stride's harmonics can outshine the steps, so unusual cadences need more evidence.
_CADENCE_ODDS = np.exp(-0.5 * (np.log(_CADENCES / 1.75) / 0.25) ** 2)
_FRAMES = round(LONGEST_S / DOPPLER_HOP_S)
_TURNS = 2 * np.pi * DOPPLER_HOP_S * np.outer(_CADENCES, np.arange(_FRAMES))
_WAVES = np.array([np.cos(_TURNS), np.sin(_TURNS)])
_STEP_FRAMES = 15
_PRECISION = 0.01
_OUTLIER = 3.0  # deviations
_SHRINKAGE = 0.1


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


@dataclass(frozen=True)
class GaitModel:
    """Each person's usual traits, and the blends of traits that tell people apart."""

    usual: Floats
    """`[person, trait]`"""
    weights: Floats
    """`[trait]`: one over the deviation among one person's walks."""
    blends: Floats
    """`[trait, blend]`"""

    @classmethod
    def fit(cls, people: Sequence[Sequence[Walk]]) -> GaitModel:
        samples = [np.array([walk.derived(traits) for walk in walks]) for walks in people]
        usual = np.array([np.quantile(own, [0.3, 0.5, 0.7], axis=0).mean(0) for own in samples])
        offsets = np.vstack([own - centre for own, centre in zip(samples, usual, strict=True)])
        weights = 1 / (1.25 * np.abs(offsets).mean(axis=0) + _PRECISION)
        if np.median(usual[:, 0]) > np.log(0.8 * PIECE_S):
            weights[0] = 0  # these may be pieces of a long capture, whose length means nothing
        offsets = np.clip(offsets * weights, -_OUTLIER, _OUTLIER)
        within = offsets.T @ offsets / len(offsets) + _SHRINKAGE * np.eye(len(TRAITS))
        whiten = np.linalg.inv(np.linalg.cholesky(within)).T
        # A blend counts by the share of its variance that lies between people. A few residents
        # say little about that, so it is taken to be at least a tenth of that within a person.
        between = np.cov((usual * weights @ whiten).T, bias=True)
        ratios, directions = np.linalg.eigh(between + 0.1 * np.eye(len(TRAITS)))
        return cls(usual, weights, whiten @ directions * np.sqrt(ratios / (1 + ratios)))

    def squared_distances(self, walk: Walk) -> Floats:
        """`[person]`. One misjudged trait, such as a cadence, counts only so much."""
        offsets = np.clip((walk.derived(traits) - self.usual) * self.weights, -_OUTLIER, _OUTLIER)
        return np.asarray(np.square(offsets @ self.blends).sum(axis=1))
