"""The pattern of a walk: which subcarriers and antennas rise and fall together.

Fixed gains cancel, but the pattern is that of one body on one route through one room. It is
the sharpest evidence while the room stays as it is, and says little once furniture has moved.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from csiwatch.arrays import TINY, Floats, Indices
from csiwatch.identity.walks import Walk
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.spectra import dct_components

WINDOW_S = 5.0
_HOP_S = 1.5
_GLIMPSE_S = 1.5
_CHANNELS = 36
_FLOOR = 0.03  # of the mean eigenvalue; weaker directions are noise
_SHRINKAGE = 0.002  # of a person's total variance
_MOST_SAMPLES = 200
_GLIMPSED_WALKS = 30


def patterns(walk: Walk) -> Floats:
    """`[window, feature]`"""
    return _log_covariances(walk, walk.windows(WINDOW_S, _HOP_S))


def _glimpses(walk: Walk) -> Floats:
    """Patterns of short windows, which show more of the ways in which a pattern varies."""
    return _log_covariances(walk, walk.windows(_GLIMPSE_S, _GLIMPSE_S / 2))


def _log_covariances(walk: Walk, windows: Sequence[slice]) -> Floats:
    """On matrix logarithms, plain distances compare covariances by ratios in every direction."""
    count = max(_CHANNELS // len(walk.packet_shape.links), 1)
    covariances = []
    for window in windows:
        relative = walk.relative[window]
        channels = dct_components(unit_mean(relative / (relative.mean(axis=0) + TINY)) - 1, count)
        channels -= channels.mean(axis=0)
        # Loud packets, such as glitches and crossings of the link, must not drown the rest.
        power = np.square(channels).sum(axis=1, keepdims=True)
        covariances.append(channels.T @ (channels / np.sqrt(power + power.mean() / 3 + TINY)))
    strengths, directions = np.linalg.eigh(np.array(covariances, np.float64))
    strengths = np.maximum(strengths, 0) / (strengths.mean(axis=1, keepdims=True) + TINY)
    logarithms = (directions * np.log(strengths + _FLOOR)[:, None]) @ directions.mT
    rows, columns, weights = _upper_triangle(logarithms.shape[1])
    return np.asarray(logarithms[:, rows, columns] * weights, np.float32)


@cache
def _upper_triangle(size: int) -> tuple[Indices, Indices, Floats]:
    rows, columns = np.triu_indices(size)
    return rows, columns, np.where(rows == columns, 1, np.sqrt(2))


@dataclass(frozen=True)
class PatternModel:
    """Each person's mean pattern, and the ways in which their own walks vary around it."""

    means: Floats
    """`[person, feature]`"""
    variations: Floats
    """`[person, way, feature]`, each scaled by how much of a difference along it is forgiven."""

    @classmethod
    def fit(cls, people: Sequence[Sequence[Walk]]) -> PatternModel:
        means, ways = zip(*map(_learn, people), strict=True)
        variations = np.zeros((len(means), max(map(len, ways)), len(means[0])), np.float32)
        for padded, own in zip(variations, ways, strict=True):
            padded[: len(own)] = own
        return cls(np.array(means), variations)

    def squared_distances(self, walk: Walk) -> Floats:
        """`[person]`, as a mean over windows, so that longer walks are not nearer."""
        offsets = walk.derived(patterns) - self.means[:, None]
        forgiven = np.square(offsets @ self.variations.mT).sum(axis=2)
        squares = np.maximum(np.square(offsets).sum(axis=2) - forgiven, 0)
        return np.asarray(squares.mean(axis=1), np.float64)


def _learn(walks: Sequence[Walk]) -> tuple[Floats, Floats]:
    """A Mahalanobis distance under a shrunk covariance, by Woodbury's identity."""
    long = np.vstack([walk.derived(patterns) for walk in walks])
    short = np.vstack([walk.derived(_glimpses) for walk in walks[-_GLIMPSED_WALKS:]])
    spread = np.vstack([_spread(long), _spread(short) / 2])
    gram = spread @ spread.T
    gram += (_SHRINKAGE * np.trace(gram) + TINY) * np.eye(len(gram))
    return long.mean(axis=0), np.linalg.inv(np.linalg.cholesky(gram)) @ spread


def _spread(samples: Floats) -> Floats:
    kept = samples[:: math.ceil(len(samples) / _MOST_SAMPLES)]
    return np.asarray((kept - samples.mean(axis=0)) / np.sqrt(len(kept)), np.float64)
