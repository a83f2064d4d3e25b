"""Whether a room counts as occupied: presence, and a hold time where presence cannot tell."""

import math

FALLBACK_HOLD_S = 300.0


class Occupancy:
    """`hold_s` is the least time for which it outlasts motion. At 0 it follows presence alone."""

    def __init__(self) -> None:
        self.hold_s = 0.0
        self.moved_at = self.seen_at = -math.inf
        self._presence = "unknown"

    def note(self, presence: str, now: float) -> None:
        """Call it with each change of presence, and now and then between."""
        for state in (self._presence, presence):
            if state == "moving":
                self.moved_at = now
            if state in ("moving", "still"):
                self.seen_at = now
        if presence == "empty":
            self.seen_at = -math.inf
        self._presence = presence

    def is_occupied(self, now: float) -> bool:
        return (
            self._presence in ("moving", "still")
            or now < self.moved_at + self.hold_s
            or now < self.seen_at + (self.hold_s or FALLBACK_HOLD_S)
        )
