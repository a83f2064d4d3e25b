"""Cutting the packets of each motion out of a stream."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from csiwatch.identity.walks import LONGEST_S, PIECE_S
from csiwatch.intervals import Interval
from csiwatch.recording import Recording

Cut = tuple[Interval, Recording]


class WalkCutter:
    """Keeps the packets that a walk may still need. Any chunking gives the same walks."""

    def __init__(self) -> None:
        self._history: deque[Recording] = deque()
        self._began = 0.0
        self._uncut_from: float | None = None

    def add(self, chunk: Recording) -> None:
        self._history.append(chunk)

    def begin(self, start: float) -> None:
        self._began = self._uncut_from = start

    def pieces(self, *, lasts_until: float) -> Iterator[Cut]:
        """Long motion is cut as it goes on, so that an alert need not wait for its end."""
        while self._uncut_from is not None and lasts_until - self._uncut_from > LONGEST_S:
            yield from self._cut(self._uncut_from, self._uncut_from + PIECE_S)
            self._uncut_from += PIECE_S

    def end(self, end: float) -> Iterator[Cut]:
        """The rest of the motion; that of a long one, in even pieces."""
        start, self._uncut_from = self._uncut_from, None
        if start is not None:
            count = 1 if start == self._began else round((end - start) / PIECE_S)
            for piece in pairwise(np.linspace(start, end, count + 1).tolist()):
                yield from self._cut(*piece)

    def release(self, settled_until: float) -> None:
        """Let go of the packets in which no walk can lie any more."""
        needed = settled_until if self._uncut_from is None else self._uncut_from
        while self._history and self._history[0].times[-1] < needed:
            self._history.popleft()

    def _cut(self, start: float, end: float) -> Iterator[Cut]:
        if packets := packets_in(span := Interval(start, end), self._history):
            yield span, packets


def packets_in(span: Interval, chunks: Iterable[Recording]) -> Recording | None:
    """A copy of the packets that consecutive chunks have within `span`, if there are any."""
    near = (c for c in chunks if c.times[0] <= span.end and c.times[-1] >= span.start)
    parts = [part for chunk in near if len(part := chunk.between(span.start, span.end))]
    if not parts:
        return None
    # Packets on both sides of a change of subcarriers can share an instant.
    width = parts[len(parts) // 2].csi.shape[1]
    return Recording.join([part for part in parts if part.csi.shape[1] == width])
