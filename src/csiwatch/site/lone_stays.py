"""Which of the walks that were made while one resident was alone at home are theirs.

No phone tells of a guest, so who is at home is never enough, and neither is a verdict:

- Where the site knows the resident, a stay is learnt only if it fits what it knows.
- At first, and after the room has changed, it has nothing to compare with. Once that is so on most
  of their days alone, a stay is learnt if it fits those of the other days: the resident is there
  on each of them, and a guest seldom is. To add to a resident who is learnt already, it must also
  come just as they arrive or leave, which a cleaner's or a house-sitter's does not.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from csiwatch.identity.features import Features
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.room_state import same_link
from csiwatch.identity.roster import FEWEST_WALKS
from csiwatch.identity.weighing import gait_odds

STAY_PAUSE_S = 120.0
"""Walks in one room with less between them are taken for one person's."""
MISSED_DAYS = 3
MOST_A_DAY = 16
"""So that no single day, and no single day's guest, outweighs the others."""
_LONGEST_STAY = 8


@dataclass(frozen=True)
class LoneWalk:
    id: int
    unix: float
    day: str
    views: Sequence[Features] = ()
    at_door: bool = False
    """The resident had just come home, or was about to leave."""


LoneStay = Sequence[LoneWalk]


@dataclass(frozen=True)
class WalkChoice:
    """Ids of walks. Those that are neither learnt nor refused wait for more days."""

    learnt: set[int]
    refused: set[int]
    known: set[int]
    """Made while the site had something to compare the resident with."""


def stays_of(walks: Sequence[LoneWalk], now: float) -> list[LoneStay]:
    """The stays that are over, among one room's walks in order of time."""
    stays: list[list[LoneWalk]] = []
    for walk in walks:
        if stays and _goes_on(stays[-1], walk.unix):
            stays[-1].append(walk)
        else:
            stays.append([walk])
    return [*stays[:-1]] if stays and _goes_on(stays[-1], now) else [*stays]


def choose_walks(
    recogniser: Recogniser, name: str, stays: Sequence[LoneStay], known_on: Mapping[str, int]
) -> WalkChoice:
    """`known_on` has each day on which the site knew `name`, with the walks that it has taught."""
    known: list[LoneStay] = []
    fitting: list[LoneStay] = []
    waiting: list[LoneStay] = []
    for stay in filter(None, (_whole_walks(recogniser, stay) for stay in stays)):
        links = [it for it in _by_link(stay) if recogniser.weigh_features(it[-1]).knows(name)]
        (known if links else waiting).append(stay)
        is_plausible = links and not any(recogniser.doubt(views, name) for views in links)
        if is_plausible and _fits(recogniser, stay, name):
            fitting.append(stay)
    known_days = {*known_on, *_days(known)}
    waiting = [stay for stay in waiting if stay[0].day not in known_days]
    likely = [
        stay
        for stay in waiting
        if any(walk.at_door for walk in stay) or not _is_learnt(recogniser, stay, name)
    ]
    missed = _days(likely)
    if len(missed) >= MISSED_DAYS and len(missed) > sum(day > min(missed) for day in known_days):
        alike = list(_fitting_other_days(recogniser, likely, name))
        if len(_days(alike)) >= MISSED_DAYS and 2 * len(alike) > len(likely):
            fitting, waiting = [*fitting, *alike], []
    learnt = set(_within_quota(fitting, Counter(known_on)))
    return WalkChoice(learnt, _ids(stays) - _ids(waiting) - learnt, _ids(known))


def _goes_on(stay: LoneStay, unix: float) -> bool:
    return len(stay) < _LONGEST_STAY and unix - stay[-1].unix < STAY_PAUSE_S


def _whole_walks(recogniser: Recogniser, stay: LoneStay) -> LoneStay:
    kept = (
        replace(walk, views=[v for v in walk.views if recogniser.weigh_features(v).is_walk])
        for walk in stay
    )
    return [walk for walk in kept if walk.views]


def _is_learnt(recogniser: Recogniser, stay: LoneStay, name: str) -> bool:
    """On a link that saw the stay, in whatever state of the room."""
    own = [walk for walk, _ in recogniser.roster.with_visits().get(name, ())]
    return any(sum(same_link(view, walk) for walk in own) >= FEWEST_WALKS for view in stay[0].views)


def _fits(recogniser: Recogniser, stay: LoneStay, name: str) -> bool:
    """It gets their name, or its gait is likelier to be theirs than anybody's."""
    for views in _by_link(stay):
        *earlier, last = map(recogniser.weigh_features, views)
        odds = gait_odds(last.clues, [walk.clues for walk in earlier], steps=True)
        if odds.get(name, 0) > 0 or last.after(earlier).person == name:
            return True
    return False


def _fitting_other_days(
    recogniser: Recogniser, stays: Sequence[LoneStay], name: str
) -> Iterator[LoneStay]:
    learnt = recogniser.roster
    for day, own in groupby(stays, lambda stay: stay[0].day):
        others = [walk for stay in stays if stay[0].day != day for walk in stay]
        views, days = zip(*((it, walk.day) for walk in others for it in walk.views), strict=True)
        supposed = replace(
            learnt,
            walks=[*learnt.walks, *views],
            people=[*learnt.people, *[name] * len(views)],
            visits=[*learnt.visits, *days],
        )
        witness = Recogniser.fit(supposed)
        whole = (_whole_walks(witness, stay) for stay in own)
        yield from (stay for stay in whole if _fits(witness, stay, name))


def _within_quota(stays: Sequence[LoneStay], counts: Counter[str]) -> Iterator[int]:
    for walk in (walk for stay in stays for walk in stay):
        counts[walk.day] += 1
        if counts[walk.day] <= MOST_A_DAY:
            yield walk.id


def _by_link(stay: LoneStay) -> list[list[Features]]:
    views = sorted((view for walk in stay for view in walk.views), key=lambda view: view.link)
    return [list(own) for _, own in groupby(views, lambda view: view.link)]


def _days(stays: Sequence[LoneStay]) -> set[str]:
    return {stay[0].day for stay in stays}


def _ids(stays: Sequence[LoneStay]) -> set[int]:
    return {walk.id for stay in stays for walk in stay}
