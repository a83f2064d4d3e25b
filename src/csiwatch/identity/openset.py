"""The paper's open-set decision: one threshold on a Weibull curve over distances."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.roster import Roster
from csiwatch.identity.verdict import THRESHOLD
from csiwatch.identity.walks import PacketShape, Walk

TAIL = 20
_SHAPES = np.geomspace(0.5, 200, 600)
_MOST_ADMITTED = 0.15
_NEAR, _FAR = 1.5, 2.0  # times a usual held-out distance, as for the light encoder


class Encoder(Protocol):
    def distances(self, walk: Walk) -> Floats:
        """`[person]`: how unlike each resident the walk is."""


@dataclass(frozen=True)
class SingleThreshold:
    """A Weibull curve from distance to inclusion probability, which is `THRESHOLD` at `limit`."""

    names: Sequence[str]
    packet_shape: PacketShape
    encoder: Encoder
    shape: float
    limit: float
    usual: float = math.inf
    """The median distance of residents' held-out walks."""

    @classmethod
    def fit(
        cls, encoder: Encoder, roster: Roster[Walk], held: NDArray[np.bool_], distances: Floats
    ) -> SingleThreshold:
        """`distances` is `[held walk, person]`, from an encoder that was fitted without them."""
        is_own = np.arange(len(roster.names)) == roster.labels[held, None]
        own = np.maximum(distances[is_own], TINY)
        usual = float(np.median(own))
        limit = _NEAR * usual
        if len(roster.names) > 1:
            stand_ins = np.where(is_own, np.inf, distances).min(axis=1)
            limit = min(limit, float(np.quantile(stand_ins, _MOST_ADMITTED)))
        shape, _ = fit_weibull(np.sort(own)[-max(TAIL, len(own) // 2) :])
        limits = max(limit, TINY), usual
        return cls(roster.names, roster.walks[0].packet_shape, encoder, shape, *limits)

    def inclusion(self, distance: float) -> float:
        """Equation 9, turned so that it falls with distance."""
        exponent = self.shape * math.log(max(distance, TINY) / self.limit)
        return float(THRESHOLD ** math.exp(min(exponent, 20)))

    def judge(self, walk: Walk) -> tuple[str | None, float]:
        """Equation 10: the resident or None for a stranger, and the inclusion probability."""
        distances = self.encoder.distances(walk)
        nearest = int(distances.argmin())
        name = self.names[nearest] if distances[nearest] <= self.limit else None
        return name, self.inclusion(float(distances[nearest]))

    def opinion(self, walk: Walk) -> str | None:
        """A resident or "" for nobody, but None unless it is sure: it can overrule a verdict."""
        distances = self.encoder.distances(walk)
        if distances.min() <= min(self.limit, self.usual):
            return self.names[int(distances.argmin())]
        return "" if distances.min() > _FAR * self.usual else None


def fit_weibull(samples: Floats) -> tuple[float, float]:
    """The shape and scale of greatest likelihood, with the location fixed at 0."""
    logs = np.log(np.maximum(samples, TINY))
    shifted = logs - logs.max()
    log_means = np.log(np.exp(np.outer(_SHAPES, shifted)).mean(axis=1))
    best = np.argmax(np.log(_SHAPES) - log_means + _SHAPES * shifted.mean())
    return float(_SHAPES[best]), float(np.exp(logs.max() + log_means[best] / _SHAPES[best]))
