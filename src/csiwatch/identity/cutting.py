"""Cutting the packets of each motion out of a stream."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from csiwatch.identity.walks import LONGEST_S, PIECE_S
from csiwatch.intervals import Interval
from csiwatch.recording import Recording, View, join_commonest

Cut = tuple[Interval, View]

_STILL_S, _MARGIN_S = 2.0, 0.3


class WalkCutter:
    """Keeps the packets that a walk may still need. Any chunking gives the same walks."""

    def __init__(self) -> None:
        self._history: deque[Recording] = deque()
        self._is_long = False
        self._uncut_from: float | None = None
        self._still: Recording | None = None
        self._moved_until = self._lost_until = -math.inf

    def add(self, chunk: Recording) -> None:
        self._history.append(chunk)

    def begin(self, start: float) -> None:
        self._uncut_from, self._is_long = start, False
        calm_until = start - _MARGIN_S
        calm_from = max(calm_until - _STILL_S, self._moved_until + _MARGIN_S)
        calm = calm_from < calm_until and packets_in(Interval(calm_from, calm_until), self._history)
        self._still = calm if calm and calm.duration >= _STILL_S / 2 else None

    def signal_back(self, time_s: float) -> None:
        self._lost_until = time_s

    def pieces(self, *, lasts_until: float) -> Iterator[Cut]:
        """Long motion is cut as it goes on, so that an alert need not wait for its end."""
        while self._uncut_from is not None and lasts_until - self._uncut_from > LONGEST_S:
            self._is_long = True
            yield from self._cut(self._uncut_from, self._uncut_from + PIECE_S)
            self._uncut_from += PIECE_S

    def end(self, end: float, *, lost_from: float) -> Iterator[Cut]:
        """The rest of the motion; that of a long one, in even pieces.

        `lost_from` is when the signal is next lost, or infinite.
        """
        start, self._uncut_from, self._moved_until = self._uncut_from, None, end
        if start is not None:
            count = round((end - start) / PIECE_S) if self._is_long else 1
            for first, last in pairwise(np.linspace(start, end, count + 1).tolist()):
                yield from self._cut(first, last, lost_from)

    def release(self, settled_until: float) -> None:
        """Let go of the packets in which no walk can lie any more."""
        needed = (
            settled_until - _MARGIN_S - _STILL_S if self._uncut_from is None else self._uncut_from
        )
        while self._history and self._history[0].times[-1] < needed:
            self._history.popleft()

    def _cut(self, start: float, end: float, lost_from: float = math.inf) -> Iterator[Cut]:
        if packets := packets_in(span := Interval(start, end), self._history):
            cut = min(start - self._lost_until, lost_from - end) < _MARGIN_S
            yield span, View(packets, still=self._still, cut=cut, is_piece=self._is_long)


def packets_in(span: Interval, chunks: Iterable[Recording]) -> Recording | None:
    """A copy of the packets that consecutive chunks have within `span`, if there are any."""
    near = (c for c in chunks if c.times[0] <= span.end and c.times[-1] >= span.start)
    parts = [part for chunk in near if len(part := chunk.between(span.start, span.end))]
    # Packets on both sides of a change of subcarriers can share an instant.
    return join_commonest(parts) if parts else None
