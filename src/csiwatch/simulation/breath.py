"""Irregular breathing: no two breaths are alike, the pace wanders, and there are sighs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.simulation import body

USUAL_DEPTH_MM = 5.0
_RATE_RANGE_PER_MIN = (4.0, 60.0)
_DEEPEST_MM = 30.0
_LENGTH_SPREAD, _DEPTH_SPREAD = 0.1, 0.2  # relative deviations from one breath to the next
_WANDER, _WANDER_BREATHS = 0.06, 40
_SIGH_SHARE, _SIGH_DEPTH, _SIGH_LENGTH = 0.01, 2.5, 1.7
_PAUSE_SHARE, _PAUSE_S = 0.003, (5.0, 15.0)
_INHALING_SHARE = 0.4
_SHOULDERS_SHARE = 0.4  # of the belly's travel


@dataclass(frozen=True)
class Breath:
    """The moments at which the lungs are in turn empty and full, and the belly's place at each."""

    turns: Floats
    metres: Floats

    @property
    def per_min(self) -> float:
        """The rate of the median breath."""
        return float(60 / np.median(np.diff(self.turns[::2])))

    def shift(self, times: Floats, outward: Floats) -> Floats:
        """`[time, point, xyz]`: how far breathing moves a body whose chest faces `outward`."""
        last = np.clip(np.searchsorted(self.turns, times) - 1, 0, len(self.turns) - 2)
        done = (times - self.turns[last]) / (self.turns[last + 1] - self.turns[last])
        eased = (1 - np.cos(np.pi * np.clip(done, 0, 1))) / 2
        belly = self.metres[last] + eased * (self.metres[last + 1] - self.metres[last])
        shares = np.zeros((body.POINTS, 1))
        shares[body.BELLY], shares[body.SHOULDERS] = 1, _SHOULDERS_SHARE
        return np.asarray(belly[:, None, None] * shares * outward)


def draw_breath(
    duration: float,
    rng: np.random.Generator,
    *,
    per_min: float | None = None,
    depth_mm: float = USUAL_DEPTH_MM,
) -> Breath:
    """Breathing from 0 s to `duration`, at 11 to 19 a minute unless `per_min` is given."""
    usual_per_min = rng.uniform(11, 19)
    per_min = usual_per_min if per_min is None else per_min
    if not _RATE_RANGE_PER_MIN[0] <= per_min <= _RATE_RANGE_PER_MIN[1]:
        raise InputError("a breathing rate is from {:g} to {:g}".format(*_RATE_RANGE_PER_MIN))
    if not 0 <= depth_mm <= _DEEPEST_MM:
        raise InputError(f"a breath is from 0 to {_DEEPEST_MM:g} mm deep")
    count = int(1.3 * duration * per_min / 60) + 4
    knots = np.arange(0, count + _WANDER_BREATHS, _WANDER_BREATHS)
    pace = np.interp(np.arange(count), knots, rng.lognormal(0, _WANDER, len(knots)))
    sighs = rng.random(count) < _SIGH_SHARE
    lengths = 60 / per_min * pace * rng.lognormal(0, _LENGTH_SPREAD, count)
    lengths[sighs] *= _SIGH_LENGTH
    pauses = (rng.random(count) < _PAUSE_SHARE) * rng.uniform(*_PAUSE_S, count)
    halves = np.column_stack([_INHALING_SHARE * lengths, (1 - _INHALING_SHARE) * lengths + pauses])
    metres = np.zeros(2 * count + 1)
    metres[1::2] = depth_mm / 1000 * rng.lognormal(0, _DEPTH_SPREAD, count)
    metres[1::2][sighs] *= _SIGH_DEPTH
    return Breath(np.append(0, halves.cumsum()) - rng.random() * lengths[0], metres)
