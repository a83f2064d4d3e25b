"""Whether there is enough evidence to call a walker a stranger."""

from __future__ import annotations

import math
from collections.abc import Sequence

from csiwatch.identity.gait_model import SURE_OF_LENGTH
from csiwatch.identity.weighing import (
    LEADING_ODDS,
    SLACK,
    TWO_WALKERS,
    Clues,
    Limits,
    carried_over,
    excesses,
    gait_odds,
    means,
)

_FEW_WALKS = 0.75  # over their number: so much more it takes to accuse
_ACCUSING_ODDS, _STAY_ACCUSING_ODDS = math.log(1 / 4), math.log(1 / 2)
_DOUBT = "neither near enough to a resident nor far enough from all"
_SHORT = "only a part of a walk"


def why_unaccused(
    clues: Clues, earlier: Sequence[Clues], limits: Limits, *, by_gait: bool = True
) -> str | None:
    is_near = min(excesses(clues).values(), default=math.inf) < limits.far
    whole = [clue for clue in clues if not clue.incomplete]
    if not whole:
        return _DOUBT if is_near else clues[0].incomplete
    odds = max(gait_odds(whole, earlier, steps=True, lenient=True).values(), default=None)
    if (odds or 0) > 0 or any(clue.network for clue in clues):
        return _DOUBT
    if by_gait and odds is not None and _gait_accuses(whole, earlier, odds):
        return None
    beyond = _beyond(whole, limits)
    if beyond is None:
        return _DOUBT if is_near or odds is not None else whole[0].unfamiliar or _SHORT
    if beyond + carried_over(_beyond(walk, limits) for walk in earlier) < 0:
        return _DOUBT
    parts = (match.excess.best_part for clue in whole for match in clue.matches.values())
    return TWO_WALKERS if min(parts) < limits.near else None


def _gait_accuses(clues: Clues, earlier: Sequence[Clues], odds: float) -> bool:
    if 1 + sum(any(not clue.incomplete for clue in walk) for walk in earlier) < SURE_OF_LENGTH:
        return odds <= _ACCUSING_ODDS and not any(clue.short for clue in clues)
    # A resident who follows a stranger is not accused for their company.
    return (
        odds <= _STAY_ACCUSING_ODDS
        and max(gait_odds(clues, (), steps=True).values()) < LEADING_ODDS
    )


def _beyond(clues: Clues, limits: Limits) -> float | None:
    """How far a walk is past the limit of the nearest resident, if signatures may accuse."""
    margins = means(
        {
            name: min(match.excess.whole, match.excess.pattern + SLACK)
            - limits.far
            - _FEW_WALKS / match.walks
            for name, match in clue.matches.items()
        }
        for clue in clues
        if not (clue.incomplete or clue.short or clue.unfamiliar)
    )
    return min(margins.values(), default=None)
