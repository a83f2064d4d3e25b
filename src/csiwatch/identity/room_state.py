"""Whether the link is still the one that people were enrolled on.

This is the only use of the room's static profile. It can withhold a verdict, never give one.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import PacketShape, Walk

_CHANGED_DB = 2.3
_VISIT_MARGIN = 1.5
_RATE_FACTOR = 2.0
_DEAD = 0.05  # of the mean amplitude; decibels below this are noise


@dataclass(frozen=True)
class RoomState:
    packet_shape: PacketShape
    rates: tuple[float, float]
    """The lowest and the highest packet rate among the enrolled walks."""
    profiles: Floats
    """`[walk, channel]` in decibels."""
    limit_db: float

    @classmethod
    def fit(cls, roster: Roster, *, across_visits: bool) -> RoomState:
        """For an encoder that works `across_visits`, the room may change as much again."""
        profiles = np.array([_decibels(walk) for walk in roster.walks])
        rates, limit_db = [walk.rate for walk in roster.walks], _CHANGED_DB
        if across_visits:
            changes = [
                _change(profile, profiles[roster.folds != fold])
                for profile, fold in zip(profiles, roster.folds, strict=True)
            ]
            limit_db = max(limit_db, _VISIT_MARGIN * float(np.quantile(changes, 0.9)))
        return cls(roster.walks[0].packet_shape, (min(rates), max(rates)), profiles, limit_db)

    def objection(self, walk: Walk) -> str | None:
        """Why the walk cannot be compared with the enrolled ones, if it cannot."""
        slowest, fastest = self.rates
        if not slowest / _RATE_FACTOR <= walk.rate <= fastest * _RATE_FACTOR:
            return (
                f"{walk.rate:.0f} packets/s, but enrolment had {slowest:.0f} to {fastest:.0f}: "
                "restore that rate, or enroll everybody in a new site"
            )
        if (change := _change(_decibels(walk), self.profiles)) > self.limit_db:
            return (
                f"the link changed by {change:.1f} dB since enrolment (another room or moved "
                "radios): put the radios back, or enroll everybody in a new site"
            )
        return None


def _decibels(walk: Walk) -> Floats:
    levels = 20 * np.log10(walk.profile.ravel() / walk.profile.mean() + _DEAD)
    return np.asarray(levels - levels.mean())


def _change(profile: Floats, known: Floats) -> float:
    return float(np.sqrt(np.square(known - profile).mean(axis=1).min()))
