"""Whether there is enough evidence to name a resident."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean

from csiwatch.identity.clue import Clue
from csiwatch.identity.weighing import (
    LEADING_ODDS,
    SLACK,
    TWO_WALKERS,
    Clues,
    Limits,
    carried_over,
    excesses,
    gait_odds,
)

_LONG_S = 10.0  # noise hides a stranger in a shorter walk, so its limit shrinks
_DISAGREE = 0.6  # between the parts of one walk
_USELESS = 0.1  # a limit that the stand-ins push below this would name by chance
_LEAD = 0.1  # of the nearest resident over the next
_NAMING_ODDS = 2.5
_TOO_ALIKE = "the residents' walks are too alike here to tell anybody by"


def name_walker(clues: Clues, earlier: Sequence[Clues], limits: Limits) -> tuple[str | None, str]:
    """The resident, or else perhaps why the likest one is not named."""
    name, reason = _by_signature(clues, earlier, limits)
    alone = name and not any(it.matches[name].has_company for it in clues if name in it.matches)
    # With nobody to stand in for a stranger, any steady trait must do so.
    if odds := gait_odds(clues, earlier, steps=not alone):
        paced = any(clue.gait and len(clue.gait.used) > 1 for clue in clues)
        if not name or odds.get(name, 0) < (odds_needed(1) if paced else LEADING_ODDS):
            name = _by_gait(clues, earlier, limits)
        reason = ""
    if not name:
        return None, reason
    if all(name in clue.unfit for clue in clues):
        return None, clues[0].unfit[name]
    if any(clue.corrected for clue in clues):
        return None, "most like a walk that was corrected to a stranger's"
    if any(clue.network not in (None, name) for clue in clues):
        return None, "TFF-IID does not confirm the name"
    return name, ""


def _by_signature(clues: Clues, earlier: Sequence[Clues], limits: Limits) -> tuple[str | None, str]:
    excess = excesses(clues)
    if not excess:
        return None, ""
    name = min(excess, key=excess.__getitem__)
    seen = [
        (clue.matches[name], limit)
        for clue in clues
        if (limit := _limit(clue, name, limits)) is not None
    ]
    if not seen:
        return None, _TOO_ALIKE if excess[name] <= limits.far else ""
    support = carried_over(_margin(walk, name, limits) for walk in earlier)
    if fmean(limit - match.excess.whole for match, limit in seen) + support < 0 or any(
        match.excess.pattern > limit + SLACK for match, limit in seen
    ):
        return None, ""
    if any(
        match.excess.worst_part > min(limit + SLACK, match.excess.best_part + _DISAGREE)
        for match, limit in seen
    ):
        return None, TWO_WALKERS
    if any(other - excess[name] < _LEAD - support for who, other in excess.items() if who != name):
        return None, "like more than one resident"
    return name, ""


def _limit(clue: Clue, name: str, limits: Limits) -> float | None:
    """Both the resident's own walks and the other residents' bound it. None if it is useless."""
    match = clue.matches.get(name)
    if not match or limits.share * match.stand_in < _USELESS:
        return None
    length = min(clue.seconds / _LONG_S, 1)
    limit = limits.near * length
    if match.has_company:
        # If any two residents are alike here, a stranger may be as like a third.
        gap = min(other.stand_in for other in clue.matches.values())
        limit = max(limit, limits.share * gap * math.sqrt(length))
    return min(limit, limits.widest, limits.share * match.stand_in)


def _margin(clues: Clues, name: str, limits: Limits) -> float | None:
    """How far within the limit a walk is."""
    margins = [
        limit - clue.matches[name].excess.whole
        for clue in clues
        if (limit := _limit(clue, name, limits)) is not None
    ]
    return fmean(margins) if margins else None


def _by_gait(clues: Clues, earlier: Sequence[Clues], limits: Limits) -> str | None:
    odds = gait_odds(clues, earlier, steps=True)
    if not odds:
        return None
    name = max(odds, key=odds.__getitem__)
    matches = [clue.matches[name] for clue in clues if name in clue.matches]
    likely = odds[name] >= odds_needed(len(odds))
    leads = all(odds[name] - other >= LEADING_ODDS for who, other in odds.items() if who != name)
    fits_alone = gait_odds(clues, (), steps=True)[name] > 0
    objected = any(match.same_room and match.excess.whole > limits.far for match in matches)
    return name if likely and leads and fits_alone and not objected else None


def odds_needed(residents: int) -> float:
    """Each resident is another chance for a stranger to walk like one of them."""
    return math.log(_NAMING_ODDS * (residents + 1))
