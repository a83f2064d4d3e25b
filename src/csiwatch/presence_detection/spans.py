"""Readings, joined into spans that cover a recording."""

from __future__ import annotations

from typing import NamedTuple

from csiwatch.presence_detection.detector import PresenceReading, PresenceState

_SAME_RATE_PER_MIN = 0.5


class PresenceSpan(NamedTuple):
    """Seconds on a recording's clock. The rate is None unless breathing is seen."""

    start: float
    end: float
    state: PresenceState
    breaths_per_min: float | None = None


class SpanJoiner:
    """A span lasts until the state changes, or the rate leaves the span's mean."""

    def __init__(self) -> None:
        self._openings: list[PresenceReading] = []
        self._rates = 0

    def add(self, reading: PresenceReading) -> None:
        _, state, rate, _ = reading
        last = self._openings[-1] if self._openings else None
        if last and last.state == state:
            mean = last.breaths_per_min
            if rate is None and mean is None:
                return
            if rate and mean and abs(rate - mean) <= _SAME_RATE_PER_MIN:
                self._rates += 1
                mean += (rate - mean) / self._rates
                self._openings[-1] = PresenceReading(last.time, state, mean)
                return
        if last and last.time >= reading.time:  # it would have no length
            self._openings.pop()
            self.add(reading)
        else:
            self._openings.append(PresenceReading(reading.time, state, rate))
            self._rates = 1

    def spans(self, start: float, end: float) -> list[PresenceSpan]:
        """All from `start` to `end`. Before the first reading, nothing is known."""
        openings = self._openings
        if openings and openings[0].state == "unknown":
            openings = openings[1:]
        starts = [start, *(max(start, min(opening.time, end)) for opening in openings)]
        contents = [PresenceReading(start, "unknown"), *openings]
        return [
            PresenceSpan(first, last, opening.state, opening.breaths_per_min)
            for first, last, opening in zip(starts, [*starts[1:], end], contents, strict=True)
            if first < last
        ]
