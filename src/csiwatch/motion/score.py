"""Stage 3: one score for each frame. It is change over threshold, so above 1 is motion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.frames import Floats
from csiwatch.motion.tuning import Tuning

# The quietest recent change, as the minimum over this block of frames and the one before.
_BACKGROUND = np.dtype([(name, float) for name in ("smoothed", "current", "previous", "age")])


class Scorer:
    """Scores one unbroken run of frames, against a threshold that follows the link."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        start = tuning.most_raised / tuning.background_gain
        self._background = np.array([(start, start, start, 0)], _BACKGROUND)

    def push(
        self, change: Floats, noise: Floats, packets: NDArray[np.int64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each frame's score and threshold; NaN where no link could be judged."""
        scores, thresholds = np.empty((2, len(packets)))
        _score(change, noise, packets, self._tuning, self._background, scores, thresholds)
        return scores, thresholds


@kernel()
def _score(
    change: Floats,
    noise: Floats,
    packets: NDArray[np.int64],
    tuning: Tuning,
    background: NDArray[np.void],
    scores: NDArray[np.float64],
    thresholds: NDArray[np.float64],
) -> None:
    for frame in range(len(packets)):
        least = tuning.least_change + tuning.lone_packet_change / packets[frame] ** 2
        total, floors, links = 0.0, 0.0, 0
        for link in range(len(change)):
            if not math.isnan(change[link, frame]):
                floor = least + tuning.noise_share * noise[link, frame]
                total += change[link, frame] / floor  # a noisy link counts for less
                floors += floor
                links += 1
        if links:
            floor = floors / links
            changed = floor * max(total / links, 0.0)
            raised = tuning.background_gain * _quietest(background[0], changed, tuning)
            thresholds[frame] = floor + min(raised, tuning.most_raised)
            scores[frame] = changed / thresholds[frame]
        else:
            scores[frame] = thresholds[frame] = np.nan


@kernel(inline=True)
def _quietest(background: Any, change: float, tuning: Tuning) -> float:
    capped = min(change, 2 * tuning.most_raised)  # so that it recovers soon after motion
    background.smoothed += (capped - background.smoothed) / tuning.background_smoothing
    background.current = min(background.current, background.smoothed)
    background.age += 1
    if background.age == tuning.background_block:
        background.previous, background.current = background.current, background.smoothed
        background.age = 0
    return float(min(background.current, background.previous))
