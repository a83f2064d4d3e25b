"""Whether a link could see a walk, from its noise and its rate."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import helper, kernel
from csiwatch.motion.frames import END
from csiwatch.motion.score import Records
from csiwatch.motion.tuning import Tuning, as_record

NOISY = (
    "the signal is too noisy to show a walk: move the radios closer together, or send more packets"
)
ERRATIC = (
    "the sender changes its signal with every packet, which hides a walk: use a sender with one "
    "antenna, such as a second ESP32"
)
SPARSE = "packets come too seldom to show a walk: send at least 10 a second, evenly spaced"
CAUSES = frozenset({NOISY, ERRATIC, SPARSE})

_BY_NUMBER = (None, NOISY, ERRATIC, SPARSE)

_TEST = np.dtype(
    [
        ("failed", bool),
        ("cause", int),  # an index of _BY_NUMBER
        ("change_sum", float),  # the evidence against the present result; 1 changes it
        ("last_zero", float),  # the time at which that was last zero
    ],
    align=True,
)


class Switch(NamedTuple):
    frames: int
    """How many of the pushed frames it took to decide."""
    time: float
    cause: str | None
    """Why the link is blind from `time` on; None if it sees again."""


class Blindness:
    """Two CUSUM tests, of rate and of noise, on an unbroken run of frames from `start` on."""

    def __init__(self, start: float, tuning: Tuning) -> None:
        self._start, self._latest, self._tuning = start, start, as_record(tuning)
        self._tests = np.array([(False, _BY_NUMBER.index(SPARSE), 0, start)] * 2, _TEST)

    @property
    def seen_until(self) -> float:
        """The latest time at which the link could certainly see; -inf while it is blind."""
        (too_sparse, _, _, sparse_zero), (too_noisy, _, _, noisy_zero) = self._tests.tolist()
        return -math.inf if too_sparse or too_noisy else float(min(sparse_zero, noisy_zero))

    def push(self, figures: NDArray[np.float64], scored: Records) -> list[Switch]:
        found = np.empty((len(figures), 3))
        count = _follow(figures, self._latest, scored, self._tuning, self._tests, found)
        self._latest = figures.item(-1, END) if len(figures) else self._latest
        return [
            Switch(int(n), time, _BY_NUMBER[int(why)]) for n, time, why in found[:count].tolist()
        ]

    def doubt(self) -> Switch | None:
        """For a run that ends undecided: the switch, if most of it spoke for blindness."""
        since = self.seen_until
        if since == -math.inf or self._latest - since < max(since - self._start, 1.0):
            return None
        return Switch(0, since, _BY_NUMBER[self._tests["cause"][self._tests["last_zero"].argmin()]])


@kernel(allocates=False)
def _follow(
    figures: NDArray[np.float64],
    latest: float,
    scored: Records,
    tunings: Records,
    tests: Records,
    found: NDArray[np.float64],
) -> int:
    tuning: Any = tunings[0]
    rate: Any = tests[0]
    noise: Any = tests[1]
    longest_step = tuning.walk_s / tuning.start_frames
    count = 0
    for index in range(len(figures)):
        frame: Any = scored[index]
        was_blind = rate.failed or noise.failed
        now = figures[index, END]
        # The rate fails once the frames have fallen behind by the time of a walk.
        since = _add(rate, (now - latest - longest_step) / tuning.walk_s, now)
        latest, noisy = now, -1.0
        if frame.noise >= tuning.walk_change:
            noise.cause = 1 if frame.white_noise >= tuning.walk_change else 2
            noisy = 1.0 if frame.score <= 1 else 0.0  # strong motion passes for noise
        since = min(since, _add(noise, noisy / tuning.end_frames, now))
        if was_blind != (rate.failed or noise.failed):
            cause = rate.cause if rate.failed else noise.cause if noise.failed else 0
            found[count, 0], found[count, 1], found[count, 2] = index + 1, since, cause
            count += 1
    return count


@helper
def _add(test: Any, evidence: float, now: float) -> float:
    """Weigh evidence for a failure. Returns since when the result has changed, or infinity."""
    since = math.inf
    test.change_sum += -evidence if test.failed else evidence
    if test.change_sum >= 1:
        test.failed, since = not test.failed, test.last_zero
    if test.change_sum <= 0 or test.change_sum >= 1:
        test.change_sum, test.last_zero = 0, now
    return since
