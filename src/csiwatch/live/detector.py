"""From a link's packets to its events, in the order of its clock."""

from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from csiwatch.identity.walks import LONGEST_S, PIECE_S, packets_in
from csiwatch.intervals import Interval
from csiwatch.live.events import Event, iso_time
from csiwatch.motion import Segmenter
from csiwatch.recording import GAP_S, Recording

State = Literal["waiting", "still", "motion", "lost"]

STEADY_S = 1.0
"""A signal is back once it has lasted this long. A stray packet now and then is no signal."""

_HINDSIGHT_S = 8.0  # more than the segmenter takes to settle a start or an end


class Detector:
    """Calls `emit` with each event, and `on_walk` with the packets of each stretch of motion."""

    def __init__(
        self,
        link: str,
        emit: Callable[[Event], None],
        on_walk: Callable[[Interval, Recording], None] | None = None,
        *,
        sensitivity: float = 1.0,
    ) -> None:
        self.state: State = "waiting"
        self.loss: str | None = None
        """Why the signal is lost, while it is."""
        self.motions: deque[tuple[float, float | None]] = deque(maxlen=60)
        """The latest starts and ends; motion that goes on has no end."""
        self._link, self._emit, self._on_walk = link, emit, on_walk
        self._gaps: list[Interval] = []
        self._segmenter = Segmenter(sensitivity=sensitivity, on_gap=self._gaps.append)
        self._back_at: float | None = None
        self._start_unix: float | None = None
        self._history: deque[Recording] = deque()
        self._unjudged_from = 0.0

    @property
    def score(self) -> float:
        return self._segmenter.score

    @property
    def heard_until(self) -> float:
        return self._segmenter.heard_until or 0.0

    def push(self, chunk: Recording) -> None:
        self._start_unix = chunk.source.start_unix
        if self._back_at is None:
            self._back_at = float(chunk.times[0])
        ended = self._segmenter.push(chunk)
        if self._on_walk:
            self._history.append(chunk)
        self._report(ended)
        if self.state == "motion":
            self._judge_pieces(until=self.heard_until - _HINDSIGHT_S)
        self._trim_history()

    def lose(self, reason: str) -> None:
        """The signal has stopped, although no later packet shows a gap yet."""
        self.interrupt()
        self._lose(self.heard_until, reason)
        self._back_at = None

    def interrupt(self) -> None:
        self._report(self._segmenter.interrupt())

    def finish(self) -> None:
        self._report(self._segmenter.finish())

    def announce(self, kind: str, time_s: float, person: str | None = None, **details: Any) -> None:
        if self._start_unix is not None:
            details["capture_time"] = iso_time(self._start_unix + time_s)
        self._emit(Event(kind, self._link, time_s, details, person))

    def _report(self, ended: list[Interval]) -> None:
        spans = sorted([(gap, True) for gap in self._gaps] + [(span, False) for span in ended])
        self._gaps.clear()
        for span, is_gap in spans:
            if is_gap:
                self._lose(span.start, "a gap in the capture")
                self._back_at = span.end
            else:
                self._start_motion(span.start)
                self._end_motion(span)
        if (start := self._segmenter.moving_since) is not None:
            self._start_motion(start)
        self._recover_if_steady(self.heard_until)

    def _lose(self, time_s: float, reason: str) -> None:
        self._recover_if_steady(time_s)
        if self.state != "lost":
            self.state, self.loss = "lost", reason
            self.announce("signal_lost", time_s, reason=reason)

    def _recover_if_steady(self, until: float) -> None:
        if self._back_at is not None and until - self._back_at >= STEADY_S:
            self._recover()

    def _recover(self) -> None:
        was = self.state
        if was in ("waiting", "lost"):
            self.state, self.loss = "still", None
        if was == "lost":
            self.announce("signal_back", self._back_at or 0.0)

    def _start_motion(self, start: float) -> None:
        self._recover()
        if self.state != "motion":
            self.state, self._unjudged_from = "motion", start
            self.motions.append((start, None))
            self.announce("motion_start", start)

    def _end_motion(self, motion: Interval) -> None:
        self._judge_pieces(until=motion.end)
        self.state, self.motions[-1] = "still", (motion.start, motion.end)
        self.announce(
            "motion_end", motion.end, start_s=motion.start, end_s=motion.end, score=motion.score
        )
        self._judge(until=motion.end)

    def _trim_history(self) -> None:
        heard = self.heard_until
        needed = self._unjudged_from if self.state == "motion" else heard - _HINDSIGHT_S
        while self._history and self._history[0].times[-1] < needed:
            self._history.popleft()
        # A frozen radio's packets come after all that was heard, without end.
        while len(self._history) > 1 and self._history[-2].times[0] > heard + GAP_S + _HINDSIGHT_S:
            del self._history[-2]

    def _judge_pieces(self, *, until: float) -> None:
        """Long motion is judged as it goes on, so that an alert need not wait for its end."""
        while until - self._unjudged_from > LONGEST_S:
            self._judge(until=self._unjudged_from + PIECE_S)

    def _judge(self, *, until: float) -> None:
        span, self._unjudged_from = Interval(self._unjudged_from, until), until
        if self._on_walk and (walk := packets_in(span, self._history)):
            self._on_walk(span, walk)
