"""Somebody who sits or sleeps: they come in, settle, breathe, stir now and then, and leave."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.simulation import body
from csiwatch.simulation.actions import SEATED, through_poses
from csiwatch.simulation.body import HANDS, TRUNK, Person
from csiwatch.simulation.breath import USUAL_DEPTH_MM, draw_breath
from csiwatch.simulation.radio import draw_radio
from csiwatch.simulation.room import Room, draw_room
from csiwatch.simulation.scenarios import check_duration, clutter, random_stream
from csiwatch.simulation.scene import Movement, Scene, TimeInRoom
from csiwatch.simulation.walking import walk

_SETTLING_S = 2.5
_BED_HEIGHT_M = 0.6
_SHORTEST_WAY_M = 2.5


class _Habit(NamedTuple):
    stirring: str
    mean_pause_s: float
    stirring_s: tuple[float, float]
    trunk_m: float
    """The deviation of the trunk's place from one stir to the next; the next is the hands'."""
    hands_m: float


POSTURES = {
    "sitting": _Habit("fidgeting", 90.0, (0.8, 2.0), 0.01, 0.08),
    "sleeping": _Habit("turning over", 1500.0, (3.0, 6.0), 0.1, 0.12),
}


def rest(
    seed: int = 0,
    *,
    posture: str = "sitting",
    duration: float = 180.0,
    arrives: float | None = None,
    leaves: float | None = None,
    breaths_per_min: float | None = None,
    depth_mm: float = USUAL_DEPTH_MM,
    radio: str = "intel",
    rate: float = 100.0,
    distance: float | None = None,
    wall: bool = False,
    fan: bool = False,
    robot: bool = False,
    faults: bool = True,
) -> Scene:
    """A room in which somebody is `sitting` or `sleeping`, within 2.5 m of the link.

    They walk in at second `arrives` and get up at `leaves`; without these they are there from the
    start and to the end. `depth_mm` is how far a usual breath moves the belly.

    Example:
        >>> evening = rest(3, duration=300, arrives=60, leaves=200)
        >>> recording, (stay,) = evening.record(), evening.stays
    """
    if posture not in POSTURES:
        raise InputError(f"unknown posture {posture!r}: choose {' or '.join(POSTURES)}")
    place, hardware, doing, lungs, other = random_stream(seed).spawn(5)
    room = draw_room(place, distance=distance, wall=wall)
    drawn_radio = draw_radio(hardware, radio, rate=rate, faults=faults)
    check_duration(duration, rate)
    person = body.draw_person(doing)
    locate, outward, movements = _visit(room, person, posture, duration, arrives, leaves, doing)
    breath = draw_breath(duration, lungs, per_min=breaths_per_min, depth_mm=depth_mm)
    present = Interval(
        -1.0 if arrives is None else arrives,
        duration + 1 if leaves is None else movements[-1].interval.end,
    )
    resting = body.embody(
        person,
        lambda times: locate(times) + breath.shift(times, outward),
        lungs,
        breathing=False,
        present=present,
    )
    movers = [resting, *clutter(room, duration, other, fan, robot)]
    stay = TimeInRoom(Interval(max(present.start, 0), min(present.end, duration)), breath.per_min)
    noise_seed = int(hardware.integers(2**63))
    return Scene(room, drawn_radio, movers, movements, duration, noise_seed, [stay])


def settled(
    person: Person, posture: str, place: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """`[point, xyz]` of somebody at rest, and the direction in which their chest rises."""
    heading = rng.uniform(0, 2 * np.pi, 1)
    pose, chest = person.standing + SEATED, np.array([1.0, 0, 0])
    if posture == "sleeping":
        _, left, up = person.standing.T
        pose = np.column_stack([up - person.height / 2, left, np.full(body.POINTS, _BED_HEIGHT_M)])
        roll = rng.uniform(0.3, np.pi / 2)  # between lying on the back and on a side
        chest = np.array([0, np.sin(roll), np.cos(roll)])
    outward = body.placed(chest[None, None], np.zeros((1, 2)), heading)[0, 0]
    return body.placed(pose[None], place[None], heading)[0], outward


def _visit(
    room: Room,
    person: Person,
    posture: str,
    duration: float,
    arrives: float | None,
    leaves: float | None,
    rng: np.random.Generator,
) -> tuple[Callable[[Floats], Floats], Floats, list[Movement]]:
    """Where the body's points are without breathing, where the chest faces, and the movements."""
    if not all(0 <= time <= duration for time in (arrives, leaves) if time is not None):
        raise InputError(f"arriving and leaving must lie within the scene's {duration:g} s")
    route = _way_in(room, rng)
    pose, outward = settled(person, posture, route[-1], rng)
    coming, came = walk(person, route, arrives or 0.0, rng)
    going, went = walk(person, route[::-1], (leaves or duration) + _SETTLING_S, rng)
    settles = 0.0 if arrives is None else came.end + _SETTLING_S
    rises = duration if leaves is None else leaves
    if leaves is not None and not settles < rises <= duration - _SETTLING_S - went.duration:
        raise InputError("leave at least 15 s after arriving and 15 s before the end")
    stirs, reached, poses = _stirring(POSTURES[posture], pose, settles, rises, rng)
    movements = [Movement(stir, POSTURES[posture].stirring) for stir in stirs]
    if arrives is not None:
        reached, poses = [came.end, *reached], [coming(np.array([came.end]))[0], *poses]
        movements.insert(0, Movement(Interval(arrives, min(settles, duration)), "arriving"))
    if leaves is not None:
        reached, poses = [*reached, went.start], [*poses, going(np.array([went.start]))[0]]
        movements.append(Movement(Interval(leaves, went.end), "leaving"))
    staying = through_poses(np.array(poses), np.array(reached))

    def locate(times: Floats) -> Floats:
        points = staying(times)
        for walking, when in ((coming, times < reached[0]), (going, times > went.start)):
            if when.any():
                points[when] = walking(times[when])
        return points

    return locate, outward, movements


def _way_in(room: Room, rng: np.random.Generator) -> Floats:
    """`[3, xy]`: a door in one of the end walls, the middle of the way, and the resting place."""
    while True:
        place = room.spot(rng, within=2.5)
        door = np.array([rng.choice((0, room.size[0])), rng.uniform(0.5, room.size[1] - 0.5)])
        if np.linalg.norm(door - place) >= _SHORTEST_WAY_M:
            return np.array([door, (door + place) / 2 + rng.normal(0, 0.2, 2), place])


def _stirring(
    habit: _Habit, pose: Floats, start: float, end: float, rng: np.random.Generator
) -> tuple[list[Interval], list[float], list[Floats]]:
    """The stirs between `start` and `end`, and the times and poses that they pass through."""
    stirs: list[Interval] = []
    reached, poses = [start], [pose]
    while True:
        begins = reached[-1] + 5 + rng.exponential(habit.mean_pause_s)
        ends = begins + rng.uniform(*habit.stirring_s)
        if ends >= end:
            return stirs, [*reached, max(end, start + 1)], [*poses, poses[-1]]
        shifted = pose.copy()
        shifted[TRUNK] += rng.normal(0, habit.trunk_m, 3) * (1, 1, 0.3)
        shifted[HANDS] += rng.normal(0, habit.hands_m, (2, 3))
        stirs.append(Interval(begins, ends))
        reached += [begins, ends]
        poses += [poses[-1], shifted]
