"""Spans of time."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from csiwatch.errors import InputError


@runtime_checkable
class Timed(Protocol):
    """Any result that lasts from `start` to `end`, in seconds on a recording's clock."""

    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


@dataclass(frozen=True, order=True, slots=True)
class Interval:
    """A span in seconds on a recording's clock. `score` says how clear the motion was.

    A gap in which packets came, but the link could not see, has a `cause` with advice.
    """

    start: float
    end: float
    score: float | None = field(default=None, compare=False)
    cause: str | None = field(default=None, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.start) and math.isfinite(self.end)):
            raise InputError(f"an interval needs finite times, not {self.start} to {self.end}")
        if self.end < self.start:
            raise InputError(f"an interval ends at {self.end} s, before its start, {self.start} s")

    @property
    def duration(self) -> float:
        """Its length in seconds."""
        return self.end - self.start

    def overlap(self, other: Interval) -> float:
        """The seconds that both intervals cover."""
        return max(0.0, min(self.end, other.end) - max(self.start, other.start))

    def iou(self, other: Interval) -> float:
        """Temporal intersection over union (equation 12 of the density paper)."""
        shared = self.overlap(other)
        return shared / (self.duration + other.duration - shared) if shared else 0.0
