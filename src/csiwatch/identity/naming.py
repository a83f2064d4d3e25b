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
    Limits,
    Views,
    excesses,
    gait_odds,
    lent,
)

_LONG_S = 10.0  # noise hides a stranger in a shorter walk, so its limit shrinks
_DISAGREE = 0.6  # between the parts of one walk
_USELESS = 0.1  # a limit that the stand-ins push below this would name by chance
_LEAD = 0.1  # of the nearest resident over the next
_NAMING_ODDS = 2.5
_TOO_ALIKE = "the residents' walks are too alike here to tell anybody by"


def name_walker(views: Views, earlier: Sequence[Views], limits: Limits) -> tuple[str | None, str]:
    """The resident, or else perhaps why the likest one is not named."""
    name, reason = _by_signature(views, earlier, limits)
    alone = name and not any(v.matches[name].has_company for v in views if name in v.matches)
    # With nobody to stand in for a stranger, any steady trait must do so.
    if odds := gait_odds(views, earlier, steps=not alone):
        paced = any(view.gait and len(view.gait.used) > 1 for view in views)
        if not name or odds.get(name, 0) < (odds_needed(1) if paced else LEADING_ODDS):
            name = _by_gait(views, earlier, limits)
        reason = ""
    if not name:
        return None, reason
    if all(name in view.unfit for view in views):
        return None, views[0].unfit[name]
    if any(view.corrected for view in views):
        return None, "most like a walk that was corrected to a stranger's"
    if any(view.network not in (None, name) for view in views):
        return None, "TFF-IID does not confirm the name"
    return name, ""


def _by_signature(views: Views, earlier: Sequence[Views], limits: Limits) -> tuple[str | None, str]:
    excess = excesses(views)
    if not excess:
        return None, ""
    name = min(excess, key=excess.__getitem__)
    seen = [
        (view.matches[name], limit)
        for view in views
        if (limit := _limit(view, name, limits)) is not None
    ]
    if not seen:
        return None, _TOO_ALIKE if excess[name] <= limits.far else ""
    support = lent(_margin(walk, name, limits) for walk in earlier)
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


def _limit(view: Clue, name: str, limits: Limits) -> float | None:
    """Both the resident's own walks and the other residents' bound it. None if it is useless."""
    match = view.matches.get(name)
    if not match or limits.share * match.stand_in < _USELESS:
        return None
    length = min(view.seconds / _LONG_S, 1)
    limit = limits.near * length
    if match.has_company:
        # If any two residents are alike here, a stranger may be as like a third.
        gap = min(other.stand_in for other in view.matches.values())
        limit = max(limit, limits.share * gap * math.sqrt(length))
    return min(limit, limits.widest, limits.share * match.stand_in)


def _margin(views: Views, name: str, limits: Limits) -> float | None:
    """How far within the limit a walk is."""
    margins = [
        limit - view.matches[name].excess.whole
        for view in views
        if (limit := _limit(view, name, limits)) is not None
    ]
    return fmean(margins) if margins else None


def _by_gait(views: Views, earlier: Sequence[Views], limits: Limits) -> str | None:
    odds = gait_odds(views, earlier, steps=True)
    if not odds:
        return None
    name = max(odds, key=odds.__getitem__)
    matches = [view.matches[name] for view in views if name in view.matches]
    likely = odds[name] >= odds_needed(len(odds))
    leads = all(odds[name] - other >= LEADING_ODDS for who, other in odds.items() if who != name)
    fits_alone = gait_odds(views, (), steps=True)[name] > 0
    objected = any(match.same_room and match.excess.whole > limits.far for match in matches)
    return name if likely and leads and fits_alone and not objected else None


def odds_needed(residents: int) -> float:
    """Each resident is another chance for a stranger to walk like one of them."""
    return math.log(_NAMING_ODDS * (residents + 1))
