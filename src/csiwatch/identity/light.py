"""The encoder that needs no training: a walk's pattern and gait, weighed by validation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.gait import LOWEST_RATE, GaitModel
from csiwatch.identity.openset import HeldOut, auroc
from csiwatch.identity.pattern import PatternModel
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import Walk

_GAIT_SHARES = (0.0, 0.03, 0.1, 0.3, 1.0)
_GAIT_DOUBT = 0.03  # of AUROC: a few walks often favour the noisier gait by chance
_USEFUL_GAIT = 0.7  # AUROC
_DRIFT = 1.2  # how much farther, squared, a pattern may be on a new visit than within one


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
        labels = roster.labels[roster.folds >= 0]
        patterns, gaits = (roster.held_out(model, roster.folds) for model in (pattern, gait))
        spans_visits = any(map(roster.spans_visits, range(len(roster.names))))
        capped = patterns
        if spans_visits:
            # A limit that spanned a change of the room would admit anybody in an enrolled room.
            capped = np.minimum(patterns, _DRIFT * roster.held_out(pattern, roster.daily_folds))
        pattern_unit, gait_unit = (
            float(np.median(HeldOut(squares, labels).own)) + TINY for squares in (capped, gaits)
        )

        def blended(share: float) -> tuple[LightEncoder, HeldOut]:
            encoder = cls(pattern, gait, (pattern_unit, gait_unit), share)
            return encoder, HeldOut(
                encoder._blend(patterns, gaits),
                labels,
                capped=HeldOut(encoder._blend(capped, gaits), labels).own,
                across_visits=spans_visits and share > 0.5,
            )

        def merit(share: float) -> float:
            held_out = blended(share)[1]
            doubt = _GAIT_DOUBT * float(np.sqrt(share))
            return auroc(held_out.strangers, held_out.calibrating) - doubt

        sees_gait = float(np.median([walk.rate for walk in roster.walks])) >= LOWEST_RATE
        if len(roster.names) == 1:
            return blended(0.0 if not sees_gait else 0.8 if spans_visits else 0.3)
        across = HeldOut(patterns, labels)
        if sees_gait and merit(1.0) >= max(_USEFUL_GAIT, auroc(across.strangers, across.own)):
            return blended(1.0)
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
