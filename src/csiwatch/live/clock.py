"""One clock for a home whose links each have their own, and which may be played faster."""

import math
import time
from collections.abc import Iterable, Iterator
from threading import Condition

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


class Lockstep:
    """Keeps files that are replayed at once level with each other, as their links once were."""

    def __init__(self, links: Iterable[str]) -> None:
        self._played_s = dict.fromkeys(links, 0.0)
        self._origins: dict[str, float] = {}
        self._changed = Condition()

    def steps(self, link: str, chunk: Recording) -> Iterator[Recording]:
        """The chunk in short parts, each once no other link is behind it."""
        played = chunk.times - self._origins.setdefault(link, float(chunk.times[0]))
        starts = np.flatnonzero(np.diff(played // _STEP_S, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(chunk)], strict=True):
            self._reach(link, played[start])
            yield chunk[start:stop]

    def leave(self, link: str) -> None:
        with self._changed:
            self._played_s[link] = math.inf
            self._changed.notify_all()

    def _reach(self, link: str, seconds: float) -> None:
        with self._changed:
            self._played_s[link] = seconds
            self._changed.notify_all()
            self._changed.wait_for(lambda: seconds <= min(self._played_s.values()))
