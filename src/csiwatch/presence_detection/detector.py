"""From a link's packets and its motion to whether somebody is there."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from csiwatch.events import Event
from csiwatch.presence_detection.belief import Belief
from csiwatch.presence_detection.tuning import DEFAULT, PresenceTuning
from csiwatch.recording import Recording
from csiwatch.signal.band_frames import BandFrames
from csiwatch.signal.breathing_rhythm import SHORTEST_S, STEP_S, WINDOW_S, Rhythm, RhythmTracker

PresenceState = Literal["moving", "still", "empty", "unknown"]


class PresenceReading(NamedTuple):
    """What holds from `time` until the next reading."""

    time: float
    state: PresenceState
    breaths_per_min: float | None = None
    rhythm: Rhythm | None = None
    """What was measured for it, if anything."""


class PresenceDetector:
    """Takes packets, and then the events of motion and of the signal that they led to.

    It decides every `STEP_S` from earlier packets alone, so chunking makes no difference.

    Args:
        on_reading: Called with every reading, also with those that change nothing.
        tuning: The method's constants, for studies of the method itself.

    Attributes:
        latest: The last reading.
    """

    def __init__(
        self,
        on_reading: Callable[[PresenceReading], object] | None = None,
        tuning: PresenceTuning = DEFAULT,
    ) -> None:
        self.latest = PresenceReading(-math.inf, "unknown")
        self._on_reading, self._tuning = on_reading, tuning
        self._changes: list[PresenceReading] = []
        self._frames = BandFrames()
        self._moving_since: float | None = None
        self._lost_since: float | None = None
        self._state_before_loss: PresenceState = "unknown"
        self._state_since = -math.inf
        self._start_anew(math.inf)

    def push(self, chunk: Recording) -> None:
        if self._tracker.start == math.inf and len(chunk):
            self._start_anew(float(chunk.times[0]))
        self._frames.push(chunk)

    def interleave(
        self, events: Iterable[Event], *, settled_until: float, heard_until: float
    ) -> Iterator[Event | PresenceReading]:
        """The same events, and between them each reading that changes the state.

        Args:
            settled_until: No later event will change the motion before this time.
            heard_until: The time of the latest packet that carried new CSI.
        """
        for event in events:
            if follow := _FOLLOWERS.get(event.kind):
                self._advance(event.time_s)
                yield from self._take_changes()
                follow(self, event.time_s)
            yield event
            yield from self._take_changes()
        self._advance(min(settled_until, heard_until))
        self._frames.forget(before=settled_until - 2 * WINDOW_S)
        yield from self._take_changes()

    def _start_motion(self, time: float) -> None:
        if self.latest.state == "empty":
            self._belief.note_entry(time)
        self._moving_since = time
        self._tell(PresenceReading(time, "moving"))

    def _end_motion(self, time: float) -> None:
        start = -math.inf if self._moving_since is None else self._moving_since
        self._moving_since = None
        self._belief.note_motion(start, time)
        if time - start >= self._tuning.longest_fidget_s:
            self._listen_from(time)
        self._tell(PresenceReading(time, "still"))

    def _lose_signal(self, time: float) -> None:
        if self._lost_since is None:
            self._lost_since, self._state_before_loss = time, self.latest.state
            self._tell(PresenceReading(time, "unknown"))

    def _regain_signal(self, time: float) -> None:
        lost_since, self._lost_since = self._lost_since, None
        if lost_since is None or time - lost_since > self._tuning.longest_bridged_gap_s:
            self._start_anew(time)
        else:
            while self._next_step < time:
                self._steps += 1
            self._tell(PresenceReading(time, self._state_before_loss))

    def _start_anew(self, time: float) -> None:
        """What was seen before `time` says nothing about who is there after it."""
        self._belief = Belief(self._frames, self._tuning)
        self._listen_from(time)

    def _listen_from(self, time: float) -> None:
        self._tracker, self._steps = RhythmTracker(self._frames, time), 0
        self._is_breathing = False

    @property
    def _next_step(self) -> float:
        return self._tracker.start + (self._steps + 1) * STEP_S

    def _advance(self, until: float) -> None:
        while self._lost_since is None and (time := self._next_step) <= until:
            self._steps += 1
            # Motion has no rate: pacing to and fro is as regular as breathing.
            if self._moving_since is None and self._steps * STEP_S >= SHORTEST_S:
                self._step(time)

    def _step(self, time: float) -> None:
        tuning, rhythm = self._tuning, self._tracker.measure(time)
        is_covered = rhythm.coverage >= tuning.least_coverage
        self._is_breathing = is_covered and rhythm.strength >= self._needed(time)
        rate = None
        if self._is_breathing and rhythm.recent_strength >= tuning.recent_strength:
            self._belief.note_breathing(time, STEP_S, rhythm.strength)
            rate = rhythm.per_min
        state: PresenceState = "still"
        if not (self._is_breathing or self._belief.holds(time)):
            can_see = is_covered and rhythm.noise <= tuning.most_noise
            can_tell = can_see and self._steps * STEP_S >= tuning.clearing_s
            state = "empty" if can_tell and not self._belief.doubts(time) else "unknown"
        self._tell(PresenceReading(time, state, rate, rhythm))

    def _needed(self, time: float) -> float:
        """The strength that counts as breathing: the less likely it is, the more."""
        tuning = self._tuning
        if self._is_breathing:
            return tuning.kept_share * tuning.found_strength
        is_vacant = self.latest.state == "empty" and time - self._state_since > tuning.vacant_s
        is_unlikely = is_vacant or self._belief.last_strength >= tuning.plain_strength
        return tuning.unlikely_strength if is_unlikely else tuning.found_strength

    def _tell(self, reading: PresenceReading) -> None:
        if reading.state != self.latest.state:
            self._state_since = reading.time
            self._changes.append(reading)
        self.latest = reading
        if self._on_reading:
            self._on_reading(reading)

    def _take_changes(self) -> list[PresenceReading]:
        changes, self._changes = self._changes, []
        return changes


_FOLLOWERS = {
    "motion_start": PresenceDetector._start_motion,
    "motion_end": PresenceDetector._end_motion,
    "signal_lost": PresenceDetector._lose_signal,
    "signal_back": PresenceDetector._regain_signal,
}
