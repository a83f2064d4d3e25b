"""Things that move and are not people."""

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.simulation.body import CROSS_SECTION_M2, FORWARD, placed
from csiwatch.simulation.channel import Mover
from csiwatch.simulation.room import Room

_BLADES = 3
_BLADE_RADIUS_M = 0.13
_BLADE_CROSS_SECTION_M2 = 0.01
_ROBOT_SPEED_M_S = 0.3
_ROBOT_CROSS_SECTION_M2 = 0.05

_PERSON_KG = 70.0
_LEG_M_AT_PERSON_KG = 0.6  # so a cat of 4 kg has legs of 23 cm
_WALKING_FROUDE = (0.1, 0.3)  # speed squared, over gravity and the leg's length
_STRIDE_IN_LEGS = 1.8
_FOOTFALLS = np.array([0.25, 0.75, 0.0, 0.5])  # in strides
_PET_POSE: Floats = np.array(  # in legs: chest, haunches, head, fore paws, hind paws
    [
        *[(0.4, 0, 1.0), (-0.4, 0, 1.0), (1.0, 0, 1.2)],
        *[(0.6, 0.2, 0.3), (0.6, -0.2, 0.3), (-0.6, 0.2, 0.3), (-0.6, -0.2, 0.3)],
    ]
)
_PET_SHARES = np.array([0.35, 0.35, 0.1, 0.05, 0.05, 0.05, 0.05])


def running_fan(room: Room, rng: np.random.Generator) -> Mover:
    """A standing fan near the link, whose speed wavers by 1 %."""
    place, heading = room.spot(rng, within=2.0), rng.uniform(0, 2 * np.pi, 1)
    turns_per_s, waver_s = rng.uniform((12, 1), (22, 3))

    def locate(times: Floats) -> Floats:
        turns = turns_per_s * (times + 0.01 * waver_s * np.sin(times / waver_s))
        angles = 2 * np.pi * (turns[:, None] + np.arange(_BLADES) / _BLADES)
        blades = np.stack([np.zeros_like(angles), np.cos(angles), np.sin(angles)], axis=2)
        return placed(_BLADE_RADIUS_M * blades + (0, 0, 1.1), place[None], heading)

    return Mover(locate, _echoes(np.full(_BLADES, _BLADE_CROSS_SECTION_M2)))


def roaming_robot(
    room: Room,
    duration: float,
    rng: np.random.Generator,
    *,
    rest_s: tuple[float, float] = (3.0, 10.0),
) -> Mover:
    """A cleaning robot that drives for some seconds, rests or turns for `rest_s`, and drives on."""
    clock, track = _roam(room, duration, rng, _ROBOT_SPEED_M_S, (0.5, 1.5), rest_s)

    def locate(times: Floats) -> Floats:
        places = [np.interp(times, clock, axis) for axis in track.T]
        return np.stack([*places, np.full(len(times), 0.08)], axis=1)[:, None]

    return Mover(locate, _echoes(np.array([_ROBOT_CROSS_SECTION_M2])))


def roaming_pet(room: Room, duration: float, rng: np.random.Generator, *, kg: float = 4.0) -> Mover:
    """A four-legged animal that walks some metres and then rests. It never runs or jumps.

    Nothing here was measured on an animal: it is a person's echo, scaled by the body's surface,
    and a walk at the speed that is natural for legs of that length.
    """
    scale = (kg / _PERSON_KG) ** (1 / 3)
    leg_m = _LEG_M_AT_PERSON_KG * scale
    speed = np.sqrt(rng.uniform(*_WALKING_FROUDE) * 9.81 * leg_m)
    clock, track = _roam(room, duration, rng, speed, (1.0, 4.0), (3.0, 10.0))
    steps = np.diff(track, axis=0)
    metres = np.append(0, np.linalg.norm(steps, axis=1).cumsum())
    headings = np.unwrap(np.arctan2(steps[::2, 1], steps[::2, 0])).repeat(2)
    stride_m = _STRIDE_IN_LEGS * leg_m

    def locate(times: Floats) -> Floats:
        strides = np.interp(times, clock, metres)[:, None] / stride_m + _FOOTFALLS
        pose = np.tile(leg_m * _PET_POSE, (len(times), 1, 1))
        # Each paw stands still once in a stride.
        pose[:, -4:, FORWARD] += stride_m / (2 * np.pi) * np.sin(2 * np.pi * strides)
        position = np.stack([np.interp(times, clock, axis) for axis in track.T], axis=1)
        return placed(pose, position, np.interp(times, clock[:-1], headings))

    phases = np.exp(2j * np.pi * rng.random(len(_PET_POSE)))
    return Mover(locate, phases * _echoes(CROSS_SECTION_M2 * scale**2 * _PET_SHARES))


def _roam(
    room: Room,
    duration: float,
    rng: np.random.Generator,
    speed: float,
    stretch_m: tuple[float, float],
    rest_s: tuple[float, float],
) -> tuple[Floats, Floats]:
    """The times and places `[time, xy]` of each start and stop."""
    clock, places = [-rng.uniform(0, 10)], [room.spot(rng)]
    while clock[-1] < duration:
        way = room.spot(rng) - places[-1]
        metres = np.linalg.norm(way)
        moved = min(float(metres), rng.uniform(*stretch_m))
        arrival = clock[-1] + moved / speed
        clock += [arrival, arrival + rng.uniform(*rest_s)]
        places += [places[-1] + way * moved / metres] * 2
    return np.array(clock), np.array(places)


def _echoes(cross_sections_m2: Floats) -> NDArray[np.complex128]:
    return np.asarray(np.sqrt(cross_sections_m2 / (4 * np.pi)), np.complex128)
