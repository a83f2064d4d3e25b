"""The five actions of the density paper that are done on the spot, each as a list of poses."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.intervals import Interval
from csiwatch.simulation import body
from csiwatch.simulation.body import FEET, HANDS, HEAD, KNEES, SHOULDERS, TRUNK, Person

# Seconds to reach a pose, and each point's shift from standing: forward, left and up, in metres.
_Script = list[tuple[float, Floats]]
_Shift = tuple[list[int], tuple[float, float, float]]


def _pose(*shifts: _Shift) -> Floats:
    pose = np.zeros((body.POINTS, 3))
    for points, shift in shifts:
        pose[points] += shift
    return pose


SEATED = _pose((TRUNK, (-0.35, 0, -0.4)), (HANDS, (-0.1, 0, -0.25)), (KNEES, (-0.1, 0, -0.1)))


def _stepping(rng: np.random.Generator) -> _Script:
    raised = [
        _pose(
            ([KNEES[side]], (0.15, 0, 0.1)),
            ([FEET[side]], (0.1, 0, 0.2)),
            ([HANDS[1 - side]], (0.15, 0, 0.04)),
            (TRUNK, (0, 0.05 * side - 0.025, 0.01)),
        )
        for side in (0, 1)
    ]
    steps = range(rng.integers(5, 11))
    return [(0.3, pose) for step in steps for pose in (raised[step % 2], _pose())]


def _squatting(rng: np.random.Generator) -> _Script:
    low = _pose(
        (TRUNK, (-0.1, 0, -0.4)),
        (SHOULDERS + HEAD, (0.2, 0, -0.05)),
        (HANDS, (0.3, 0, -0.2)),
        (KNEES, (0.12, 0, -0.15)),
    )
    return [(1.1, low), (1.1, _pose())] * int(rng.integers(1, 4))


def _waving(rng: np.random.Generator) -> _Script:
    inward, outward = (
        _pose(([HANDS[1]], (0.2, aside, 0.7)), (TRUNK, (0, -aside / 40, 0)), ([2], (0, 0, 0.03)))
        for aside in (0.05, -0.3)
    )
    waves = [(0.35, outward), (0.35, inward)] * int(rng.integers(2, 6))
    return [(0.6, inward), *waves, (0.7, _pose())]


def _kicking(rng: np.random.Generator) -> _Script:
    kick = _pose(
        ([FEET[1]], (0.55, 0, 0.35)),
        ([KNEES[1]], (0.25, 0, 0.12)),
        ([HANDS[0]], (0.15, 0.05, 0.05)),
        (TRUNK, (-0.05, 0.04, 0)),
    )
    ready = _pose(([FEET[1]], (-0.15, 0, 0.08)), (TRUNK, (0.02, 0.04, 0)))
    return [(0.45, ready), (0.45, kick), (0.7, _pose())] * int(rng.integers(1, 4))


def _sitting_down(rng: np.random.Generator) -> _Script:
    leaning = SEATED + _pose((SHOULDERS + HEAD, (rng.uniform(0.15, 0.3), 0, -0.05)))
    return [(1.4, leaning), (0.9, SEATED)]


IN_PLACE: dict[str, Callable[[np.random.Generator], _Script]] = {
    "stepping": _stepping,
    "squatting": _squatting,
    "waving": _waving,
    "kicking": _kicking,
    "sitting-down": _sitting_down,
}


def act(
    person: Person, action: str, place: Floats, start: float, rng: np.random.Generator
) -> tuple[Callable[[Floats], Floats], Interval]:
    """Where the body's points are at any time, and when they move."""
    seconds, shifts = zip(*IN_PLACE[action](rng), strict=True)
    count = len(seconds)
    tempo = rng.lognormal(0, 0.12) * rng.lognormal(0, 0.08, count)
    reached = start + np.append(0, np.cumsum(seconds * tempo))
    sizes = person.height / Person.height * rng.lognormal(0, 0.12, (count, 1, 1))
    poses = person.standing + np.concatenate([[_pose()], sizes * shifts])
    # Nobody comes back to exactly the same pose.
    poses[1:, TRUNK + HANDS] += rng.normal(0, 0.006, (count, 1, 3))
    poses = body.placed(poses, place[None], rng.uniform(0, 2 * np.pi, 1))
    return through_poses(poses, reached), Interval(start, float(reached[-1]))


def through_poses(poses: Floats, reached: Floats) -> Callable[[Floats], Floats]:
    """Where the points are at any time, if they take `poses[pose, point, xyz]` at `reached`."""
    count = len(poses) - 1

    def locate(times: Floats) -> Floats:
        progress = np.interp(times, reached, np.arange(count + 1))
        last = np.minimum(progress.astype(int), count - 1)
        x = (progress - last)[:, None, None]
        least_jerk = x**3 * (10 - 15 * x + 6 * x * x)  # how people move between two poses
        return np.asarray(poses[last] + least_jerk * np.diff(poses, axis=0)[last])

    return locate
