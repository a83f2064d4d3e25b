"""Stages 2 to 4 for one run of frames without a gap."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.intervals import Interval
from csiwatch.motion.cusum import Cusum
from csiwatch.motion.frames import Frames
from csiwatch.motion.novelty import measure_novelty
from csiwatch.motion.score import Scorer
from csiwatch.motion.tuning import Tuning


class Scores(NamedTuple):
    """What the default method saw in some frames."""

    times: NDArray[np.float64]
    scores: NDArray[np.float64]
    """Change over threshold: above 1 speaks for motion."""
    thresholds: NDArray[np.float64]
    """As a mean squared relative change of amplitude."""

    @staticmethod
    def join(parts: list[Scores]) -> Scores:
        return Scores._make(map(np.concatenate, zip(*parts, strict=True)))


class Run:
    """Holds each frame back until its later neighbours have come, and then judges it."""

    def __init__(
        self, tuning: Tuning, sensitivity: float, on_scores: Callable[[Scores], object]
    ) -> None:
        self._tuning, self.sensitivity, self._on_scores = tuning, sensitivity, on_scores
        self._scorer, self._cusum = Scorer(tuning), Cusum(tuning)
        self._frames: Frames | None = None
        self._judged = 0  # the first frames are only there as neighbours

    @property
    def moving_since(self) -> float | None:
        return self._cusum.moving_since

    @property
    def settled_until(self) -> float:
        if (settled := self._cusum.settled_until) is not None:
            return settled
        return -math.inf if self._frames is None else float(self._frames.spans[0, 0])

    def push(self, frames: Frames) -> list[Interval]:
        if self._frames is not None:
            frames = self._frames.followed_by(frames)
        ready = len(frames.spans) - self._tuning.frames_ahead
        if ready <= self._tuning.frames_back:  # not one whole window yet
            self._frames = frames
            return []
        found = self._judge(frames, ready, final=False)
        self._judged = self._tuning.frames_back
        self._frames = frames.part(ready - self._judged)
        return found

    def finish(self) -> list[Interval]:
        if self._frames is None:
            return []
        return self._judge(self._frames, len(self._frames.spans), final=True)

    def _judge(self, frames: Frames, stop: int, *, final: bool) -> list[Interval]:
        change, noise = measure_novelty(frames, self._judged, stop, self._tuning)
        spans, packets = frames.spans[self._judged : stop], frames.packets[self._judged : stop]
        scores, thresholds = self._scorer.push(change, noise, packets)
        scores *= self.sensitivity
        if (known := ~np.isnan(scores)).any():
            self._on_scores(
                Scores(spans[known, 0], scores[known], thresholds[known] / self.sensitivity)
            )
        return self._cusum.push(spans, scores, final=final)
