"""Two limits: a name and an accusation each need evidence, and all between is undecided."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from csiwatch.identity.clue import Clue
from csiwatch.identity.gait_model import SURE_OF_LENGTH
from csiwatch.identity.verdict import THRESHOLD

Views = Sequence[Clue]
"""Of one walk, by each link that saw it."""

_FEW_WALKS = 0.75  # over their number: so much more it takes to accuse
_USELESS = 0.1  # a limit that the stand-ins push below this would name by chance
_SLACK = 0.25  # for one part of a walk, and for its pattern alone
_LEAD = 0.1  # of the nearest resident over the next
_LENT = 0.2  # the most that earlier walks weigh, so that nobody slips in behind a resident
_NAMING_ODDS = 2.5
_LEADING_ODDS = math.log(2)  # over the next resident; also all that a duration alone can give
_ACCUSING_ODDS, _STAY_ACCUSING_ODDS = math.log(1 / 4), math.log(1 / 2)
_DOUBT = "neither near enough to a resident nor far enough from all"
_TWO_WALKERS = "its parts disagree: there may be two walkers"
_SHORT = "only a part of a walk"


@dataclass(frozen=True)
class Limits:
    """On a walk's excess. `python -m benchmarks.identity limits` shows how they were chosen."""

    near: float = 0.38
    """Up to here a walk is named, if no other resident shows that more is safe."""
    widest: float = 0.7
    share: float = 0.7
    """Of the way to the likest other resident, who stands in for a stranger."""
    far: float = 0.7
    """Beyond this from everybody, it is a stranger's."""


class Decision(NamedTuple):
    verdict: Literal["resident", "stranger", "undecided"]
    person: str | None
    score: float
    reason: str


def decide(views: Views, earlier: Sequence[Views], limits: Limits) -> Decision:
    """On one walk, with the `earlier` ones of the same stay."""
    name, why_unnamed = _name(views, earlier, limits)
    why_unaccused = _why_unaccused(views, earlier, limits)
    score = THRESHOLD ** math.exp(min(-2 * likeness(views, limits), 20))
    if name and why_unaccused:
        return Decision("resident", name, max(score, THRESHOLD), "")
    if not (name or why_unaccused):
        return Decision("stranger", None, min(score, THRESHOLD / 2), "unlike every resident")
    return Decision("undecided", None, 0.0, why_unnamed or why_unaccused or "the evidence is mixed")


def likeness(views: Views, limits: Limits) -> float:
    """Ranks walks from least to most like a resident's. It is about 0 at the limit for a name."""
    if odds := gait_odds(views, (), steps=True):
        return (max(odds.values()) - _odds_needed(len(odds))) / 4
    return limits.near - min(excesses(views).values(), default=math.inf)


def excesses(views: Views) -> dict[str, float]:
    """Each resident's, as the mean over the links that know them in this state of the room."""
    return _means({name: match.excess.whole for name, match in v.matches.items()} for v in views)


def gait_odds(
    views: Views, earlier: Sequence[Views], *, steps: bool = False, lenient: bool = False
) -> dict[str, float]:
    """Log odds for each resident. Links see the same steps, so theirs are averaged, not added."""
    whole = [clue for walk in earlier for clue in walk if not clue.incomplete]
    return _means(
        view.gait.log_odds(
            np.array([view.traits, *(clue.traits for clue in whole if clue.gait is view.gait)]),
            lenient=lenient,
        )
        for view in views
        if view.gait and (view.gait.sees_steps or not steps)
    )


