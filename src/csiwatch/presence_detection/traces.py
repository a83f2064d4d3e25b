"""What a body leaves in the channel besides its breathing: how it moved, and that it is there."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.signal.band_frames import AMPLITUDES, BandFrames

_PROFILE_S = 24.0


class Profile(NamedTuple):
    """The band amplitudes of a still room, and how far they wandered meanwhile."""

    time: float
    levels: Floats
    wander: float

    def shift_from(self, other: Profile) -> float:
        return _distance(self.levels, other.levels)


def static_profile(frames: BandFrames, *, until: float) -> Profile:
    """The 24 s before `until`. Without frames to tell, its wander is infinite."""
    levels = frames.levels[frames.between(until - _PROFILE_S, until), :AMPLITUDES]
    if len(levels) < 2:
        return Profile(until, np.zeros(AMPLITUDES, np.float32), math.inf)
    earlier, later = (np.median(half, axis=0) for half in np.array_split(levels, 2))
    return Profile(until, later, _distance(earlier, later))


def fast_ratio(frames: BandFrames, start: float, end: float) -> float:
    """A motion's variance within frames, beyond that of the time before, over that between them.

    A walker's echo turns several times within a frame, and that of somebody who turns over in bed
    does not. It is infinite if the packets are too sparse to tell.
    """
    before, during = frames.between(start - _PROFILE_S, start), frames.between(start, end)
    usual, flutter = (it[~np.isnan(it)] for it in (frames.flutter[before], frames.flutter[during]))
    levels = frames.levels[during, :AMPLITUDES]
    if not len(usual) or len(flutter) < max(len(levels) / 2, 2):
        return math.inf
    within, between = np.maximum(flutter - np.median(usual), 0).mean(), levels.var(axis=0).mean()
    return float(within / between) if between else math.inf


def _distance(levels: Floats, others: Floats) -> float:
    return float(np.sqrt(np.mean((levels - others) ** 2)))
