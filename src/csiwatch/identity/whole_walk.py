"""Whether a motion is a whole walk. Nothing else is named, accused or learnt."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from csiwatch.errors import InputError
from csiwatch.identity.features import Features, describe
from csiwatch.identity.gait import TRAITS
from csiwatch.identity.signature import PART_S
from csiwatch.identity.walks import PacketShape, Walk, make_walk
from csiwatch.recording import View

_BRIEF_S, _SITTING_S = 4.5, 16.0
_BRISK = -0.15
_REVERSED, _SLUGGISH, _AS_SLUGGISH = 1.3, 0.3, 0.15
# A walk matches its own course by chance, and the more so the longer and the faster it is.
_CHANCE, _CHANCE_A_SECOND, _CHANCE_BY_PACE = 0.1, 0.05, 0.5
# Shares of what learnt walks have.
_FAINT, _SLOW, _STOPPED, _HALTING, _SHORT = 0.5, 0.7, 0.5, 0.7, 0.75
_ENOUGH_TO_NAME_S = 4.0
_ECHO = TRAITS.index("echo")


class NoWalkError(InputError):
    """A motion was seen whole, but it is some other movement."""


def examine(view: View, shapes: Iterable[PacketShape] = ()) -> tuple[Walk, Features]:
    """A walk that may be learnt, and its features. See `make_walk` for `shapes`.

    Raises:
        InputError: with the reason, if the motion is no whole walk.
    """
    walk = make_walk(view, shapes)
    features = describe(walk, link=view.link)
    if reason := why_not_a_walk(features):
        raise NoWalkError(reason)
    return walk, features


def why_not_a_walk(features: Features, usual: Iterable[UsualWalk] = ()) -> str | None:
    """On some links all walking looks sluggish, which the `usual` walks there can show."""
    movement, seconds = features.movement, features.seconds
    if seconds < _SITTING_S and movement.retracing + movement.reversal > _REVERSED:
        return "not a walk, but a movement there and back"
    if any(movement.sluggishness < walk.sluggishness + _AS_SLUGGISH for walk in usual):
        return None
    chance = _CHANCE + _CHANCE_A_SECOND * seconds + _CHANCE_BY_PACE * movement.pace
    if seconds < _BRIEF_S and movement.retracing > chance:
        return "not a walk, but a movement on the spot; or too brief to tell, under 5 s"
    if seconds < _SITTING_S and not features.is_piece and movement.sluggishness > _SLUGGISH:
        return "not a walk, but a slow movement such as sitting down"
    return None


def is_clearly_a_walk(features: Features) -> bool:
    """What it takes among recordings of which many are no walk, since the test above is lenient."""
    is_brisk = features.seconds >= _BRIEF_S and features.movement.sluggishness < _BRISK
    return is_brisk or features.is_piece or features.seconds >= _SITTING_S


@dataclass(frozen=True)
class UsualWalk:
    """What one person's learnt walks are like on a link."""

    seconds: float
    """Pieces of endless walking set no length, so any few seconds of it are a whole walk."""
    strength: float
    pace: float
    lull: float
    sluggishness: float
    echo: float
    """The logarithm of the power that flickers as fast as a walker's echo does."""

    @classmethod
    def of(cls, walks: Sequence[Features]) -> UsualWalk:
        rows = [
            (
                PART_S if walk.is_piece else walk.seconds,
                it.strength,
                it.pace,
                it.lull,
                it.sluggishness,
                walk.traits[_ECHO],
            )
            for walk in walks
            for it in [walk.movement]
        ]
        return cls(*np.median(rows, axis=0).tolist())

    def why_not(self, walk: Features, *, sees_steps: bool) -> str | None:
        """Why a motion is too unlike a walk to get this person's name.

        A robot near a link changes it as much as a walker does, but too slowly to give their echo.
        That can be relied on where the link `sees_steps`, which is also where gait alone can name.
        """
        lacks_echo = sees_steps and walk.traits[_ECHO] < self.echo + np.log(_FAINT**2)
        if lacks_echo or walk.movement.strength < _FAINT * self.strength:
            return "too faint for a walk"
        if walk.movement.pace < _SLOW * self.pace:
            return "not a walk, but a slower movement"
        if walk.movement.lull < _STOPPED * self.lull:
            return "the walker stopped on the way"
        if walk.seconds < min(_SHORT * self.seconds, _ENOUGH_TO_NAME_S):
            return "only a part of a walk"
        return None

    def is_halting(self, walk: Features) -> bool:
        return walk.movement.lull < _HALTING * self.lull

    def is_short(self, walk: Features) -> bool:
        return not walk.is_piece and walk.seconds < _SHORT * self.seconds
