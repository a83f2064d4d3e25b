"""The open-set decision: how far from a resident a walk may be, and still be theirs."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import TINY, Floats, Indices

THRESHOLD = 0.65
"""The least inclusion probability of a resident (paper 2, equation 10)."""
TAIL = 20
_SHAPES = np.geomspace(0.5, 200, 600)
_MOST_ADMITTED = 0.15
_WIDEST_SPREADS = 3.0


@dataclass(frozen=True)
class HeldOut:
    """Distances from enrolled walks to each person, who was learnt without those walks."""

    distances: Floats
    """`[walk, person]`"""
    labels: Indices
    """`[walk]`: who walked."""
    capped: Floats | None = None
    """`[walk]`: own distances without the part that the limit must not allow for."""
    across_visits: bool = False
    """The encoder is meant to work in states of the room that were never enrolled."""
    trained_apart: bool = False
    """The encoder has learnt to keep these very people away from each other, so the gap between
    them says nothing about real strangers."""

    @property
    def own(self) -> Floats:
        return self.distances[np.arange(len(self.labels)), self.labels]

    @property
    def calibrating(self) -> Floats:
        return self.own if self.capped is None else self.capped

    @property
    def strangers(self) -> Floats:
        """To the nearest other person: what each walk would get if its walker were a stranger."""
        if self.distances.shape[1] == 1:
            return np.empty(0)
        is_own = np.arange(self.distances.shape[1]) == self.labels[:, None]
        return np.asarray(np.where(is_own, np.inf, self.distances).min(axis=1))


@dataclass(frozen=True)
class Decision:
    """A Weibull curve from distance to inclusion probability, which is `THRESHOLD` at `limit`."""

    shape: float
    limit: float

    @classmethod
    def fit(cls, held_out: HeldOut) -> Decision:
        """Put the limit between residents' own distances and those of stand-in strangers."""
        own, strangers = np.maximum(held_out.calibrating, TINY), held_out.strangers
        usual, tight, most, wide, widest = np.quantile(own, [0.5, 0.7, 0.8, 0.9, 0.95])
        if not len(strangers):
            # Distances across visits are wide, and nobody is there to show whom they let in.
            limit = tight if held_out.across_visits else widest
        else:
            nearest, unsafe = np.quantile(strangers, [0.02, _MOST_ADMITTED])
            loose = usual * (wide / usual) ** _WIDEST_SPREADS
            between = np.clip(np.sqrt(most * nearest), tight, loose)
            limit = min(most if held_out.trained_apart else between, unsafe)
        shape, _ = fit_weibull(np.sort(own)[-max(TAIL, len(own) // 2) :])
        return cls(shape, max(float(limit), TINY))

    def inclusion(self, distance: float) -> float:
        """Equation 9, turned so that it falls with distance."""
        exponent = self.shape * math.log(max(distance, TINY) / self.limit)
        return float(THRESHOLD ** math.exp(min(exponent, 20)))


def fit_weibull(samples: Floats) -> tuple[float, float]:
    """The shape and scale of greatest likelihood, with the location fixed at 0."""
    logs = np.log(np.maximum(samples, TINY))
    shifted = logs - logs.max()
    log_means = np.log(np.exp(np.outer(_SHAPES, shifted)).mean(axis=1))
    best = np.argmax(np.log(_SHAPES) - log_means + _SHAPES * shifted.mean())
    return float(_SHAPES[best]), float(np.exp(logs.max() + log_means[best] / _SHAPES[best]))


def auroc(higher: Floats, lower: Floats) -> float:
    """The chance that one of `higher` exceeds one of `lower`; ties count half."""
    ordered = np.sort(lower)
    beaten = np.searchsorted(ordered, higher) + np.searchsorted(ordered, higher, "right")
    return float(beaten.mean() / (2 * len(lower)))
