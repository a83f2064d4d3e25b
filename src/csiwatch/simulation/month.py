"""A month in a home: who is in, and the short scenes that the link in one hall sees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from csiwatch.intervals import Interval
from csiwatch.simulation import body
from csiwatch.simulation.room import Room
from csiwatch.simulation.scenarios import Home, perform, random_stream
from csiwatch.simulation.scene import Movement, Scene

Role = Literal["resident", "guest", "intruder"]
Doing = Literal["walking", "sitting-down", "two-at-once"]

DAY_S = 86_400.0
_HOUR_S = 3600.0
_AWAKE = Interval(6 * _HOUR_S, 23.5 * _HOUR_S)
# The chance of each outing on a day, and the hours between which it starts and ends.
_OUTINGS = ((0.85, (7, 10), (14, 18.5)), (0.3, (19, 20), (21, 23)))
_PHONE_LAG_S = 180.0  # a phone that has left counts as at home for this long
_STAY_S = 600.0
_STAYS_AN_HOUR = 0.12  # of each resident at home, besides those on arriving and leaving
_EPISODES_A_STAY = (2, 8)
_PAUSE_S = (20.0, 70.0)
_EPISODE_S = 15.0
_STILL_S = 3.0
_SITTING_DOWN, _TWO_AT_ONCE = 0.12, 0.12  # shares of episodes; the second needs company
_GUEST, _FRIEND, _INTRUSION = 0.25, 0.25, 0.7  # chances a day; intrusions are many, to count them
_REARRANGEMENT = 1 / 30
_WITHIN_A_DAY = 0.5  # of the change between days
_SCHEDULE, _FURNITURE, _DAYS, _STAYS, _SCENES = range(11, 16)  # random streams, after a Home's


@dataclass(frozen=True)
class Roll:
    """From `time` on, these residents' phones are at home. No phone tells of other people."""

    time: float
    residents: frozenset[int]


@dataclass(frozen=True)
class PlannedStay:
    """Some minutes in which one person keeps using the hall."""

    start: float
    person: int
    role: Role


@dataclass(frozen=True)
class Episode:
    """One movement, `time` seconds into the month, with some stillness before and after it."""

    time: float
    stay: PlannedStay
    doing: Doing
    scene: Scene


