"""One person's signature in one state of the room, and how unlike it a walk is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.linalg import solve_triangular

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.features import Features
from csiwatch.identity.roster import FOLDS

PART_S = 5.0
_LENGTHS_S = (2.5, PART_S, 10.0, 25.0)
_SHRINKAGES = (0.01, 0.00005)  # of the total variance, for patterns and for amplitudes
_WEIGHTS = np.array([0.4, 0.6])
_FOLDS_LOSS = 0.75  # over the number of walks: how much worse a fold is than the whole
_DRIFT = 0.0013  # of each amplitude: a radio wanders so far within the hour, whatever was enrolled


class Excess(NamedTuple):
    """Logarithms of a distance over that of own held-out walks: 0 is usual, 0.7 twice as far."""

    whole: float
    pattern: float
    """Without the mean amplitudes, which may veto a name but never give one."""
    best_part: float
    worst_part: float


@dataclass(frozen=True)
class Gaussian:
    """A Mahalanobis distance under a shrunk covariance."""

    mean: Floats
    root: Floats

    @classmethod
    def fit(cls, windows: Floats, shrinkage: float) -> Gaussian:
        mean = windows.mean(axis=0, dtype=np.float64)
        offsets = windows - mean
        covariance = offsets.T @ offsets
        covariance /= shrinkage * np.trace(covariance) + TINY
        return cls(mean, np.linalg.cholesky(covariance + np.eye(len(mean))))

    def log_distances(self, windows: Floats, shares: Floats) -> Floats:
        """`[stretch]`: of the mean between each `[stretch, 2]` shares of the walk."""
        return self.log_distances_of(_means(windows, shares))

    def log_distances_of(self, means: Floats) -> Floats:
        white = solve_triangular(self.root, (means - self.mean).T, lower=True, check_finite=False)
        return np.asarray(np.log(np.linalg.norm(white, axis=0) + TINY))


@dataclass(frozen=True, eq=False)
class Signature:
    """Distances are logarithms, and come in pairs: of the pattern and of the amplitudes."""

    gaussians: tuple[Gaussian, ...]
    usual: Floats
    """`[length, 2]`: the distances of stretches of the person's own walks, when held out."""
    _known: WeakKeyDictionary[Features, Excess] = field(default_factory=WeakKeyDictionary)

    @classmethod
    @lru_cache(maxsize=32)  # a new walk changes one signature, and validation asks for each often
    def fit(cls, walks: tuple[Features, ...]) -> Signature:
        """Walks are held out in pairs, as neighbours are more alike than later walks will be.

        Longer runs could hold out a whole day, and a limit that spans days admits anybody.
        """
        folds = np.arange(len(walks)) // (2 if len(walks) > FOLDS + 2 else 1) % FOLDS
        rows = []
        for fold in range(folds.max() + 1):
            without = _fit([walks[index] for index in np.flatnonzero(folds != fold)])
            for walk in (walks[index] for index in np.flatnonzero(folds == fold)):
                stretches = _distances(without, walk, _LENGTHS_S)
                rows.append([each.mean(axis=0) for each in stretches])
        usual = np.median(rows, axis=0)
        usual -= _FOLDS_LOSS / len(walks)
        usual[:, 1] = np.maximum(usual[:, 1], np.log(_DRIFT * walks[0].amplitudes.shape[1] ** 0.5))
        return cls(_fit(walks), usual)

    def excess(self, walk: Features) -> Excess:
        """How much farther the walk is than usual.

        A short stretch is noisier, so each is compared with own stretches of its length.
        """
        if walk not in self._known:
            self._known[walk] = self._excess(walk)
        return self._known[walk]

    def _excess(self, walk: Features) -> Excess:
        lengths = walk.seconds, min(walk.seconds, PART_S)
        whole, parts = (
            distances - _usual_for(self.usual, seconds)
            for distances, seconds in zip(
                _distances(self.gaussians, walk, lengths), lengths, strict=True
            )
        )
        parts = parts @ _WEIGHTS
        values = whole[0] @ _WEIGHTS, whole[0, 0], parts.min(), parts.max()
        return Excess(*map(float, values))


def _fit(walks: Sequence[Features]) -> tuple[Gaussian, ...]:
    kinds = zip(*((walk.patterns, walk.amplitudes) for walk in walks), strict=True)
    return tuple(map(Gaussian.fit, map(np.vstack, kinds), _SHRINKAGES))


def _distances(
    gaussians: Sequence[Gaussian], walk: Features, lengths_s: Sequence[float]
) -> list[Floats]:
    """For each length, `[stretch, 2]`: of stretches that cover the walk and overlap by half."""
    kinds, ends = _stretches(walk, tuple(lengths_s))
    both = np.column_stack([*map(Gaussian.log_distances_of, gaussians, kinds)])
    return [both[start:end] for start, end in pairwise(ends)]


@lru_cache(maxsize=1)  # a walk meets each resident's signature in turn
def _stretches(walk: Features, lengths_s: tuple[float, ...]) -> tuple[list[Floats], list[int]]:
    """The mean patterns and amplitudes of all stretches, and where those of each length begin."""
    groups = []
    for share in np.minimum(np.divide(lengths_s, walk.seconds), 1):
        starts = np.linspace(0, 1 - share, min(int(np.ceil(2 / share - 1)), 40))
        groups.append(np.column_stack([starts, starts + share]))
    kinds = [_means(windows, np.vstack(groups)) for windows in (walk.patterns, walk.amplitudes)]
    return kinds, [*accumulate(map(len, groups), initial=0)]


def _means(windows: Floats, shares: Floats) -> Floats:
    first = np.minimum(np.round(shares[:, 0] * len(windows)).astype(int), len(windows) - 1)
    last = np.maximum(np.round(shares[:, 1] * len(windows)).astype(int), first + 1)
    sums = np.vstack([np.zeros(windows.shape[1]), windows.cumsum(axis=0, dtype=np.float64)])
    return np.asarray((sums[last] - sums[first]) / (last - first)[:, None])


def _usual_for(usual: Floats, seconds: float) -> Floats:
    return np.array([np.interp(np.log(seconds), np.log(_LENGTHS_S), kind) for kind in usual.T])
