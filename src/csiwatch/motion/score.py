"""Stage 4: one score for each frame. It is change over threshold, so above 1 is motion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import helper, kernel
from csiwatch.motion.tuning import Tuning, as_record

Records = NDArray[np.void]

_PAIRED = 1.5  # with fewer packets a frame, a body has time to move between any two
_WHITE_MARGIN = 1.4  # white noise alone never gives this much jitter
_ORDER_BY_CHANCE = 0.6  # the deviation of its running mean where there is none

_LINK = np.dtype(
    [
        ("frames", int),
        ("white_noise", float),  # a running mean, as are the next three
        ("order", float),
        ("change", float),
        ("excess", float),  # of the change over the noise
        ("least", float, (2, 3)),  # in this block of frames, and in the one before
    ]
)
_CHANGE, _JITTER, _EXCESS = range(3)  # the columns of `least`

SCORED = np.dtype([(name, float) for name in ("score", "threshold", "noise", "white_noise")])
"""Of a frame. Its score and its noise are NaN if it has too few neighbours."""


class Scorer:
    """Scores one unbroken run of frames, against a threshold that follows the link."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = as_record(tuning)
        self._link = np.zeros(1, _LINK)
        self._link["least"] = np.inf

    def push(self, novelty: Records, sensitivity: float = 1.0) -> Records:
        """From records of `NOVELTY` to those of `SCORED`."""
        scored = np.empty(len(novelty), SCORED)
        _score(novelty, float(sensitivity), self._tuning, self._link, scored)
        return scored


@kernel(allocates=False)
def _score(
    novelty: Records, sensitivity: float, tunings: Records, links: Records, scored: Records
) -> None:
    tuning: Any = tunings[0]
    link: Any = links[0]
    least = link.least
    for index in range(len(novelty)):
        frame: Any = novelty[index]
        result: Any = scored[index]
        if math.isnan(frame.change):
            result.score = result.noise = np.nan
            continue
        if link.frames and link.frames % tuning.background_frames == 0:
            for column in range(3):
                least[1, column], least[0, column] = least[0, column], np.inf
        _update_means(link, frame, tuning)
        quietest = _least(
            least, _CHANGE, link.change if link.frames >= tuning.start_frames else np.inf
        )
        # The link's own jitter would show as change too. A body's, later in the window, does not.
        own_jitter = _least(least, _JITTER, min(frame.jitter, quietest))
        if frame.packets <= _PAIRED:
            own_jitter = 0.0
        erratic = _erratic_noise(link, own_jitter, frame.white_noise, tuning)
        noise = max(frame.white_noise, erratic)
        # A movement that repeats has near frames too, but not as near as a still link's.
        has_twin = frame.change < tuning.twin_limit * quietest
        changed = frame.change if has_twin else frame.stateless_change
        excess = max(changed - tuning.noise_discount * noise, 0.0)

        most = tuning.most_raised + tuning.jitter_share * own_jitter
        if not link.frames:
            link.excess = least[1, _EXCESS] = most / tuning.background_gain
        # The limit lets the mean recover soon after motion.
        link.excess += (min(excess, 2 * most) - link.excess) / tuning.start_frames
        unvouched = min(
            tuning.lone_packet_noise * link.white_noise, tuning.lone_packet_change / frame.packets
        )
        threshold = (
            tuning.least_change
            + tuning.noise_share * noise
            + (unvouched + tuning.spread_share * frame.spread) / frame.packets
            + min(tuning.background_gain * _least(least, _EXCESS, link.excess), most)
        )
        result.score, result.threshold = excess / threshold * sensitivity, threshold / sensitivity
        result.noise = max(frame.white_noise, min(erratic, frame.change))
        result.white_noise = frame.white_noise
        link.frames += 1


@helper
def _update_means(link: Any, frame: Any, tuning: Any) -> None:
    count = link.frames + 1.0
    link.white_noise += (frame.white_noise - link.white_noise) / (
        tuning.start_frames if link.frames else 1.0
    )
    link.order += (frame.order - link.order) / min(count, float(tuning.background_frames))
    link.change += (frame.change - link.change) / min(count, tuning.start_frames)


@helper
def _least(least: NDArray[np.float64], column: int, value: float) -> float:
    """Note a value, and return the least of both blocks."""
    least[0, column] = min(least[0, column], value)
    return float(min(least[0, column], least[1, column]))


@helper
def _erratic_noise(link: Any, jitter: float, white_noise: float, tuning: Any) -> float:
    """A body changes the channel step by step. A sender that draws each packet anew does not."""
    smooth_jitter = jitter - _WHITE_MARGIN * min(link.white_noise, white_noise)
    if smooth_jitter <= 0:
        return 0.0
    order = max(link.order, 0.0) / _ORDER_BY_CHANCE  # `** 2` takes 0.2 s to compile
    return float(tuning.erratic_gain * smooth_jitter * math.exp(-0.5 * order * order))
