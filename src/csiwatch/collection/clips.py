"""Cutting a capture into clips: at its motion, at its labels, or into windows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

import numpy as np

from csiwatch.collection.captures import CaptureLabels
from csiwatch.errors import InputError
from csiwatch.formats import follow
from csiwatch.formats.labels import Span
from csiwatch.formats.labels.packets import read_packet_labels
from csiwatch.formats.options import ReadOptions
from csiwatch.identity.cutting import packets_in
from csiwatch.intervals import Interval
from csiwatch.methods import CutAt, Finder, check_method
from csiwatch.offline import find_motion
from csiwatch.recording import Recording, Source, gaps_in, packets_of

_MOST_WINDOWS = 1_000_000


class Clip(NamedTuple):
    span: Interval
    label: str
    """Empty if it has none."""
    packets: Recording


class Clips(NamedTuple):
    clips: Iterator[Clip]
    source: Source
    gaps: list[Interval]


@dataclass(frozen=True)
class ClipCutter:
    """Its fields are the arguments of `dataset`."""

    cut: CutAt = "motion"
    labels: CaptureLabels | None = None
    wants_labels: bool = False
    """For clips that are not cut at the labels: give each the one that covers most of it."""
    method: str | Finder = "default"
    sensitivity: float = 1.0
    margin_s: float = 0.0
    window_s: float | None = None
    hop_s: float | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if self.cut not in get_args(CutAt):
            raise InputError(f"unknown cut {self.cut!r}; the choices are {get_args(CutAt)}")
        check_method(self.method, self.sensitivity)
        if self.cut != "motion" and (self.method, self.sensitivity) != ("default", 1):
            raise InputError("a method and a sensitivity apply only to clips of found motion")
        if not 0 <= self.margin_s < math.inf:
            raise InputError("the margin must be 0 or more seconds")
        if not all(it is None or 0 < it < math.inf for it in (self.window_s, self.hop_s)):
            raise InputError("a window and its hop must be more than 0 seconds")
        if self.hop_s and not self.window_s:
            raise InputError("a hop needs a window")

    def __call__(self, file: str) -> Clips:
        chunks = list(follow(file, **self.reading))
        packets = packets_of(chunks)
        if not packets:
            raise InputError("there are no packets")
        times = np.concatenate([chunk.times for chunk in packets])
        whole, gaps = Interval(*times[[0, -1]].tolist()), gaps_in(times)
        labelled = self._labels_of(file) if self.cut == "labels" or self.wants_labels else []
        spans = [Span(whole, "")] if self.cut == "whole" else labelled
        if self.cut == "motion":
            found = find_motion(chunks, method=self.method, sensitivity=self.sensitivity)
            spans, gaps = [Span(interval, "") for interval in found.intervals], found.gaps
        clips = (
            Clip(window, span.label or _most_of(window, labelled), clip)
            for span in spans
            for window in self._windows(span.interval, whole)
            if (clip := packets_in(window, packets))
        )
        return Clips(clips, packets[-1].source, gaps)

    def _labels_of(self, file: str) -> list[Span]:
        if self.labels is None:
            return read_packet_labels(file, **self.reading).spans
        return self.labels.spans(file)

    def _windows(self, span: Interval, whole: Interval) -> list[Interval]:
        start = max(span.start - self.margin_s, whole.start)
        end = min(span.end + self.margin_s, whole.end)
        if self.window_s is None:
            return [Interval(start, end)] if start < end else []
        hop_s = self.hop_s or self.window_s
        count = math.floor((end - start - self.window_s) / hop_s + 1e-6) + 1
        if count > _MOST_WINDOWS:
            raise InputError(f"that is more than {_MOST_WINDOWS:,} windows; choose a longer hop")
        starts = (start + number * hop_s for number in range(count))
        return [Interval(at, at + self.window_s) for at in starts]


def _most_of(clip: Interval, spans: list[Span]) -> str:
    best = max(spans, key=lambda span: clip.overlap(span.interval), default=None)
    return best.label if best and clip.overlap(best.interval) else ""