class Month:
    """Residents come and go, guests call, intruders break in, and the furniture shifts.

    Residents are numbered from 0. The next number is a friend who often calls while resident 0
    is alone; every other guest and intruder comes once. `home` gives the hall, its radio and
    the people, so one `seed` with several halls is one household in several rooms.

    A day is a list of `Roll` (whose phones are at home) and about 50 `Episode`, each with a short
    `Scene`. Residents use the hall in stays of 2 to 8 movements, of which one in eight is sitting
    down. A guest comes on one day in four, and an intruder on most days, so that there are enough
    to count. The furniture is rearranged once in 30 days, and shifts a little for each stay.

    Example:
        >>> day = Month(Home(3), seed=3).day(0)
        >>> first = next(it for it in day if isinstance(it, Episode))
        >>> first.stay.role, first.scene.record().csi.shape[1:]
        ('resident', (30, 3, 1))
    """

    def __init__(self, home: Home, *, seed: int = 0, residents: int = 3) -> None:
        self._home, self._seed, self._residents = home, seed, residents

    def day(self, day: int) -> list[Roll | Episode]:
        """What happens on a day, in order. No packet is computed until a scene is recorded."""
        rng, midnight = random_stream(self._seed, _SCHEDULE, day), day * DAY_S
        outings = [_outings(rng, midnight) for _ in range(self._residents)]
        awake = Interval(midnight + _AWAKE.start, midnight + _AWAKE.end)
        stays = [
            PlannedStay(start, person, "resident")
            for person, own in enumerate(outings)
            for start in _stay_starts(rng, own, awake)
        ]
        stays += self._callers(rng, day, outings, awake)
        episodes: list[Episode] = []
        planned = (episode for stay in stays for episode in self._episodes(stay, outings))
        for episode in sorted(planned, key=lambda episode: episode.time):
            if not episodes or episode.time - episodes[-1].time > _EPISODE_S:
                episodes.append(episode)
        noticed = [[Interval(o.start + _PHONE_LAG_S, o.end) for o in own] for own in outings]
        rolls = [Roll(time, _at_home(noticed, time)) for time in [midnight, *_changes(noticed)]]
        happenings: list[Roll | Episode] = [*rolls, *episodes]
        return sorted(happenings, key=lambda happening: happening.time)

    def rearrangements(self, day: int) -> int:
        """How often the furniture has been rearranged by that day."""
        return int((random_stream(self._seed, _FURNITURE).random(day) < _REARRANGEMENT).sum())

    def room_on(self, day: int) -> Room:
        """Days scatter around the latest arrangement, as on a real link: they do not add up."""
        arranged = self._home.room_on(self.rearrangements(day))
        return arranged.disturbed(random_stream(self._seed, _DAYS, day))

    def _callers(
        self, rng: np.random.Generator, day: int, outings: list[list[Interval]], awake: Interval
    ) -> Iterator[PlannedStay]:
        edges = [awake.start, *_changes(outings), awake.end]
        spells = [(Interval(*pair), _at_home(outings, pair[0])) for pair in pairwise(edges)]
        friend = self._residents
        callers: list[tuple[float, int, Role, list[Interval]]] = [
            (_FRIEND, friend, "guest", [spell for spell, who in spells if who == {0}]),
            (_GUEST, friend + 2 * day + 1, "guest", [spell for spell, who in spells if who]),
            (_INTRUSION, friend + 2 * day + 2, "intruder", [s for s, who in spells if not who]),
        ]
        for chance, person, role, possible in callers:
            long_enough = [spell for spell in possible if spell.duration > 3 * _STAY_S]
            if long_enough and rng.random() < chance:
                spell = long_enough[rng.integers(len(long_enough))]
                count = 2 if role == "guest" else 1  # a guest is seen arriving and leaving
                for start in rng.uniform(spell.start + _STAY_S, spell.end - _STAY_S, count):
                    yield PlannedStay(float(start), person, role)

    def _episodes(self, stay: PlannedStay, outings: list[list[Interval]]) -> Iterator[Episode]:
        day, moment = divmod(round(stay.start * 1000), round(DAY_S * 1000))
        rng = random_stream(self._seed, _STAYS, day, moment, stay.person)
        room = self.room_on(day).disturbed(rng, _WITHIN_A_DAY)
        count = rng.integers(*_EPISODES_A_STAY, endpoint=True)
        for number, time in enumerate(stay.start + rng.uniform(*_PAUSE_S, count).cumsum()):
            others = sorted(_at_home(outings, time) - {stay.person})
            chance, doing = rng.random(), random_stream(self._seed, _SCENES, day, moment, number)
            if chance < _SITTING_DOWN:
                scene = self._sitting_down(room, stay.person, doing)
                yield Episode(float(time), stay, "sitting-down", scene)
            elif others and chance > 1 - _TWO_AT_ONCE:
                scene = self._crossing(room, [stay.person, int(rng.choice(others))], day, doing)
                yield Episode(float(time), stay, "two-at-once", scene)
            else:
                scene = self._crossing(room, [stay.person], day, doing)
                yield Episode(float(time), stay, "walking", scene)

    def _crossing(self, room: Room, people: list[int], day: int, rng: np.random.Generator) -> Scene:
        starts = [_STILL_S, _STILL_S + rng.uniform(0.5, 4)]
        passages = [self._home.passage(n, day, starts[i], rng) for i, n in enumerate(people)]
        movers, movements = zip(*passages, strict=True)
        duration = max(movement.interval.end for movement in movements) + _STILL_S
        return Scene(room, self._home.radio, movers, movements, duration, int(rng.integers(2**63)))

    def _sitting_down(self, room: Room, number: int, rng: np.random.Generator) -> Scene:
        person = self._home.person(number)
        locate, moved = perform(room, person, "sitting-down", _STILL_S, rng)
        movers, movement = (
            [body.embody(person, locate, rng)],
            Movement(moved, "sitting-down", number),
        )
        noise_seed = int(rng.integers(2**63))
        return Scene(room, self._home.radio, movers, [movement], moved.end + _STILL_S, noise_seed)


def _outings(rng: np.random.Generator, midnight: float) -> list[Interval]:
    return [
        Interval(*(midnight + _HOUR_S * rng.uniform(*hours) for hours in (leaving, returning)))
        for chance, leaving, returning in _OUTINGS
        if rng.random() < chance
    ]


def _stay_starts(rng: np.random.Generator, outings: list[Interval], awake: Interval) -> list[float]:
    count = rng.poisson(_STAYS_AN_HOUR * awake.duration / _HOUR_S)
    idle = [
        start
        for start in rng.uniform(awake.start, awake.end - _STAY_S, count).tolist()
        if not any(o.start - 2 * _STAY_S < start < o.end + _STAY_S for o in outings)
    ]
    return [*idle, *(o.start - _STAY_S for o in outings), *(o.end for o in outings)]


def _changes(outings: list[list[Interval]]) -> list[float]:
    return sorted(time for own in outings for outing in own for time in (outing.start, outing.end))


def _at_home(outings: list[list[Interval]], time: float) -> frozenset[int]:
    return frozenset(
        person
        for person, own in enumerate(outings)
        if not any(outing.start <= time < outing.end for outing in own)
    )
