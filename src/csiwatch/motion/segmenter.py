"""The default method on a stream of chunks. A file is a stream that ends."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.methods import check_sensitivity
from csiwatch.motion.blindness import SPARSE
from csiwatch.motion.frames import END, START, FrameAverager, Frames
from csiwatch.motion.judging import Run, Scores
from csiwatch.motion.tuning import DEFAULT, Tuning
from csiwatch.recording import GAP_S, LEAST_OBSERVED_S, Recording, check_lengths

FEWEST_SUBCARRIERS = 6

# Long chunks go through the stages in pieces of this many values, whose frames stay in the cache.
_BLOCK_VALUES = 1 << 19


class Segmenter:
    """Finds motion in a stream of chunks, in bounded memory. How it is cut makes no difference.

    The chunks must share one clock. Call `interrupt` when a live source falls silent.

    Packets are averaged into frames of 45 ms. A frame is judged 6 frames later, but the first ones
    wait for 34 frames or 3.6 s. An end takes 32 still frames, and nothing stays undecided for more
    than 80.

    Args:
        sensitivity: 2 finds motion half as strong as the default does; 0.5 needs twice as much.
        on_gap: Called with each span in which the radio was silent, blank or frozen, and with
            each in which the link could not see; those have a `cause`. It is called when the span
            ends. Until then, that of a link that can't see is `blind`.
        on_scores: Called with the scores of the frames, as they are judged.
        tuning: The method's constants, for studies of the method itself.

    Attributes:
        score: The latest motion score; 1 is the threshold.
        heard_until: The time of the latest packet that carried new CSI, or None.
        first_time: The start of the stream, on its clock.
        last_time: Its end so far.

    Example:
        >>> from csiwatch.simulation import Home
        >>> segmenter, found, seen_early = Segmenter(), [], False
        >>> walk = Home(0).walk(0, still_s=3).record()
        >>> for start in range(0, len(walk), 10):
        ...     found += segmenter.push(walk[start : start + 10])
        ...     seen_early |= segmenter.moving_since is not None
        >>> len(found + segmenter.finish()), seen_early
        (1, True)
    """

    def __init__(
        self,
        *,
        sensitivity: float = 1.0,
        on_gap: Callable[[Interval], object] | None = None,
        on_scores: Callable[[Scores], object] | None = None,
        tuning: Tuning = DEFAULT,
    ) -> None:
        self.score = 0.0
        self.heard_until: float | None = None
        self._tuning = tuning
        self._on_gap, self._on_scores = on_gap, on_scores
        self._averager = FrameAverager(FEWEST_SUBCARRIERS, tuning)
        self._run: Run | None = None
        self.sensitivity = sensitivity
        self.first_time, self.last_time = math.inf, -math.inf
        self._last_packet = -math.inf
        self._judged_any = False
        self._seen_until = -math.inf

    @property
    def sensitivity(self) -> float:
        """It may be changed between pushes, and holds from the next frame on."""
        return self._sensitivity

    @sensitivity.setter
    def sensitivity(self, sensitivity: float) -> None:
        check_sensitivity(sensitivity)
        self._sensitivity = sensitivity
        if self._run:
            self._run.sensitivity = sensitivity

    @property
    def moving_since(self) -> float | None:
        """The start of the motion that is going on, or None."""
        return self._run.moving_since if self._run else None

    @property
    def blind(self) -> Interval | None:
        """The gap that is going on although packets come, with its `cause`; or None."""
        return self._run.blind if self._run else None

    @property
    def seen_until(self) -> float:
        """The latest time at which the link is known to have been able to see."""
        return max(self._seen_until, self._run.seen_until) if self._run else self._seen_until

    @property
    def settled_until(self) -> float:
        """No new interval will start before this time, and the open one will not end before it."""
        if self._run:
            return self._run.settled_until
        return min(self._averager.open_since, self.last_time)

    @property
    def is_silent(self) -> bool:
        """Whether the clock has advanced so far beyond the last packet that this is a gap."""
        return self.last_time - max(self._last_packet, self.first_time) > GAP_S

    def advance(self, time: float) -> list[Interval]:
        """The stream's clock has reached `time` without a packet. A gap ends any open interval."""
        self.first_time, self.last_time = min(self.first_time, time), max(self.last_time, time)
        return self.interrupt() if self.is_silent else []

    def push(self, chunk: Recording) -> list[Interval]:
        """Take the next packets, and return the intervals that have ended."""
        csi, times = chunk.csi, chunk.times
        if not len(times):
            return []
        self._check(chunk)
        found = []
        if csi.shape[1] != self._averager.form.subcarriers:
            found += self.interrupt()
            self._averager = FrameAverager(csi.shape[1], self._tuning)
        self.first_time = min(self.first_time, times.item(0))
        self.last_time = self._last_packet = times.item(-1)
        step = max(1, _BLOCK_VALUES * len(csi) // csi.size)
        for start in range(0, len(csi), step):
            block = slice(start, start + step)
            found += self._take(self._averager.push(csi[block], times[block]))
        if self._silence_until(min(self._averager.open_since, self.last_time)):  # blank or frozen
            found += self._end_run()
        return found

    def interrupt(self) -> list[Interval]:
        """Judge what is still open, because the signal is lost. Pushing may go on afterwards."""
        is_open = self._averager.open_since < math.inf
        return self._take(self._averager.flush() if is_open else None) + self._end_run()

    def finish(self) -> list[Interval]:
        """Judge the end of the input. Raises `InputError` if none of it could be judged."""
        found = self.interrupt()
        duration = max(0.0, self.last_time - self.first_time)
        if duration < LEAST_OBSERVED_S:
            raise InputError(
                f"too short to judge: {duration:.2f} s of CSI, "
                f"and {LEAST_OBSERVED_S:g} s is the least"
            )
        if not self._judged_any:
            raise InputError(f"nothing to judge: the CSI is blank or never changes, or {SPARSE}")
        if gap := self._silence_until(self.last_time):
            self._note_gap(gap)
        return found

    def _check(self, chunk: Recording) -> None:
        check_lengths(chunk)
        if chunk.csi.shape[1] < FEWEST_SUBCARRIERS:
            raise InputError(
                f"finding motion needs at least {FEWEST_SUBCARRIERS} subcarriers, "
                f"and this CSI has {chunk.csi.shape[1]}"
            )
        if chunk.times[0] < self.last_time:
            raise InputError(
                f"chunks must share one clock, but this one starts at {chunk.times[0]:g} s "
                f"and the last ended at {self.last_time:g} s"
            )

    def _take(self, frames: Frames | None) -> list[Interval]:
        if frames is None:
            return []
        found, figures, after_gaps = [], frames.figures, []
        if figures.item(-1, START) - figures.item(0, END) > GAP_S:
            after_gaps = np.flatnonzero(figures[1:, START] - figures[:-1, END] > GAP_S).tolist()
        for start, stop in pairwise([0, *(it + 1 for it in after_gaps), len(figures)]):
            begin = figures.item(start, START)
            if gap := self._silence_until(begin):
                found += self._end_run()
                self._note_gap(gap)
            self._run = self._run or Run(
                begin, self._tuning, self._sensitivity, self._on_scores, self._note_gap
            )
            found += self._run.push(frames.part(start, stop) if after_gaps else frames)
            self._note_score(self._run)
            self.heard_until = figures.item(stop - 1, END)
        return found

    def _silence_until(self, time: float) -> Interval | None:
        since = self.first_time if self.heard_until is None else self.heard_until
        return Interval(since, time) if time - since > GAP_S else None

    def _end_run(self) -> list[Interval]:
        run, self._run = self._run, None
        if not run:
            return []
        found = run.finish()
        self._note_score(run)
        self._seen_until = max(self._seen_until, run.seen_until)
        return found

    def _note_gap(self, gap: Interval) -> None:
        if self._on_gap:
            self._on_gap(gap)

    def _note_score(self, run: Run) -> None:
        if run.score is not None:
            self.score, self._judged_any = run.score, True
