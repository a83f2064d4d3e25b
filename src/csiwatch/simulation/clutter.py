"""Things that move and are not people."""

import numpy as np

from csiwatch.simulation.body import placed
from csiwatch.simulation.channel import Mover
from csiwatch.simulation.room import Floats, Room

_BLADES = 3
_BLADE_RADIUS_M = 0.13
_BLADE_CROSS_SECTION_M2 = 0.01
_ROBOT_SPEED_M_S = 0.3
_ROBOT_CROSS_SECTION_M2 = 0.05


def running_fan(room: Room, rng: np.random.Generator) -> Mover:
    """A standing fan near the link, whose speed wavers by 1 %."""
    place, heading = room.spot(rng, within=2.0), rng.uniform(0, 2 * np.pi, 1)
    turns_per_s, waver_s = rng.uniform((12, 1), (22, 3))

    def locate(times: Floats) -> Floats:
        turns = turns_per_s * (times + 0.01 * waver_s * np.sin(times / waver_s))
        angles = 2 * np.pi * (turns[:, None] + np.arange(_BLADES) / _BLADES)
        blades = np.stack([np.zeros_like(angles), np.cos(angles), np.sin(angles)], axis=2)
        return placed(_BLADE_RADIUS_M * blades + (0, 0, 1.1), place[None], heading)

    echo = np.sqrt(_BLADE_CROSS_SECTION_M2 / (4 * np.pi))
    return Mover(locate, np.full(_BLADES, echo, np.complex128))


def roaming_robot(room: Room, duration: float, rng: np.random.Generator) -> Mover:
    """A cleaning robot that drives for some seconds, rests for some, and drives on."""
    clock, places = [-rng.uniform(0, 10)], [room.spot(rng)]
    while clock[-1] < duration:
        way = room.spot(rng) - places[-1]
        metres = np.linalg.norm(way)
        driven = min(float(metres), rng.uniform(0.5, 1.5))
        arrival = clock[-1] + driven / _ROBOT_SPEED_M_S
        clock += [arrival, arrival + rng.uniform(3, 10)]
        places += [places[-1] + way * driven / metres] * 2
    stops, track = np.array(clock), np.vstack([np.transpose(places), np.full(len(places), 0.08)])

    def locate(times: Floats) -> Floats:
        return np.stack([np.interp(times, stops, axis) for axis in track], axis=1)[:, None]

    return Mover(locate, np.full(1, np.sqrt(_ROBOT_CROSS_SECTION_M2 / (4 * np.pi)), np.complex128))
