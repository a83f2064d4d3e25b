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
        ("raw_change", float),
        ("change", float),
        ("least_change", float, 2),  # in this block of frames and the one before, as are the next
        ("least_raw_change", float, 2),
        ("least_jitter", float, 2),
    ]
)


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

    def push(self, novelty: Novelty) -> Scored:
        scored = Scored(*np.full((3, len(novelty.change)), np.nan))
        _score(novelty, self._tuning, self._link, scored)
        return scored


@kernel()
def _score(novelty: Novelty, tuning: Tuning, links: NDArray[np.void], scored: Scored) -> None:
    change, white_noise, spread, packets, jitter, order, stateless_change = novelty
    scores, thresholds, noises = scored
    link: Any = links[0]
    least_change, least_jitter = link.least_change, link.least_jitter
    least_raw = link.least_raw_change
    for frame in range(len(change)):
        if math.isnan(change[frame]):
            continue
        if not link.frames:
            link.white_noise = white_noise[frame]
            least_change[:], least_jitter[:], least_raw[:] = np.inf, np.inf, np.inf
        elif link.frames % tuning.background_frames == 0:
            least_change[1], least_change[0] = least_change[0], np.inf
            least_jitter[1], least_jitter[0] = least_jitter[0], np.inf
            least_raw[1], least_raw[0] = least_raw[0], np.inf
        link.white_noise += (white_noise[frame] - link.white_noise) / tuning.start_frames
        link.order += (order[frame] - link.order) / min(link.frames + 1, tuning.background_frames)
        smoothing = min(link.frames + 1, tuning.start_frames)
        link.raw_change += (change[frame] - link.raw_change) / smoothing
        if link.frames >= tuning.start_frames:
            least_raw[0] = min(least_raw[0], link.raw_change)
        quietest = min(least_raw[0], least_raw[1])
        # The link's own jitter would show as change too. A body's, later in the window, does not.
        least_jitter[0] = min(least_jitter[0], jitter[frame], quietest)
        own_jitter = min(least_jitter[0], least_jitter[1]) if packets[frame] > _PAIRED else 0.0

        # A body changes the channel step by step. A sender that draws each packet anew does not.
        white = min(link.white_noise, white_noise[frame])
        erratic = tuning.erratic_gain * (own_jitter - _WHITE_MARGIN * white)
        erratic *= math.exp(-0.5 * (max(link.order, 0.0) / _ORDER_BY_CHANCE) ** 2)
        noise = max(white_noise[frame], erratic)
        # A movement that repeats has near frames too, but not as near as a still link's.
        has_twin = change[frame] < tuning.twin_limit * quietest
        raw = change[frame] if has_twin else stateless_change[frame]
        changed = max(raw - tuning.noise_discount * noise, 0.0)

        most = tuning.most_raised + tuning.jitter_share * own_jitter
        if not link.frames:
            link.change = least_change[1] = most / tuning.background_gain
        # The limit lets the mean recover soon after motion.
        link.change += (min(changed, 2 * most) - link.change) / tuning.start_frames
        least_change[0] = min(least_change[0], link.change)
        unvouched = min(
            tuning.lone_packet_noise * link.white_noise, tuning.lone_packet_change / packets[frame]
        )
        thresholds[frame] = (
            tuning.least_change
            + tuning.noise_share * noise
            + (unvouched + tuning.spread_share * spread[frame]) / packets[frame]
            + min(tuning.background_gain * min(least_change[0], least_change[1]), most)
        )
        scores[frame] = changed / thresholds[frame]
        noises[frame] = max(white_noise[frame], min(erratic, change[frame]))
        link.frames += 1
