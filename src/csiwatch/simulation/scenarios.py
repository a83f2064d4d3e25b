"""Ready-made scenes: a trial as in the density paper, and a home where people come and go."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.simulation import body
from csiwatch.simulation.actions import IN_PLACE, act
from csiwatch.simulation.body import Person
from csiwatch.simulation.channel import Mover
from csiwatch.simulation.clutter import roaming_robot, running_fan
from csiwatch.simulation.radio import draw_radio
from csiwatch.simulation.room import Room, draw_room
from csiwatch.simulation.scene import Movement, Scene
from csiwatch.simulation.walking import walk

ACTIONS = ("walking", *IN_PLACE)
MAX_DURATION_S = 7 * 24 * 3600.0
MAX_PACKETS = 100_000_000
_STILL_S = (3.0, 5.0)
_PEOPLE, _DAYS, _HABITS, _WALKS, _TIMELINES = range(1, 6)  # independent random streams of a home


def random_stream(*seeds: int) -> np.random.Generator:
    if min(seeds) < 0:
        raise InputError("seeds and the numbers of people, days and walks must not be negative")
    return np.random.default_rng(seeds)


def check_duration(duration: float, rate: float) -> None:
    if not 0 < duration <= MAX_DURATION_S:
        raise InputError(f"the duration must be above 0 and at most {MAX_DURATION_S:.0f} s")
    if duration * rate > MAX_PACKETS:
        raise InputError(f"a simulated capture has at most {MAX_PACKETS:,} packets")


def perform(
    room: Room, person: Person, action: str, start: float, rng: np.random.Generator
) -> tuple[Callable[[Floats], Floats], Interval]:
    """An action within 2.5 m of the link, or a walk of at least 3 m that starts there."""
    if action not in ACTIONS:
        raise InputError(f"unknown action {action!r}: choose one of {', '.join(ACTIONS)}")
    if action in IN_PLACE:
        return act(person, action, room.spot(rng, within=2.5), start, rng)
    while True:
        route = np.array([room.spot(rng, within=2.5), room.spot(rng), room.spot(rng)])
        legs = np.diff(route, axis=0)
        gentle_turn = legs[0] @ legs[1] > 0.5
        if gentle_turn and np.linalg.norm(route[2] - route[0]) >= 3:
            return walk(person, route, start, rng)


def trial(
    seed: int = 0,
    *,
    action: str | None = None,
    radio: str = "intel",
    rate: float = 100.0,
    distance: float | None = None,
    wall: bool = False,
    fan: bool = False,
    robot: bool = False,
    faults: bool = True,
) -> Scene:
    """Somebody stands for 3 to 5 s, does one thing, and stays still for another 3 to 5 s.

    Each seed has its own room, radio and person. Consecutive seeds go through `ACTIONS`, unless
    `action` names one.

    Example:
        >>> scene = trial(7, radio="esp32")
        >>> recording, (moved,) = scene.record(), scene.truth
    """
    # Separate streams, so that an option changes nothing but what it names.
    place, hardware, doing, other = random_stream(seed).spawn(4)
    room = draw_room(place, distance=distance, wall=wall)
    action = action or ACTIONS[seed % len(ACTIONS)]
    person = body.draw_person(doing)
    before, after = doing.uniform(*_STILL_S, 2)
    locate, moved = perform(room, person, action, float(before), doing)
    duration = moved.end + float(after)
    return Scene(
        room=room,
        radio=draw_radio(hardware, radio, rate=rate, faults=faults),
        movers=[body.embody(person, locate, doing), *clutter(room, duration, other, fan, robot)],
        movements=[Movement(moved, action)],
        duration=duration,
        noise_seed=int(hardware.integers(2**63)),
    )


class Home:
    """A hall with a door at each end, which numbered people walk through in either direction.

    Any number names a person or a day. On each day the furniture stands elsewhere and everybody
    walks a little differently; so does each walk, and no two follow quite the same line. Another
    `hall` is another room and radio, with the same people.

    Example:
        >>> home = Home(3)
        >>> enrolment = [home.walk(1, day=0, take=n).record() for n in range(10)]
        >>> evening = home.timeline(120, people=[1, 2], day=1)
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        radio: str = "intel",
        rate: float = 100.0,
        distance: float | None = None,
        wall: bool = False,
        faults: bool = True,
        hall: int = 0,
    ) -> None:
        self._seed = seed
        place, hardware = random_stream(seed).spawn(2 * hall + 2)[-2:]
        self._room = draw_room(place, distance=distance, wall=wall, length=place.uniform(6.5, 8))
        self.radio = draw_radio(hardware, radio, rate=rate, faults=faults)
        length, width, _ = self._room.size
        doors_y = place.uniform(self._room.receiver[1] + 0.8, min(width - 0.4, 3.5), 3)
        self._route = np.column_stack([(0, length / 2, length), doors_y])

    def person(self, number: int) -> Person:
        """Somebody's usual build and gait."""
        return body.draw_person(random_stream(self._seed, _PEOPLE, number))

    def walk(self, person: int, *, day: int = 0, take: int = 0, still_s: float = 2.0) -> Scene:
        """One walk, with `still_s` seconds of the empty hall before and after it."""
        rng = random_stream(self._seed, _WALKS, person, day, take)
        mover, movement = self.passage(person, day, still_s, rng)
        duration = movement.interval.end + still_s
        noise_seed = int(rng.integers(2**63))
        return Scene(self.room_on(day), self.radio, [mover], [movement], duration, noise_seed)

    def timeline(
        self,
        duration: float,
        *,
        people: Sequence[int] = (0, 1, 2),
        day: int = 0,
        pause_s: tuple[float, float] = (5.0, 20.0),
        fan: bool = False,
        robot: bool = False,
    ) -> Scene:
        """`people` pass in turn, with random pauses between them. With nobody, it stays empty."""
        check_duration(duration, self.radio.rate)
        if not 0 <= pause_s[0] <= pause_s[1] <= MAX_DURATION_S:
            raise InputError("the pauses need a shortest and a longest time, from 0 s up")
        rng, other = random_stream(self._seed, _TIMELINES, day, *people).spawn(2)
        room, noise_seed = self.room_on(day), int(rng.integers(2**63))
        movers = clutter(room, duration, other, fan, robot)
        movements: list[Movement] = []
        while people:
            start = movements[-1].interval.end + rng.uniform(*pause_s) if movements else pause_s[0]
            mover, movement = self.passage(people[len(movements) % len(people)], day, start, rng)
            if movement.interval.end + 1 > duration:
                break
            movers.append(mover)
            movements.append(movement)
        return Scene(room, self.radio, movers, movements, duration, noise_seed)

    def room_on(self, day: int) -> Room:
        """The hall with the furniture where it stands on that day."""
        return self._room.rearranged(random_stream(self._seed, _DAYS, day))

    def passage(
        self, number: int, day: int, start: float, rng: np.random.Generator
    ) -> tuple[Mover, Movement]:
        """Somebody crosses the hall from `start` on, as they walk on that day."""
        today = random_stream(self._seed, _HABITS, number, day)
        person = self.person(number).varied(today, body.BETWEEN_DAYS)
        person = person.varied(rng, body.BETWEEN_WALKS)
        route = self._route + rng.normal(0, [(0, 0.12), (0.5, 0.35), (0, 0.12)])
        locate, moved = walk(person, route[:: rng.choice((1, -1))], start, rng, passing=True)
        return body.embody(person, locate, rng, present=moved), Movement(moved, "walking", number)


def clutter(
    room: Room, duration: float, rng: np.random.Generator, fan: bool, robot: bool
) -> list[Mover]:
    movers = [running_fan(room, rng)] if fan else []
    return [*movers, roaming_robot(room, duration, rng)] if robot else movers
