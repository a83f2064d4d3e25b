"""From one link's packets to its events. Files and live sources both come through here."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from csiwatch.events import Event, iso_time
from csiwatch.identity.cutting import Cut, WalkCutter
from csiwatch.identity.walk_onset import WalkOnsets
from csiwatch.intervals import Interval
from csiwatch.motion import Segmenter
from csiwatch.motion.blindness import CAUSES
from csiwatch.motion.judging import Scores
from csiwatch.presence_detection import PresenceDetector, PresenceState
from csiwatch.recording import Chunk, Silence, Source

State = Literal["waiting", "still", "motion", "lost"]

STEADY_S = 1.0
"""A signal is back once it has lasted this long. A stray packet now and then is no signal."""

_GAP = "a gap in the capture"


class Pipeline:
    """Chunks in, events out, with no threads or I/O. Any chunking gives the same events.

    Args:
        link: The name that the events carry.
        sensitivity: As for `Segmenter`.
        walks: Also give a `walk` event, with its `view`, for each stretch of motion.
        walking: Also give a `walking` event as soon as a motion shows to be somebody's walk, and
            no robot or fan. It is repeated at most every 10 s. Its time is the walk's beginning.
        presence: Also give `presence` events, with the new `state`. A detector may be given.
        on_scores: Called with the motion scores, as they are judged.

    Attributes:
        state: `waiting`, `still`, `motion` or `lost`.
        loss: Why the signal is lost, while it is.
        source: That of the latest chunk.

    Example:
        >>> from csiwatch.simulation import Home, rest
        >>> pipeline = Pipeline("hall")
        >>> events = pipeline.push(Home(0).walk(0, still_s=3).record()) + pipeline.finish()
        >>> [event.kind for event in events]
        ['motion_start', 'motion_end']
        >>> round(events[0].time_s), sorted(events[1].details)
        (3, ['end_s', 'score', 'start_s'])
        >>> pipeline = Pipeline("bedroom", presence=True)
        >>> for chunk in rest(1, posture="sleeping", duration=60, rate=20).chunks():
        ...     events = pipeline.push(chunk)
        >>> pipeline.presence, pipeline.breaths_per_min is not None
        ('still', True)
    """

    def __init__(
        self,
        link: str = "",
        *,
        sensitivity: float = 1.0,
        walks: bool = False,
        walking: bool = False,
        presence: bool | PresenceDetector = False,
        on_scores: Callable[[Scores], object] | None = None,
    ) -> None:
        self.state: State = "waiting"
        self.loss: str | None = None
        self.source = Source()
        self._link = link
        self._gaps: list[Interval] = []
        self._segmenter = Segmenter(
            sensitivity=sensitivity, on_gap=self._gaps.append, on_scores=on_scores
        )
        self._cutter = WalkCutter() if walks else None
        self._onsets = WalkOnsets(sensitivity) if walking else None
        self._presence = PresenceDetector() if presence is True else presence or None
        self._back_at: float | None = None

    @property
    def score(self) -> float:
        """The latest motion score; 1 is the threshold."""
        return self._segmenter.score

    @property
    def first_time(self) -> float:
        """The start of the stream, on its clock."""
        return self._segmenter.first_time

    @property
    def last_time(self) -> float:
        """Its end so far."""
        return self._segmenter.last_time

    def set_sensitivity(self, sensitivity: float) -> None:
        """For the packets that are judged from now on."""
        self._segmenter.sensitivity = sensitivity
        if self._onsets:
            self._onsets.sensitivity = sensitivity

    @property
    def heard_until(self) -> float:
        """The time of the latest packet that carried new CSI."""
        heard = self._segmenter.heard_until
        start = self.first_time if self.first_time < math.inf else 0.0
        return start if heard is None else heard

    @property
    def presence(self) -> PresenceState:
        """Whether somebody is there. Without `presence=True` it stays `unknown`."""
        return self._presence.latest.state if self._presence else "unknown"

    @property
    def breaths_per_min(self) -> float | None:
        """The rate while breathing is seen. It is health data, so no event carries it."""
        return self._presence.latest.breaths_per_min if self._presence else None

    def run(self, chunks: Iterable[Chunk]) -> Iterator[Event]:
        """The events of a whole input."""
        for chunk in chunks:
            yield from self.push(chunk)
        yield from self.finish()

    def push(self, chunk: Chunk) -> list[Event]:
        """Take the next packets, or a silence, and return the events that are now certain."""
        if isinstance(chunk, Silence):
            events = [*self._report(self._segmenter.advance(chunk.until))]
            if self._segmenter.is_silent:
                events += self._lose(self.heard_until, _GAP)
            return self._with_presence(events)
        self.source = chunk.source
        if not len(chunk):
            return []
        ended = self._segmenter.push(chunk)
        if self._back_at is None:
            self._back_at = float(chunk.times[0])
        if self._cutter:
            self._cutter.add(chunk)
        if self._onsets:
            self._onsets.add(chunk)
        if self._presence:
            self._presence.push(chunk)
        return self._with_presence([*self._report(ended)])

    def lose(self, reason: str) -> list[Event]:
        """The signal has stopped, although no later packet shows a gap yet."""
        events = self.interrupt() + self._with_presence([*self._lose(self.heard_until, reason)])
        self._back_at = None
        return events

    def interrupt(self) -> list[Event]:
        """Close what is open. Pushing may go on."""
        return self._with_presence([*self._report(self._segmenter.interrupt())])

    def finish(self) -> list[Event]:
        """The end of the input. Raises `InputError` if none of it could be judged."""
        return self._with_presence([*self._report(self._segmenter.finish(), at_end=True)])

    def event(self, kind: str, time_s: float, **details: Any) -> Event:
        if (start_unix := self.source.start_unix) is not None:
            details["capture_time"] = iso_time(start_unix + time_s)
        return Event(kind, self._link, time_s, details)

    def _with_presence(self, events: list[Event]) -> list[Event]:
        if not self._presence:
            return events
        mixed = self._presence.interleave(
            events, settled_until=self._segmenter.settled_until, heard_until=self.heard_until
        )
        return [
            it if isinstance(it, Event) else self.event("presence", it.time, state=it.state)
            for it in mixed
        ]

    def _report(self, ended: list[Interval], *, at_end: bool = False) -> Iterator[Event]:
        spans = sorted([(gap, True) for gap in self._gaps] + [(span, False) for span in ended])
        # Only silence can cut a walk short. A blind gap ends where a motion shows.
        losses = [gap.start for gap in self._gaps if not gap.cause]
        losses.append(math.inf if at_end else self.heard_until)
        self._gaps.clear()
        for span, is_gap in spans:
            if is_gap:
                yield from self._lose(span.start, span.cause or _GAP)
                self._back_at = span.end
                if self._cutter and not span.cause:
                    self._cutter.signal_back(span.end)
            else:
                yield from self._start_motion(span.start)
                yield from self._end_motion(span, min(it for it in losses if it > span.start))
        if (start := self._segmenter.moving_since) is not None:
            yield from self._start_motion(start)
        if blind := self._segmenter.blind:
            yield from self._lose(blind.start, blind.cause or _GAP)
        yield from self._recover_if_steady(self._segmenter.seen_until)
        yield from self._walking(self._segmenter.settled_until)
        if self._cutter:
            settled = self._segmenter.settled_until
            yield from map(self._walk, self._cutter.pieces(lasts_until=settled))
            self._cutter.release(settled)

    def _lose(self, time_s: float, reason: str) -> Iterator[Event]:
        yield from self._recover_if_steady(time_s)
        # Whatever was lost before, users must learn why packets that do come are of no use.
        is_news = reason not in (self.loss, _GAP) and not CAUSES.isdisjoint((self.loss, reason))
        if self.state != "lost" or is_news:
            self.state, self.loss = "lost", reason
            yield self.event("signal_lost", time_s, reason=reason)

    def _recover_if_steady(self, until: float) -> Iterator[Event]:
        if self._back_at is not None and until - self._back_at >= STEADY_S:
            yield from self._recover()

    def _recover(self) -> Iterator[Event]:
        if self.state == "lost":
            yield self.event("signal_back", self._back_at or 0.0)
        if self.state != "motion":
            self.state, self.loss, self._back_at = "still", None, math.inf

    def _start_motion(self, start: float) -> Iterator[Event]:
        yield from self._recover()
        if self.state != "motion":
            self.state = "motion"
            if self._cutter:
                self._cutter.begin(start)
            if self._onsets:
                self._onsets.begin(start)
            yield self.event("motion_start", start)

    def _end_motion(self, motion: Interval, lost_from: float) -> Iterator[Event]:
        if self._onsets:
            yield from self._walking(motion.end)
            self._onsets.end()
        if self._cutter:
            yield from map(self._walk, self._cutter.pieces(lasts_until=motion.end))
        self.state = "still"
        yield self.event(
            "motion_end", motion.end, start_s=motion.start, end_s=motion.end, score=motion.score
        )
        if self._cutter:
            yield from map(self._walk, self._cutter.end(motion.end, lost_from=lost_from))

    def _walking(self, settled: float) -> Iterator[Event]:
        for began, sure_at in self._onsets.until(settled) if self._onsets else ():
            if self._cutter:  # pieces that were due first come first, however long the chunk is
                yield from map(self._walk, self._cutter.pieces(lasts_until=sure_at))
            yield self.event("walking", began)

    def _walk(self, cut: Cut) -> Event:
        span, view = cut
        event = self.event("walk", span.end, start_s=span.start, end_s=span.end)
        return replace(event, view=replace(view, link=self._link))
