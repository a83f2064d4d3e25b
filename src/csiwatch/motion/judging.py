"""Stages 3 to 5 for one run of frames without a silence."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.intervals import Interval
from csiwatch.motion.blindness import Blindness
from csiwatch.motion.cusum import Cusum
from csiwatch.motion.frames import END, START, Frames
from csiwatch.motion.novelty import WINDOW, measure_novelty
from csiwatch.motion.score import Records, Scorer
from csiwatch.motion.tuning import Tuning, as_record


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
    """Holds each frame back until its later neighbours have come, and then judges it.

    While the link is blind, the time between intervals is a gap.
    """

    def __init__(
        self,
        start: float,
        tuning: Tuning,
        sensitivity: float,
        on_scores: Callable[[Scores], object] | None,
        on_gap: Callable[[Interval], object],
    ) -> None:
        assert tuning.frames_back + tuning.frames_ahead < WINDOW
        self._tuning, self._record, self.sensitivity = tuning, as_record(tuning), sensitivity
        self.score: float | None = None
        self._on_scores, self._on_gap = on_scores, on_gap
        self._scorer, self._cusum = Scorer(tuning), Cusum(start, tuning)
        self._blindness = Blindness(start, tuning)
        self._frames: Frames | None = None
        self._judged = 0  # the first frames are only there as neighbours
        self._opening: int | None = None  # how many of them the run's first frame waited for
        self._start = self._latest = start
        self._cause: str | None = None
        self._blind_since: float | None = None
        self._recovery: tuple[float, str] | None = None  # from blindness, in the open interval

    @property
    def moving_since(self) -> float | None:
        return self._cusum.moving_since

    @property
    def settled_until(self) -> float:
        return self._cusum.settled_until

    @property
    def seen_until(self) -> float:
        return self._blindness.seen_until

    @property
    def blind(self) -> Interval | None:
        """The gap that is going on, so far."""
        since = self._blind_since
        return None if since is None else Interval(since, self._latest, cause=self._cause)

    def push(self, frames: Frames) -> list[Interval]:
        self._frames = frames = self._frames.followed_by(frames) if self._frames else frames
        if self._opening is None:
            # The first frames have no past, so they wait for half a window, or a walk's time.
            timely = int(
                np.searchsorted(frames.figures[:, START], self._start + self._tuning.walk_s)
            )
            opening = min(self._tuning.frames_back // 2 + self._tuning.frames_ahead, timely + 1)
            if len(frames.figures) < opening:
                return []
            self._opening = opening
        ready = len(frames.figures) - self._tuning.frames_ahead
        if ready <= self._judged:
            return []
        found = self._judge(frames, ready, self._opening, final=False)
        dropped = max(0, ready - self._tuning.frames_back)
        self._frames, self._judged = frames.part(dropped), ready - dropped
        self._opening -= dropped
        return found

    def finish(self) -> list[Interval]:
        assert self._frames
        count = len(self._frames.figures)
        opening = count if self._opening is None else self._opening
        found = self._judge(self._frames, count, opening, final=True)
        if doubt := self._blindness.doubt():
            self._switch(doubt.time, doubt.cause)
        self._end_gap(self._latest)
        return found

    def _judge(self, frames: Frames, stop: int, opening: int, *, final: bool) -> list[Interval]:
        novelty = measure_novelty(frames, self._judged, stop, opening, self._record)
        figures = frames.figures[self._judged : stop]
        scored = self._scorer.push(novelty, self.sensitivity)
        self._note_scores(figures, scored)
        self._latest = frames.figures.item(stop - 1, END)
        found, done = [], 0
        for until, time, cause in self._blindness.push(figures, scored):
            found += self._decide(figures[done:until], scored[done:until], final=False)
            self._switch(time, cause)
            done = until
        return found + self._decide(figures[done:], scored[done:], final=final)

    def _note_scores(self, figures: NDArray[np.float64], scored: Records) -> None:
        scores = scored["score"]
        self.score = next((float(it) for it in scores[::-1] if not math.isnan(it)), self.score)
        if self._on_scores and np.count_nonzero(known := ~np.isnan(scores)):
            self._on_scores(
                Scores(figures[known, START], scores[known], scored["threshold"][known])
            )

    def _decide(
        self, figures: NDArray[np.float64], scored: Records, *, final: bool
    ) -> list[Interval]:
        found = self._cusum.push(figures, scored, final=final)
        if found and self._recovery:
            (time, cause), self._recovery = self._recovery, None
            if found[0].end < time:  # an end is known late, and the link was blind beyond it
                self._on_gap(Interval(found[0].end, time, cause=cause))
        if self._cause:
            for motion in found:
                self._end_gap(motion.start)
                self._blind_since = motion.end
            if (start := self.moving_since) is not None:
                self._end_gap(start)
        return found

    def _switch(self, time: float, cause: str | None) -> None:
        if self.moving_since is None:
            time = self._cusum.settle(time)
            self._end_gap(time)
            self._blind_since = time if cause else None
        else:
            self._recovery = (self._cusum.settle(time), self._cause) if self._cause else None
        self._cause = cause

    def _end_gap(self, time: float) -> None:
        if self._blind_since is not None:
            self._on_gap(Interval(self._blind_since, time, cause=self._cause))
            self._blind_since = None