def _name(views: Views, earlier: Sequence[Views], limits: Limits) -> tuple[str | None, str]:
    """The resident, or else perhaps why the likest one is not named."""
    name, reason = _by_signature(views, earlier, limits)
    alone = name and not any(v.matches[name].has_company for v in views if name in v.matches)
    # With nobody to stand in for a stranger, any steady trait must do so.
    if odds := gait_odds(views, earlier, steps=not alone):
        paced = any(view.gait and len(view.gait.used) > 1 for view in views)
        if not name or odds.get(name, 0) < (_odds_needed(1) if paced else _LEADING_ODDS):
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
        return None, "" if excess[
            name
        ] > limits.far else "the residents' walks are too alike here to tell anybody by"
    lent = _lent(_margin(walk, name, limits) for walk in earlier)
    if fmean(limit - match.excess.whole for match, limit in seen) + lent < 0 or any(
        match.excess.pattern > limit + _SLACK for match, limit in seen
    ):
        return None, ""
    if any(match.excess.worst_part > limit + _SLACK for match, limit in seen):
        return None, _TWO_WALKERS
    if any(other - excess[name] < _LEAD - lent for who, other in excess.items() if who != name):
        return None, "like more than one resident"
    return name, ""


def _limit(view: Clue, name: str, limits: Limits) -> float | None:
    """Both the resident's own walks and the other residents' bound it. None if it is useless."""
    match, limit = view.matches.get(name), limits.near
    if not match or limits.share * match.stand_in < _USELESS:
        return None
    if match.has_company:
        # If any two residents are alike here, a stranger may be as like a third.
        gap = min(other.stand_in for other in view.matches.values())
        limit = min(max(limits.share * gap, limits.near), limits.widest)
    limit = min(limit, limits.share * match.stand_in)
    return limit * math.exp(-2 * match.excess.noise)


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
    likely = odds[name] >= _odds_needed(len(odds))
    leads = all(odds[name] - other >= _LEADING_ODDS for who, other in odds.items() if who != name)
    fits_alone = gait_odds(views, (), steps=True)[name] > 0
    objected = any(match.same_room and match.excess.whole > limits.far for match in matches)
    return name if likely and leads and fits_alone and not objected else None


def _odds_needed(residents: int) -> float:
    """Each resident is another chance for a stranger to walk like one of them."""
    return math.log(_NAMING_ODDS * (residents + 1))


def _why_unaccused(views: Views, earlier: Sequence[Views], limits: Limits) -> str | None:
    is_near = min(excesses(views).values(), default=math.inf) < limits.far
    whole = [view for view in views if not view.incomplete]
    if not whole:
        return _DOUBT if is_near else views[0].incomplete
    odds = max(gait_odds(whole, earlier, steps=True, lenient=True).values(), default=None)
    if (odds or 0) > 0 or any(view.network for view in views):
        return _DOUBT
    if odds is not None and _gait_accuses(whole, earlier, odds):
        return None
    beyond = _beyond(whole, limits)
    if beyond is None:
        return _DOUBT if is_near or odds is not None else whole[0].unfamiliar or _SHORT
    if beyond + _lent(_beyond(walk, limits) for walk in earlier) < 0:
        return _DOUBT
    parts = (match.excess.best_part for view in whole for match in view.matches.values())
    return _TWO_WALKERS if min(parts) < limits.near else None


def _gait_accuses(views: Views, earlier: Sequence[Views], odds: float) -> bool:
    if 1 + sum(any(not view.incomplete for view in walk) for walk in earlier) < SURE_OF_LENGTH:
        return odds <= _ACCUSING_ODDS and not any(view.short for view in views)
    # A resident who follows a stranger is not accused for their company.
    return (
        odds <= _STAY_ACCUSING_ODDS
        and max(gait_odds(views, (), steps=True).values()) < _LEADING_ODDS
    )


def _beyond(views: Views, limits: Limits) -> float | None:
    """How far a walk is past the limit of the nearest resident, if signatures may accuse."""
    margins = _means(
        {
            name: min(match.excess.whole, match.excess.pattern + _SLACK)
            - limits.far
            - _FEW_WALKS / match.walks
            for name, match in view.matches.items()
        }
        for view in views
        if not (view.incomplete or view.short or view.unfamiliar)
    )
    return min(margins.values(), default=None)


def _lent(margins: Iterable[float | None]) -> float:
    """What the margins of earlier walks add to that of the latest, or take from it."""
    return min(max(sum(filter(None, margins)), -_LENT), _LENT)


def _means(tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for table in tables:
        for name, value in table.items():
            values.setdefault(name, []).append(value)
    return {name: fmean(own) for name, own in values.items()}
