"""Whether a place is occupied: motion, held for a while after it ends."""

import math

from csiwatch.events import Event


class Occupancy:
    def __init__(self, hold_s: float) -> None:
        self._hold_s, self._until = hold_s, -math.inf

    def note(self, event: Event, now: float) -> None:
        if event.kind == "motion_start":
            self._until = math.inf
        elif event.kind == "motion_end":
            self._until = now + self._hold_s

    def is_occupied(self, now: float) -> bool:
        return now < self._until
