"""Whole inputs, through the pipeline: a file is a stream that ends."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.formats.inputs import Input, chunks_of, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval
from csiwatch.methods import Finder, check_method
from csiwatch.motion.blindness import CAUSES
from csiwatch.pipeline import Pipeline
from csiwatch.presence_detection import PresenceDetector, PresenceReading, PresenceSpan
from csiwatch.presence_detection.spans import SpanJoiner
from csiwatch.presence_detection.tuning import DEFAULT, PresenceTuning
from csiwatch.recording import LEAST_OBSERVED_S, Chunk, Source, View

if TYPE_CHECKING:
    from csiwatch.motion.paper import Analysis
    from csiwatch.motion.rivals import Thresholded

_log = logging.getLogger("csiwatch")


@dataclass
class Findings:
    """What a pipeline saw in a whole input."""

    intervals: list[Interval] = field(default_factory=list)
    gaps: list[Interval] = field(default_factory=list)
    duration: float = 0.0
    source: Source = field(default_factory=Source)
    analysis: "Analysis | Thresholded | None" = None
    """The stages of the paper's method or of a rival."""

    @property
    def observed_s(self) -> float:
        return self.duration - sum(gap.duration for gap in self.gaps)

    @property
    def saw_nothing(self) -> bool:
        """Whether the link could not see at any time, which is never "no motion"."""
        is_blind = any(gap.cause for gap in self.gaps)
        return is_blind and not self.intervals and self.observed_s < LEAST_OBSERVED_S

    def report_blindness(self) -> None:
        """For callers whose result has no place for gaps: refuse if all is unseen, or log it."""
        for cause in dict.fromkeys(gap.cause for gap in self.gaps if gap.cause):
            if self.saw_nothing:
                raise InputError(f"cannot tell whether anybody moved, as {cause}")
            unseen_s = sum(gap.duration for gap in self.gaps if gap.cause == cause)
            _log.warning("nothing is known about %.1f s, as %s", unseen_s, cause)


def segment(
    recording: Input,
    *,
    method: str | Finder = "default",
    sensitivity: float = 1.0,
    **reading: Unpack[ReadOptions],
) -> list[Interval]:
    """The intervals in which somebody moved, in order, on the recording's clock.

    Args:
        recording: At least a second of CSI: a `Recording`, a capture's path, or chunks.
        method: `"default"`, `"paper"` for the published density method, or one of its rivals:
            `"variance"`, `"correlation"` or `"envelope"`. Or your own function, from a
            `Recording` to intervals or to pairs of start and end.
        sensitivity: For the default method; see `Segmenter`.
        reading: For a path, the options of `read`.

    Raises:
        InputError: If the link could not see at any time. That is never "no motion". If it
            could not see for a part of the time, that is logged.

    Example:
        >>> from csiwatch.simulation import Home
        >>> (walk,) = segment(Home(0).walk(0, still_s=3).record())
        >>> round(walk.start), walk.score > 1
        (3, True)
    """
    found = find_motion(recording, method, reading, sensitivity=sensitivity)
    found.report_blindness()
    return found.intervals


def find_motion(
    recording: Input,
    method: str | Finder,
    reading: ReadOptions | None = None,
    *,
    sensitivity: float = 1.0,
    **settings: Any,
) -> Findings:
    """`settings` go to `Pipeline`, `paper.analyse` or the rival."""
    check_method(method, sensitivity)
    if method == "default":
        pipeline = Pipeline(sensitivity=sensitivity, **settings)
        return scan(pipeline, chunks_of(recording, **reading or {}))
    recording = whole(recording, **reading or {})
    if callable(method):
        intervals = _as_intervals(method(recording))
        return Findings(intervals, recording.gaps(), recording.duration, recording.source)
    seen = _analyser(method)(recording, **settings)
    return Findings(seen.intervals, seen.gaps, recording.duration, recording.source, seen)


def _as_intervals(found: Iterable[Any]) -> list[Interval]:
    items = list(found) if isinstance(found, Iterable) else [found]
    try:
        return sorted(it if isinstance(it, Interval) else Interval(*map(float, it)) for it in items)
    except TypeError:
        raise InputError("a method must return intervals, or pairs of start and end") from None


def _analyser(method: str) -> "Callable[..., Analysis | Thresholded]":
    if method == "paper":
        from csiwatch.motion.paper import analyse

        return analyse
    from csiwatch.motion.rivals import RIVALS

    return RIVALS[method]


def presence(
    recording: Input, *, sensitivity: float = 1.0, **reading: Unpack[ReadOptions]
) -> list[PresenceSpan]:
    """Spans that cover a recording, each `moving`, `still`, `empty` or `unknown`.

    Args:
        recording: A `Recording`, a capture's path, or chunks. `empty` takes half a minute.
        sensitivity: For motion; see `Segmenter`.
        reading: For a path, the options of `read`.

    Raises:
        InputError: If nothing could be judged: the input is under a second long, blank or frozen.
            Time in which the link could not see is `unknown`.

    Example:
        >>> from csiwatch.simulation import rest
        >>> last = presence(rest(1, posture="sleeping", duration=60, rate=20).chunks())[-1]
        >>> last.state, last.breaths_per_min is not None
        ('still', True)
    """
    return scan_presence(chunks_of(recording, **reading), sensitivity)[1]


def scan_presence(
    chunks: Iterable[Chunk],
    sensitivity: float,
    on_reading: Callable[[PresenceReading], object] | None = None,
    tuning: PresenceTuning = DEFAULT,
) -> tuple[Findings, list[PresenceSpan]]:
    joiner = SpanJoiner()

    def note(reading: PresenceReading) -> None:
        joiner.add(reading)
        if on_reading:
            on_reading(reading)

    pipeline = Pipeline(sensitivity=sensitivity, presence=PresenceDetector(note, tuning))
    return scan(pipeline, chunks), joiner.spans(pipeline.first_time, pipeline.last_time)


def find_walks(
    recording: Input,
    found: Findings | None = None,
    *,
    link: str = "",
    **reading: Unpack[ReadOptions],
) -> Iterator[View]:
    """The packets of each motion, with long ones cut into pieces.

    `found` is filled along the way, for callers who must know what the link could not see.
    """
    events = _noted(
        Pipeline(link, walks=True), chunks_of(recording, **reading), found or Findings()
    )
    return (event.view for event in events if event.view)


def scan(pipeline: Pipeline, chunks: Iterable[Chunk]) -> Findings:
    deque(_noted(pipeline, chunks, found := Findings()), maxlen=0)
    return found


def _noted(pipeline: Pipeline, chunks: Iterable[Chunk], found: Findings) -> Iterator[Event]:
    """The events of a whole input, which are also summed up in `found`."""
    loss = None
    for event in pipeline.run(chunks):
        if event.kind == "motion_end":
            motion = event.details
            found.intervals.append(Interval(motion["start_s"], motion["end_s"], motion["score"]))
        elif event.kind in ("signal_lost", "signal_back"):
            found.gaps += _gap(loss, event.time_s)
            loss = event if event.kind == "signal_lost" else None
        yield event
    found.gaps += _gap(loss, pipeline.last_time)
    found.duration, found.source = pipeline.last_time - pipeline.first_time, pipeline.source


def _gap(loss: Event | None, end: float) -> list[Interval]:
    """The gap from a `signal_lost` event up to `end`, if there is one."""
    if loss is None or end <= loss.time_s:
        return []
    reason = loss.details["reason"]
    return [Interval(loss.time_s, end, cause=reason if reason in CAUSES else None)]
