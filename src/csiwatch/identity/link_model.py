"""All that was learnt on one link, and the clue that it draws from a walk."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from csiwatch.identity.clue import Clue, Match
from csiwatch.identity.features import Features
from csiwatch.identity.gait_model import GaitModel
from csiwatch.identity.room_state import RoomState, group_by_state
from csiwatch.identity.roster import FEWEST_WALKS, Roster
from csiwatch.identity.signature import Signature
from csiwatch.identity.whole_walk import UsualWalk

_SIGNATURE_WALKS, _GAIT_WALKS = 30, 200  # a person's latest
_STAND_INS, _STAND_IN_WALKS = 4, 10
_SHARED = 1.7  # change of the room, up to which two people count as learnt in the same one
_APART = 1.2  # the excess between two people, where no residents show it
_BEYOND_PEOPLE = 0.4  # so much more than that is not another walker, but another room
_UNCHANGED = 0.4  # unless the room changed by less than this
_CHANGED = "the room changed since it was learnt: confirm or enroll a few walks of everybody"


@dataclass(frozen=True)
class _Learnt:
    """One resident in one state of the room."""

    signature: Signature
    walks: int
    nearest_other: float
    usual_other: float
    """The excesses of the other residents' walks in that room."""
    has_company: bool


class LinkModel:
    """Fits a signature only when a walk needs it."""

    def __init__(self, roster: Roster[Features], residents: Sequence[str]) -> None:
        people = roster.with_visits()
        self._everybody = set(residents)
        self._corrections = roster.strangers, roster.not_walks
        self._states = {
            name: group_by_state([walk for walk, _ in own]) for name, own in people.items()
        }
        known = {
            name: own[-_GAIT_WALKS:] for name, own in people.items() if len(own) >= FEWEST_WALKS
        }
        self._gait = GaitModel.fit(known) if known else None
        self.known = tuple(known)
        self._learnt: dict[RoomState, _Learnt] = {}
        self._usual = cache(lambda state: UsualWalk.of(state.walks[-_SIGNATURE_WALKS:]))

    def clue(self, walk: Features) -> Clue:
        states = {name: self._nearest_state(name, walk) for name in self.known}
        learnt = {
            name: self._learn(name, state)
            for name, state in states.items()
            if len(state.walks) >= FEWEST_WALKS and state.change(walk) <= _SHARED
        }
        matches = {
            name: Match(
                own.signature.excess(walk),
                own.walks,
                own.nearest_other,
                own.has_company,
                states[name].is_as_before(walk),
            )
            for name, own in learnt.items()
        }
        usual = {name: self._usual(state) for name, state in states.items()}
        steps = bool(self._gait and self._gait.sees_steps)
        unfit = {
            name: reason
            for name, own in usual.items()
            if (reason := own.why_not(walk, sees_steps=steps))
        }
        stranger, not_a_walk = self._corrected(walk, states)
        if not_a_walk:
            unfit = dict.fromkeys(usual, "most like a motion that was corrected to no walk")
        incomplete = next(iter(unfit.values()), None)
        if any(own.is_halting(walk) for own in usual.values()):
            incomplete = "the walker may have stopped on the way"
        if steps and self._gait and self._gait.is_other_route(walk):
            incomplete = "not the route that was learnt, or only a part of it"
        if len(self.known) < len(self._everybody):
            incomplete = f"a resident has fewer than {FEWEST_WALKS} walks on this link"
        short = any(own.is_short(walk) for own in usual.values())
        unfamiliar = self._unfamiliar(
            matches, learnt, min(it.change(walk) for it in states.values())
        )
        return Clue(
            walk.seconds,
            matches,
            unfit,
            self._gait,
            walk.traits,
            incomplete,
            short,
            unfamiliar,
            stranger,
        )

    def usual_walks(self, near: Features) -> dict[str, UsualWalk]:
        return {name: self._usual(self._nearest_state(name, near)) for name in self.known}

    def _nearest_state(self, name: str, walk: Features) -> RoomState:
        """A stray walk or two do not hide a state that is learnt well and is near too."""
        if len(self._states[name]) == 1:
            return self._states[name][0]
        return min(
            self._states[name],
            key=lambda state: (
                state.change_db(walk) * (1 if len(state.walks) >= FEWEST_WALKS else 2)
            ),
        )

    def _learn(self, name: str, state: RoomState) -> _Learnt:
        if state not in self._learnt:
            walks = state.walks[-_SIGNATURE_WALKS:]
            signature = Signature.fit(tuple(walks))
            stand_ins = self._stand_ins(name, RoomState(walks))
            others = [
                (change, [signature.excess(walk).whole for walk in own])
                for change, own in stand_ins
            ]
            # Somebody in another room is far off for its sake, so they can only narrow a limit.
            sharing = [excess for change, own in others if change <= _SHARED for excess in own]
            self._learnt[state] = _Learnt(
                signature,
                len(walks),
                min((float(np.quantile(own, 0.1)) for _, own in others), default=math.inf),
                float(np.median(sharing)) if sharing else _APART,
                any(change <= 1 for change, _ in others),
            )
        return self._learnt[state]

    def _stand_ins(self, name: str, state: RoomState) -> list[tuple[float, Sequence[Features]]]:
        """The change of the room and the walks, for those whose room is likest."""
        groups = [
            self._nearest_state(other, state.walks[-1]).walks[-_STAND_IN_WALKS:]
            for other in self._states
            if other != name
        ]
        changes = [float(np.median([state.change(walk) for walk in walks])) for walks in groups]
        return [(changes[i], groups[i]) for i in np.argsort(changes)[:_STAND_INS]]

    def _unfamiliar(
        self, matches: dict[str, Match], learnt: dict[str, _Learnt], change: float
    ) -> str | None:
        if not any(match.same_room for match in matches.values()):
            return _CHANGED
        if len(matches) < len(self._everybody):
            return "not every resident is known with the room as it is now"
        beyond = np.mean(
            [matches[name].excess.whole - own.usual_other for name, own in learnt.items()]
        )
        return _CHANGED if beyond > _BEYOND_PEOPLE and change > _UNCHANGED else None

    def _corrected(self, walk: Features, states: dict[str, RoomState]) -> tuple[bool, bool]:
        """Whether the likest stored walk is one corrected to a stranger's, or to no walk."""
        if not any(self._corrections):
            return False, False
        residents = [own for state in states.values() for own in state.walks[-_GAIT_WALKS:]]
        nearest = [
            min((math.dist(it.mean_pattern, walk.mean_pattern) for it in group), default=math.inf)
            for group in (*self._corrections, residents)
        ]
        return nearest[0] == min(nearest), nearest[1] == min(nearest)
