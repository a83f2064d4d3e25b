"""One clock for a home whose links each have their own, and which may be played faster."""

import time
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from csiwatch.recording import Recording

_STEP_S = 0.5


class HomeClock:
    """Real time, pushed ahead by any link that runs faster. Setting the date does not move it."""

    def __init__(self) -> None:
        self._ahead_s = 0.0
        self._origins: dict[str, float] = {}

    def now(self) -> float:
        return time.monotonic() + self._ahead_s

    def follow(self, link: str, time_s: float) -> float:
        """A link has come to `time_s` on its own clock. Returns how long ago that was."""
        now = self.now()
        age_s = now - self._origins.setdefault(link, now - time_s) - time_s
        self._ahead_s += max(-age_s, 0)
        return max(age_s, 0)

    def release(self, link: str) -> None:
        """A gap's length is not to be trusted, so it must not end a delay."""
        self._origins.pop(link, None)


class Steps:
    """Cuts a file that is replayed at once, so that it can be kept level with others.

    Attributes:
        played_s: Where the latest part begins, counted from the first packet.
    """

    def __init__(self) -> None:
        self.played_s = 0.0
        self._origin: float | None = None

    def parts(self, chunk: Recording) -> Iterator[Recording]:
        self._origin = float(chunk.times[0]) if self._origin is None else self._origin
        for part in in_steps(chunk, _STEP_S, self._origin):
            self.played_s = part.times.item(0) - self._origin
            yield part


def in_steps(chunk: Recording, seconds: float, origin: float = 0.0) -> Iterator[Recording]:
    """Cut wherever another `seconds` have passed since `origin`."""
    starts = np.flatnonzero(np.diff((chunk.times - origin) // seconds, prepend=-1)).tolist()
    return (chunk[start:stop] for start, stop in pairwise([*starts, len(chunk)]))
