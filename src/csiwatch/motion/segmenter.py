"""The default method's stages, joined for a stream of chunks."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.motion.decision import Decider
from csiwatch.motion.frames import Frames, average_frames
from csiwatch.motion.novelty import measure_novelty
from csiwatch.motion.score import score_frames
from csiwatch.motion.tuning import DEFAULT, Tuning
from csiwatch.recording import GAP_S, Recording

FEWEST_SUBCARRIERS = 4
SHORTEST_S = 1.0

# Long chunks go through the stages in pieces of this many values, which stay in the CPU's cache.
_BLOCK_VALUES = 1 << 18

_Number = TypeVar("_Number", bound=np.generic)


class Segmenter:
    """Finds motion in a stream of chunks, in bounded memory. How it is cut makes no difference.

    Args:
        sensitivity: 2 finds motion half as strong as the default does; 0.5 needs twice as much.
        on_gap: Called with each span in which the radio was silent, blank or frozen.
        tuning: The method's constants, for studies of the method itself.

    Attributes:
        score: The latest motion score; 1 is the threshold.
        heard_until: The time of the latest packet that carried new CSI.
    """

    def __init__(
        self,
        *,
        sensitivity: float = 1.0,
        on_gap: Callable[[Interval], object] | None = None,
        tuning: Tuning = DEFAULT,
    ) -> None:
        if not 0 < sensitivity < math.inf:
            raise InputError(f"sensitivity must be a number above 0, not {sensitivity}")
        self.score = 0.0
        self.heard_until: float | None = None
        self._sensitivity = sensitivity
        self._on_gap = on_gap
        self._tuning = tuning
        self._decider = Decider(tuning)
        self._clock: Interval | None = None
        self._judged_s = 0.0
        # The packets of the open frame, after the one packet that came before them.
        self._packets: tuple[NDArray[Any], NDArray[np.float64]] | None = None
        self._used_packets = 0
        # The frames that wait for their later neighbours, after their earlier neighbours.
        self._frames: Frames | None = None
        self._judged_frames = 0

    @property
    def moving_since(self) -> float | None:
        """The start of the motion that is going on, or None."""
        return self._decider.moving_since

    def push(self, chunk: Recording) -> list[Interval]:
        """Take the next packets, and return the intervals that have ended."""
        if not len(chunk):
            return []
        self._check(chunk)
        first = chunk.times[0] if self._clock is None else self._clock.start
        self._clock = Interval(float(first), float(chunk.times[-1]))
        found = []
        if self._packets and self._packets[0].shape[1] != chunk.csi.shape[1]:
            found += self.interrupt()
            self._packets = None
        step = max(1, _BLOCK_VALUES // chunk.csi[0].size)
        for start in range(0, len(chunk), step):
            block = slice(start, start + step)
            found += self._take_packets(chunk.csi[block], chunk.times[block], final=False)
        return found

    def interrupt(self) -> list[Interval]:
        """Judge what is still open, because the signal is lost. Pushing may go on afterwards."""
        if self._packets is None:
            return []
        csi, times = self._packets
        return self._take_packets(csi[:0], times[:0], final=True) + self._end_run()

    def finish(self) -> list[Interval]:
        """Judge the end of the input. Raises `InputError` if none of it could be judged."""
        found = self.interrupt()
        duration = self._clock.duration if self._clock else 0.0
        if duration < SHORTEST_S:
            raise InputError(
                f"too short to judge: {duration:.2f} s of CSI, and {SHORTEST_S:g} s is the least"
            )
        if not self._judged_s:
            raise InputError(
                "nothing to judge: the CSI is blank or never changes, "
                f"or its packets are more than {GAP_S:g} s apart"
            )
        assert self._clock is not None
        self._note_silence_until(self._clock.end)
        return found

    def _check(self, chunk: Recording) -> None:
        if chunk.csi.shape[1] < FEWEST_SUBCARRIERS:
            raise InputError(
                f"finding motion needs at least {FEWEST_SUBCARRIERS} subcarriers, "
                f"and this CSI has {chunk.csi.shape[1]}"
            )
        if self._clock and chunk.times[0] < self._clock.end:
            raise InputError(
                f"chunks must share one clock, but this one starts at {chunk.times[0]:g} s "
                f"and the last ended at {self._clock.end:g} s"
            )

    def _take_packets(
        self, csi: NDArray[Any], times: NDArray[np.float64], *, final: bool
    ) -> list[Interval]:
        if self._packets is None:
            self._packets, self._used_packets = (csi[:0], times[:0]), 0
        csi = _append(self._packets[0], csi, absent=0)
        times = np.concatenate([self._packets[1], times])
        frames, used = average_frames(
            csi, times, self._tuning, first=self._used_packets, final=final
        )
        self._used_packets = min(used, 1)
        self._packets = csi[used - self._used_packets :], times[used - self._used_packets :]
        if not len(frames.spans):
            return []
        found = []
        silences = frames.spans[1:, 0] - frames.spans[:-1, 1]
        bounds = [0, *(np.flatnonzero(silences > GAP_S) + 1), len(frames.spans)]
        for start, stop in zip(bounds, bounds[1:], strict=False):
            if self._note_silence_until(float(frames.spans[start, 0])):
                found += self._end_run()
            found += self._take_frames(Frames(*(part[start:stop] for part in frames)))
        return found

    def _note_silence_until(self, time: float) -> bool:
        assert self._clock is not None
        since = self._clock.start if self.heard_until is None else self.heard_until
        is_gap = time - since > GAP_S
        if is_gap and self._on_gap:
            self._on_gap(Interval(since, time))
        return is_gap

    def _take_frames(self, frames: Frames) -> list[Interval]:
        self.heard_until = float(frames.spans[-1, 1])
        if self._frames is not None:
            frames = Frames(
                np.concatenate([self._frames.spans, frames.spans]),
                _append(self._frames.shapes, frames.shapes, absent=0),
                _append(self._frames.packet_noise, frames.packet_noise, absent=math.nan),
            )
        ready = max(self._judged_frames, len(frames.spans) - self._tuning.frames_ahead)
        found = self._judge(frames, ready, final=False)
        self._judged_frames = min(ready, self._tuning.frames_back)
        self._frames = Frames(*(part[ready - self._judged_frames :] for part in frames))
        return found

    def _end_run(self) -> list[Interval]:
        if self._frames is None:
            return []
        found = self._judge(self._frames, len(self._frames.spans), final=True)
        self._frames, self._judged_frames, self._decider = None, 0, Decider(self._tuning)
        return found

    def _judge(self, frames: Frames, stop: int, *, final: bool) -> list[Interval]:
        change, noise = measure_novelty(frames, self._judged_frames, stop, self._tuning)
        scores = score_frames(change, noise, self._tuning) * self._sensitivity
        spans = frames.spans[self._judged_frames : stop]
        judged = scores[~np.isnan(scores)]
        if len(judged):
            self.score = float(judged[-1])
            self._judged_s += len(judged) * self._tuning.frame_s
        return self._decider.push(spans, scores, final=final)


def _append(old: NDArray[_Number], new: NDArray[_Number], *, absent: float) -> NDArray[_Number]:
    """Join along time, making room for antennas and streams that only one side has."""
    if old.shape[1:] == new.shape[1:]:
        return np.concatenate([old, new])
    widest = np.maximum(old.shape[1:], new.shape[1:])
    return np.concatenate(
        [
            np.pad(
                part, [(0, 0), *((0, n) for n in widest - part.shape[1:])], constant_values=absent
            )
            for part in (old, new)
        ]
    )
