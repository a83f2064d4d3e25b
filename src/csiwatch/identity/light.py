"""The encoder that needs no training: a walk's pattern and gait, weighed by validation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csiwatch.identity.gait import LOWEST_RATE, GaitModel
from csiwatch.identity.openset import HeldOut, auroc
from csiwatch.identity.pattern import PatternModel
from csiwatch.identity.roster import FOLDS, Roster
from csiwatch.identity.signals import TINY
from csiwatch.identity.walks import Floats, Walk

_GAIT_SHARES = (0.0, 0.03, 0.1, 0.3, 1.0)
_GAIT_DOUBT = 0.03  # of AUROC: a few walks often favour the noisier gait by chance


@dataclass(frozen=True)
class LightEncoder:
    pattern: PatternModel
    gait: GaitModel
    units: tuple[float, float]
    """A resident's usual squared distance in pattern and in gait."""
    gait_share: float

    @classmethod
    def fit(cls, roster: Roster) -> tuple[LightEncoder, HeldOut]:
        """Learn everybody, with the blend that best tells held-out walks from other people's."""
        pattern, gait = PatternModel.fit(roster.by_person()), GaitModel.fit(roster.by_person())
        folds, labels = roster.folds, roster.labels[roster.folds >= 0]
        alone = len(roster.names) == 1
        sees_gait = float(np.median([walk.rate for walk in roster.walks])) >= LOWEST_RATE
        across_visits = sees_gait and roster.spans_visits(0)
        if alone and not sees_gait:
            # Only the pattern is left. A limit that spanned the room's changes between visits
            # would admit anybody, and no other resident is there to show it.
            folds = np.arange(len(folds)) % FOLDS
        patterns, gaits = roster.held_out(pattern, folds), roster.held_out(gait, folds)
        pattern_unit, gait_unit = (
            float(np.median(HeldOut(squares, labels).own)) + TINY for squares in (patterns, gaits)
        )

        def blended(share: float) -> tuple[LightEncoder, HeldOut]:
            encoder = cls(pattern, gait, (pattern_unit, gait_unit), share)
            return encoder, HeldOut(encoder._blend(patterns, gaits), labels, across_visits)

        def merit(share: float) -> float:
            held_out = blended(share)[1]
            return auroc(held_out.strangers, held_out.own) - _GAIT_DOUBT * float(np.sqrt(share))

        if alone:
            return blended(0.8 if across_visits else 0.3 if sees_gait else 0.0)
        return blended(max(_GAIT_SHARES, key=merit))

    def distances(self, walk: Walk) -> Floats:
        """`[person]`; 1 is a resident's usual distance."""
        unused = np.zeros(1)
        return self._blend(
            self.pattern.squared_distances(walk) if self.gait_share < 1 else unused,
            self.gait.squared_distances(walk) if self.gait_share > 0 else unused,
        )

    def _blend(self, patterns: Floats, gaits: Floats) -> Floats:
        share, (pattern_unit, gait_unit) = self.gait_share, self.units
        squares: Floats = (1 - share) * patterns / pattern_unit + share * gaits / gait_unit
        return np.sqrt(squares)
