"""From a link's packets and its motion to whether somebody is there."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from csiwatch.presence_detection.tuning import DEFAULT, Tuning
from csiwatch.recording import Recording
from csiwatch.signal.band_frames import BandFrames
from csiwatch.signal.breathing_rhythm import SHORTEST_S, STEP_S, WINDOW_S, Rhythm, RhythmTracker

PresenceState = Literal["moving", "still", "empty", "unknown"]


class Reading(NamedTuple):
    """What holds from `time` until the next reading."""

    time: float
    state: PresenceState
    breaths_per_min: float | None = None
    rhythm: Rhythm | None = None
    """What was measured for it, if anything."""


class PresenceDetector:
    """Takes packets, and then what the motion stage made of them, in the order of the clock.

    It decides every `STEP_S` from earlier packets alone, so chunking makes no difference.

    Attributes:
        latest: The last reading given to `on_reading`.
    """

    def __init__(self, on_reading: Callable[[Reading], object], tuning: Tuning = DEFAULT) -> None:
        self.latest = Reading(-math.inf, "unknown")
        self._on_reading, self._tuning = on_reading, tuning
        self._frames = BandFrames()
        self._tracker = RhythmTracker(self._frames, math.inf)
        self._steps = 0
        self._moving_since: float | None = None
        self._lost_since: float | None = -math.inf
        self._held_until = self._state_since = -math.inf
        self._breathing_s = 0.0  # since the last motion that could have been somebody leaving
        self._is_breathing = self._has_rested = False
        self._resumed_state: PresenceState = "unknown"

    def push(self, chunk: Recording) -> None:
        self._frames.push(chunk)

    def advance(self, settled_until: float) -> None:
        """Decide up to a time before which all motion and all gaps have been told."""
        if self._lost_since is not None:
            self._frames.forget(before=settled_until - 2 * WINDOW_S)
            return
        until = min(settled_until, self._frames.complete_until)
        if self._next_step <= until:
            while (time := self._next_step) <= until:
                self._steps += 1
                self._step(time)
            self._frames.forget(before=until - WINDOW_S - STEP_S)

    def start_motion(self, time: float) -> None:
        self.advance(time)
        self._moving_since = time
        self._tell(Reading(time, "moving"))

    def end_motion(self, time: float) -> None:
        self.advance(time)
        hold_s = self._tuning.after_rest_s if self._has_rested else self._tuning.after_motion_s
        if self._may_be_leaving(time):
            self._start_anew(time)
        self._moving_since, self._held_until = None, max(self._held_until, time + hold_s)
        self._tell(Reading(time, "still"))

    def lose_signal(self, time: float) -> None:
        self.advance(time)
        self._lost_since, self._resumed_state = time, self.latest.state
        self._tell(Reading(time, "unknown"))

    def regain_signal(self, time: float) -> None:
        """The signal is there from `time` on, for the first time or again."""
        lost_since, self._lost_since = self._lost_since, None
        if lost_since is None:
            return
        if time - lost_since > self._tuning.longest_bridged_gap_s:
            self._start_anew(time)
            self._has_rested = False
        else:
            while self._next_step < time:
                self._steps += 1
            self._tell(Reading(time, self._resumed_state))

    @property
    def _next_step(self) -> float:
        return self._tracker.start + (self._steps + 1) * STEP_S

    def _may_be_leaving(self, time: float) -> bool:
        since = self._moving_since
        return since is not None and time - since >= self._tuning.leaving_s

    def _start_anew(self, time: float) -> None:
        self._tracker, self._steps = RhythmTracker(self._frames, time), 0
        self._held_until, self._breathing_s, self._is_breathing = -math.inf, 0.0, False

    def _step(self, time: float) -> None:
        since = self._moving_since
        if since is not None and self._tracker.start < since and self._may_be_leaving(time):
            self._start_anew(since)
            self._steps = int((time - since) / STEP_S)
        if self._steps * STEP_S < SHORTEST_S:
            return
        tuning, rhythm = self._tuning, self._tracker.measure(time)
        is_seen = rhythm.strength >= self._needed(time) and rhythm.coverage >= tuning.least_coverage
        is_recent = is_seen and rhythm.recent_strength >= tuning.recent_strength
        state = "moving" if since is not None else self._judge_stillness(time, rhythm, is_seen)
        self._tell(Reading(time, state, rhythm.per_min if is_recent else None, rhythm))

    def _needed(self, time: float) -> float:
        """The strength that counts as breathing: the less likely somebody is, the more."""
        if self._moving_since is not None:
            return self._tuning.moving_strength
        if self._is_breathing:
            return self._tuning.kept_strength
        if self.latest.state == "empty" and time - self._state_since > self._tuning.vacant_s:
            return self._tuning.arrival_strength
        return self._tuning.found_strength

    def _judge_stillness(self, time: float, rhythm: Rhythm, is_seen: bool) -> PresenceState:
        tuning, self._is_breathing = self._tuning, is_seen
        if is_seen:
            self._breathing_s += STEP_S
            hold_s = min(tuning.hold_ratio * self._breathing_s, tuning.longest_hold_s)
            self._held_until, self._has_rested = max(self._held_until, time + hold_s), True
        if is_seen or time < self._held_until:
            return "still"
        self._breathing_s, self._has_rested = 0.0, False
        can_see = rhythm.coverage >= tuning.least_coverage and rhythm.noise <= tuning.most_noise
        return "empty" if can_see and self._steps * STEP_S >= tuning.clearing_s else "unknown"

    def _tell(self, reading: Reading) -> None:
        if reading.state != self.latest.state:
            self._state_since = reading.time
        self.latest = reading
        self._on_reading(reading)
