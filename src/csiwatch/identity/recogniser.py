"""From one motion interval to a verdict: the link check, an encoder and the decision."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.identity.light import LightEncoder
from csiwatch.identity.motion_strength import least_strengths, motion_strength
from csiwatch.identity.openset import Decision, HeldOut
from csiwatch.identity.room_state import RoomState
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import PacketShapeError, Walk, make_walk
from csiwatch.recording import Recording


@dataclass(frozen=True)
class Verdict:
    """Who walked from `start` to `end`, in seconds on the recording's clock."""

    start: float
    end: float
    verdict: Literal["resident", "stranger", "undecided"]
    person: str | None = None
    """The resident's name."""
    score: float = 0.0
    """From 0 to 1; a resident has at least 0.65, and an undecided walk 0."""
    reason: str = ""
    """Why it is no resident. It never holds a name."""


class Encoder(Protocol):
    def distances(self, walk: Walk) -> Floats:
        """`[person]`: how unlike each resident the walk is."""


@dataclass(frozen=True)
class Validation:
    """How held-out enrolled walks fared. Real strangers and later days usually fare worse."""

    named: float
    """The share that is admitted under the right name."""
    admitted: float | None
    """The share that is admitted when its walker is taken off the list; None if nobody else is."""
    passes_for: Floats
    """`[person, other]`: the share of a person's walks that is within another's limit."""

    @classmethod
    def of(cls, held_out: HeldOut, decision: Decision) -> Validation:
        within = held_out.distances <= decision.limit
        is_own = np.arange(within.shape[1]) == held_out.labels[:, None]
        named = (held_out.own <= decision.limit) & (held_out.own == held_out.distances.min(axis=1))
        strangers = held_out.strangers
        return cls(
            float(named.mean()),
            float(np.mean(strangers <= decision.limit)) if len(strangers) else None,
            is_own.T.astype(float) @ (within & ~is_own) / np.maximum(is_own.sum(0), 1)[:, None],
        )


@dataclass(frozen=True)
class Recogniser:
    names: tuple[str, ...]
    room: RoomState
    least_strengths: Floats
    encoder: Encoder
    decision: Decision
    validation: Validation

    @classmethod
    def fit(cls, roster: Roster) -> Recogniser:
        """With the light encoder. At least one person needs `FEWEST_WALKS` walks."""
        return cls.around(*LightEncoder.fit(roster), roster)

    @classmethod
    def around(cls, encoder: Encoder, held_out: HeldOut, roster: Roster) -> Recogniser:
        decision = Decision.fit(held_out)
        validation = Validation.of(held_out, decision)
        room = RoomState.fit(roster, across_visits=held_out.across_visits)
        return cls(
            tuple(roster.names), room, least_strengths(roster), encoder, decision, validation
        )

    def judge(self, motion: Recording) -> Verdict:
        """The verdict on one motion interval that is already cut out."""
        try:
            walk = make_walk(motion, self.room.packet_shape)
        except PacketShapeError as error:
            return undecided(motion, f"{error}: use the site's radio, or enroll in a new site")
        except InputError as error:
            return undecided(motion, str(error))
        start, end = motion.times[[0, -1]].tolist()
        return replace(self.judge_walk(walk), start=start, end=end)

    def judge_walk(self, walk: Walk) -> Verdict:
        if objection := self.room.objection(walk):
            return Verdict(0, walk.duration, "undecided", reason=objection)
        distances = self.encoder.distances(walk)
        nearest = int(distances.argmin())
        score = self.decision.inclusion(float(distances[nearest]))
        is_near = distances[nearest] <= self.decision.limit
        # A stranger may tread more lightly than any resident.
        least = self.least_strengths[nearest] if is_near else 0.7 * self.least_strengths.min()
        if walk.derived(motion_strength) < least:
            return Verdict(0, walk.duration, "undecided", reason="too faint for a walk")
        if is_near:
            return Verdict(0, walk.duration, "resident", self.names[nearest], score)
        return Verdict(0, walk.duration, "stranger", None, score, "unlike every resident")


def undecided(motion: Recording, reason: str) -> Verdict:
    start, end = motion.times[[0, -1]].tolist() if len(motion) else (0.0, 0.0)
    return Verdict(start, end, "undecided", reason=reason)
