"""Whether somebody is there while no breathing shows. Every link has blind spots."""

from __future__ import annotations

import math

from csiwatch.presence_detection.traces import Profile, fast_ratio, static_profile
from csiwatch.presence_detection.tuning import PresenceTuning
from csiwatch.signal.band_frames import BandFrames


class Belief:
    """Nobody arrives or leaves without walking. It starts out knowing nothing.

    Attributes:
        last_strength: Of the breathing that was seen last, unless they have stirred since.
    """

    def __init__(self, frames: BandFrames, tuning: PresenceTuning) -> None:
        self.last_strength = 0.0
        self._frames, self._tuning = frames, tuning
        self._held_until = self._doubted_until = self._moved_at = -math.inf
        self._breathing_s = 0.0  # seen since anybody could have left
        self._has_rested = False  # breathing was seen, and somebody has been there ever since
        self._vacant: Profile | None = None

    def note_entry(self, time: float) -> None:
        """Motion starts in an empty room."""
        self._vacant = static_profile(self._frames, until=time)

    def note_motion(self, start: float, end: float) -> None:
        tuning, self._moved_at = self._tuning, end
        is_stir = start < self._doubted_until and self._is_stir(start, end)
        if is_stir and self._breathing_s:
            self._renew_hold(end, strength=0.0)
        elif is_stir:
            self._doubted_until = max(self._doubted_until, end + tuning.arrival_doubt_s)
        else:
            self._held_until, self._breathing_s = -math.inf, 0.0
            if end - start >= tuning.quickest_exit_s:
                self._doubted_until = -math.inf
        hold_s = tuning.after_rest_s if self._has_rested else tuning.after_motion_s
        self._held_until = max(self._held_until, end + hold_s)

    def note_breathing(self, time: float, seconds: float, strength: float) -> None:
        self._breathing_s += seconds
        self._has_rested, self._vacant = True, None
        self._renew_hold(time, strength)

    def holds(self, time: float) -> bool:
        """Whether somebody is taken to be there."""
        if time >= self._held_until:
            self._breathing_s, self._has_rested = 0.0, False
        return time < self._held_until

    def doubts(self, time: float) -> bool:
        """Whether somebody may be there. Ask only once the room has been still for a while."""
        if self._vacant and self._shows_arrival(self._vacant, time):
            self._doubted_until = self._moved_at + self._tuning.arrival_doubt_s
        else:
            self._vacant = None
        return time < self._doubted_until

    def _is_stir(self, start: float, end: float) -> bool:
        is_short = end - start < self._tuning.longest_stir_s
        return is_short and fast_ratio(self._frames, start, end) < self._tuning.walking_fast_ratio

    def _renew_hold(self, time: float, strength: float) -> None:
        tuning, self.last_strength = self._tuning, strength
        hold_s = min(tuning.hold_ratio * self._breathing_s, tuning.longest_hold_s)
        self._held_until = max(self._held_until, time + hold_s)
        self._doubted_until = time + (1 + tuning.doubt_ratio) * hold_s

    def _shows_arrival(self, vacant: Profile, time: float) -> bool:
        tuning = self._tuning
        is_over = time >= self._moved_at + tuning.arrival_doubt_s
        if is_over or self._moved_at - vacant.time > tuning.arriving_s:
            return False
        now = static_profile(self._frames, until=time)
        wander = tuning.body_shift_in_wanders * max(now.wander, vacant.wander)
        return now.shift_from(vacant) > max(tuning.body_shift, wander)
