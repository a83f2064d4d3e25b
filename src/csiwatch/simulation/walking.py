"""Walking along a route."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.intervals import Interval
from csiwatch.simulation import body
from csiwatch.simulation.body import FORWARD, LEFT, UP, Person

_SPEEDING_UP_S = 0.5
_SLOWING_DOWN_S = 0.7
_STRIDE_JITTER = 0.025  # relative deviation of one stride's time from the next
_SWAY_M = 0.02
_SIDES = np.array([1.0, -1.0])


def walk(
    person: Person, route: Floats, start: float, rng: np.random.Generator, *, passing: bool = False
) -> tuple[Callable[[Floats], Floats], Interval]:
    """Where the body's points are at any time, and when they move.

    `route` is `[3, xy]`: the start, a corner that is rounded, and the end. Somebody `passing` is
    at full speed throughout; anybody else starts from a stand and comes to one.
    """
    rise, fall = (1e-6, 1e-6) if passing else (_SPEEDING_UP_S, _SLOWING_DOWN_S)
    duration = float(_curve(route)[0][-1] / person.speed + (rise + fall) / 2)
    stride_s = 2 / person.cadence
    strides = np.arange(int(duration / stride_s * 1.2) + 3)
    stride_ends = np.append(0, stride_s * rng.normal(1, _STRIDE_JITTER, len(strides) - 1).cumsum())
    first_phase = rng.random()

    def locate(times: Floats) -> Floats:
        elapsed = np.clip(times - start, 0, duration)
        risen, risen_s = _ramp(elapsed, rise)
        fallen, fallen_s = _ramp(elapsed - (duration - fall), fall)
        effort = risen - fallen
        strode = np.interp(risen_s - fallen_s, stride_ends, strides)
        phase = 2 * np.pi * (strode + first_phase)
        surge = person.surge * stride_s / (4 * np.pi) * effort * np.sin(2 * phase)
        walked = person.speed * (risen_s - fallen_s + surge)
        # Not kept between calls: a week's timeline holds tens of thousands of walks.
        metres, curve, tangent = _curve(route)
        headings = np.unwrap(np.arctan2(tangent[:, 1], tangent[:, 0]))
        position = np.stack([np.interp(walked, metres, axis) for axis in curve.T], axis=1)
        pose = person.standing + effort[:, None, None] * _stride(person, phase)
        return body.placed(pose, position, np.interp(walked, metres, headings))

    return locate, Interval(start, start + duration)


def _curve(route: Floats) -> tuple[Floats, Floats, Floats]:
    """Points on the route: the metres walked to each, its place and its direction."""
    share = np.linspace(0, 1, 256)[:, None]
    curve = (1 - share) ** 2 * route[0] + 2 * share * (1 - share) * route[1] + share**2 * route[2]
    tangent = (1 - share) * (route[1] - route[0]) + share * (route[2] - route[1])
    return np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()), curve, tangent


def _ramp(elapsed: Floats, length: float) -> tuple[Floats, Floats]:
    """A smooth step from 0 to 1 that takes `length` seconds, and its integral."""
    x = np.clip(elapsed / length, 0, 1)
    return x * x * (3 - 2 * x), length * x**3 * (1 - x / 2) + np.maximum(elapsed - length, 0)


def _stride(person: Person, phase: Floats) -> Floats:
    """`[time, point, axis]`: how far each point is from the standing pose."""
    swing = np.sin(phase)[:, None] * _SIDES
    lift = np.maximum(np.cos(phase)[:, None] * _SIDES, 0) ** 2
    step_m = person.speed / person.cadence
    # The second harmonic holds a foot almost still on the floor and doubles its speed in the air.
    reach = step_m * (0.42 * swing + 0.05 * np.sin(2 * phase)[:, None])
    arms = person.arm_swing * person.arm_balance ** (_SIDES / 2)
    pose = np.zeros((len(phase), body.POINTS, 3))
    pose[:, body.FEET, FORWARD] = reach
    pose[:, body.FEET, UP] = 0.08 * lift
    pose[:, body.KNEES, FORWARD] = 0.45 * reach + 0.05 * lift
    pose[:, body.HANDS, FORWARD] = -arms * swing
    pose[:, body.SHOULDERS, FORWARD] = -0.08 * arms * swing
    pose[:, body.TRUNK + body.HANDS, UP] = person.bounce * np.cos(2 * phase)[:, None]
    pose[:, body.TRUNK + body.HANDS, LEFT] = _SWAY_M * np.cos(phase)[:, None]
    return pose
