"""A person: ten reflecting points, and the habits that make up a gait."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.intervals import Interval
from csiwatch.simulation.channel import Mover

# Points, with the left one first. Axes of a pose: forward, left, up.
BELLY, SHOULDERS, HEAD, HANDS, KNEES, FEET = [0], [1, 2], [3], [4, 5], [6, 7], [8, 9]
TRUNK = BELLY + SHOULDERS + HEAD
POINTS = 10
FORWARD, LEFT, UP = range(3)

_STANDING: Floats = np.array(  # in body heights
    [
        *[(0, 0, 0.60), (0, 0.07, 0.78), (0, -0.07, 0.78), (0, 0, 0.93)],
        *[(0, 0.13, 0.50), (0, -0.13, 0.50), (0, 0.06, 0.33), (0, -0.06, 0.33)],
        *[(0, 0.06, 0.10), (0, -0.06, 0.10)],
    ]
)
_CROSS_SECTION_SHARES = np.array([0.28, 0.15, 0.15, 0.08, 0.04, 0.04, 0.08, 0.08, 0.05, 0.05])
CROSS_SECTION_M2 = 1.5  # walks then stand out a little less than real ones: benchmarks.realism
_BREATH_M = 0.001


@dataclass(frozen=True)
class Person:
    """Build and gait. The defaults are an average adult walking indoors."""

    height: float = 1.70
    bulk: float = 1.0
    """Strength of the body's echo, relative to the average."""
    speed: float = 1.15
    """Metres a second."""
    walk_ratio: float = 0.38
    """Step length over steps a second. A person keeps it when walking faster or slower."""
    arm_swing: float = 0.16
    """How far a forearm swings ahead of the hip, in metres."""
    arm_balance: float = 1.0
    """The left arm's swing over the right's."""
    bounce: float = 0.018
    """How far the trunk rises above its mean height in each step, in metres."""
    surge: float = 0.13
    """The share by which the trunk's speed rises and falls in each step."""

    @property
    def cadence(self) -> float:
        """Steps a second."""
        return float(np.sqrt(self.speed / self.walk_ratio))

    @property
    def standing(self) -> Floats:
        """`[point, axis]` at rest."""
        return self.height * _STANDING

    def varied(self, rng: np.random.Generator, spread: dict[str, float]) -> Person:
        """This person with each trait scaled at random; `spread` gives the relative deviations."""
        return Person(**{k: v * rng.lognormal(0, spread.get(k, 0)) for k, v in vars(self).items()})


BETWEEN_PEOPLE = {
    "height": 0.055,
    "bulk": 0.15,
    "speed": 0.13,
    "walk_ratio": 0.11,
    "arm_swing": 0.35,
    "arm_balance": 0.25,
    "bounce": 0.22,
    "surge": 0.2,
}
BETWEEN_DAYS = {
    "bulk": 0.1,
    "speed": 0.045,
    "walk_ratio": 0.03,
    "arm_swing": 0.15,
    "arm_balance": 0.1,
    "bounce": 0.08,
    "surge": 0.08,
}
BETWEEN_WALKS = BETWEEN_DAYS | {"bulk": 0.0, "speed": 0.04, "walk_ratio": 0.025}


def draw_person(rng: np.random.Generator) -> Person:
    return Person().varied(rng, BETWEEN_PEOPLE)


def embody(
    person: Person,
    locate: Callable[[Floats], Floats],
    rng: np.random.Generator,
    *,
    breathing: bool = True,
    present: Interval | None = None,
) -> Mover:
    """Give a movement a body. Clothes and posture change each point's echo every time."""
    echo = person.bulk * np.sqrt(CROSS_SECTION_M2 * _CROSS_SECTION_SHARES / (4 * np.pi))
    reflectivity = echo * rng.lognormal(0, 0.25, POINTS) * np.exp(2j * np.pi * rng.random(POINTS))
    breaths_per_s, phase, facing = rng.uniform((0.2, 0, 0), (0.33, 2 * np.pi, 2 * np.pi))
    chest = breathing * _BREATH_M * np.array([np.cos(facing), np.sin(facing), 0])

    def locate_breathing(times: Floats) -> Floats:
        points = locate(times)
        points[:, :3] += np.sin(2 * np.pi * breaths_per_s * times + phase)[:, None, None] * chest
        return points

    return Mover(locate_breathing, reflectivity, min(0.5 * person.bulk, 0.9), present)


def placed(pose: Floats, position: Floats, heading: Floats) -> Floats:
    """Turn `pose[time, point, axis]` to `heading[time]` and stand it at `position[time, xy]`."""
    cos, sin = np.cos(heading)[:, None], np.sin(heading)[:, None]
    forward, left, up = pose.transpose(2, 0, 1)
    x = position[:, :1] + cos * forward - sin * left
    y = position[:, 1:] + sin * forward + cos * left
    return np.stack([x, y, up], axis=2)
