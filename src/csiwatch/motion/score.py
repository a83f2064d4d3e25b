"""Stage 4: one score for each frame. It is change over threshold, so above 1 is motion."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.novelty import Novelty
from csiwatch.motion.tuning import Tuning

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


class Scored(NamedTuple):
    """One value for each frame; NaN where it has too few neighbours."""

    scores: NDArray[np.float64]
    thresholds: NDArray[np.float64]
    noise: NDArray[np.float64]


class Scorer:
    """Scores one unbroken run of frames, against a threshold that follows the link."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._link = np.zeros(1, _LINK)
        self._link["least"] = np.inf

    def push(self, novelty: Novelty) -> Scored:
        scored = Scored(*np.full((3, len(novelty.change)), np.nan))
        _score(novelty, self._tuning, self._link, scored)
        return scored


@kernel()
def _score(novelty: Novelty, tuning: Tuning, links: NDArray[np.void], scored: Scored) -> None:
    change, white_noise, spread, packets, jitter, order, stateless_change = novelty
    scores, thresholds, noises = scored
    link: Any = links[0]
    least = link.least
    for frame in range(len(change)):
        if math.isnan(change[frame]):
            continue
        if link.frames and link.frames % tuning.background_frames == 0:
            least[1], least[0] = least[0], np.inf
        _update_means(link, white_noise[frame], order[frame], change[frame], tuning)
        quietest = _least(
            least, _CHANGE, link.change if link.frames >= tuning.start_frames else np.inf
        )
        # The link's own jitter would show as change too. A body's, later in the window, does not.
        own_jitter = _least(least, _JITTER, min(jitter[frame], quietest))
        if packets[frame] <= _PAIRED:
            own_jitter = 0.0
        erratic = _erratic_noise(link, own_jitter, white_noise[frame], tuning)
        noise = max(white_noise[frame], erratic)
        # A movement that repeats has near frames too, but not as near as a still link's.
        has_twin = change[frame] < tuning.twin_limit * quietest
        changed = change[frame] if has_twin else stateless_change[frame]
        excess = max(changed - tuning.noise_discount * noise, 0.0)

        most = tuning.most_raised + tuning.jitter_share * own_jitter
        if not link.frames:
            link.excess = least[1, _EXCESS] = most / tuning.background_gain
        # The limit lets the mean recover soon after motion.
        link.excess += (min(excess, 2 * most) - link.excess) / tuning.start_frames
        unvouched = min(
            tuning.lone_packet_noise * link.white_noise, tuning.lone_packet_change / packets[frame]
        )
        thresholds[frame] = (
            tuning.least_change
            + tuning.noise_share * noise
            + (unvouched + tuning.spread_share * spread[frame]) / packets[frame]
            + min(tuning.background_gain * _least(least, _EXCESS, link.excess), most)
        )
        scores[frame] = excess / thresholds[frame]
        noises[frame] = max(white_noise[frame], min(erratic, change[frame]))
        link.frames += 1


@kernel()
def _update_means(
    link: Any, white_noise: float, order: float, change: float, tuning: Tuning
) -> None:
    count = link.frames + 1
    link.white_noise += (white_noise - link.white_noise) / (
        tuning.start_frames if link.frames else 1
    )
    link.order += (order - link.order) / min(count, tuning.background_frames)
    link.change += (change - link.change) / min(count, tuning.start_frames)


@kernel()
def _least(least: NDArray[np.float64], column: int, value: float) -> float:
    """Note a value, and return the least of both blocks."""
    least[0, column] = min(least[0, column], value)
    return float(min(least[0, column], least[1, column]))


@kernel()
def _erratic_noise(link: Any, jitter: float, white_noise: float, tuning: Tuning) -> float:
    """A body changes the channel step by step. A sender that draws each packet anew does not."""
    smooth_jitter = jitter - _WHITE_MARGIN * min(link.white_noise, white_noise)
    if smooth_jitter <= 0:
        return 0.0
    disorder = math.exp(-0.5 * (max(link.order, 0.0) / _ORDER_BY_CHANCE) ** 2)
    return float(tuning.erratic_gain * smooth_jitter * disorder)
