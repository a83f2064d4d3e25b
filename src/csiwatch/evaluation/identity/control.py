"""Encoders that look only at the room, to show how much of a score needs no walker."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.openset import HeldOut
from csiwatch.identity.pattern import WINDOW_S
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import Walk
from csiwatch.signal.gain import unit_mean

_SHRINKAGE = 0.1
_FEWEST_PACKETS = 3


@dataclass(frozen=True)
class MeanAmplitude:
    """The nearest mean of each subcarrier's amplitude, under a shrunk covariance."""

    SEEN: ClassVar[float] = 1.0
    means: Floats
    whiten: Floats

    @classmethod
    def recogniser(cls, roster: Roster) -> Recogniser:
        model = cls.fit(roster.by_person())
        distances = np.sqrt(roster.held_out(model, roster.folds))
        return Recogniser.around(
            model, HeldOut(distances, roster.labels[roster.folds >= 0]), roster
        )

    @classmethod
    def fit(cls, people: Sequence[Sequence[Walk]]) -> Self:
        samples = [np.vstack([walk.derived(cls._levels) for walk in walks]) for walks in people]
        spread = np.vstack([own - own.mean(axis=0) for own in samples])
        within = spread.T @ spread / len(spread)
        within += (_SHRINKAGE * within.diagonal().mean() + TINY) * np.eye(len(within))
        whiten = np.linalg.inv(np.linalg.cholesky(within)).T
        return cls(np.array([own.mean(axis=0) for own in samples]) @ whiten, whiten)

    def squared_distances(self, walk: Walk) -> Floats:
        offsets = walk.derived(self._levels) @ self.whiten - self.means[:, None]
        return np.asarray(np.square(offsets).sum(axis=2).mean(axis=1))

    def distances(self, walk: Walk) -> Floats:
        return np.sqrt(self.squared_distances(walk))

    @classmethod
    def _levels(cls, walk: Walk) -> Floats:
        """`[window, channel]`"""
        amplitude = unit_mean(walk.relative * walk.profile).reshape(len(walk.times), -1)
        runs = (amplitude[window] for window in walk.windows(WINDOW_S, WINDOW_S / 2))
        return np.array(
            [run[: max(int(cls.SEEN * len(run)), _FEWEST_PACKETS)].mean(0, float) for run in runs]
        )


class NoWalk(MeanAmplitude):
    """The same from the first 2 % of a window's packets, which hold no step."""

    SEEN = 0.02
