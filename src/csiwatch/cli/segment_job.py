"""What `csiwatch segment` does with one capture, in whichever process gets it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from csiwatch.cli.batching import printable
from csiwatch.cli.notices import gap_notices, source_notices
from csiwatch.errors import InputError
from csiwatch.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from csiwatch.recording import Source


class _Found(NamedTuple):
    intervals: list[Interval]
    gaps: list[Interval]
    duration: float
    source: Source
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class SegmentJob:
    method: str
    settings: dict[str, Any]
    reading: dict[str, Any]
    plot: Path | None = None
    root: Path | None = None
    """With several captures, the folder whose tree their plots repeat."""

    def check(self) -> None:
        """Refuse bad settings once, and not for each file."""
        if self.method == "paper":
            from csiwatch.motion.paper import check_settings

            check_settings(**self.settings)
        elif not 0 < self.settings["sensitivity"] < math.inf:
            raise InputError("--sensitivity must be a number above 0")

    def __call__(self, file: str) -> dict[str, Any]:
        """The capture's labels as JSON holds them, with the notices for its user."""
        from csiwatch.formats.labels import Labels, Span, document

        found = self._paper(file) if self.method == "paper" else self._default(file)
        labels = Labels(
            file,
            [Span(interval) for interval in found.intervals],
            found.duration - sum(gap.duration for gap in found.gaps),
            found.source.start_unix,
        )
        notices = [*source_notices(found.source), *found.notices, *gap_notices(found.gaps)]
        return {**document.to_json(labels), "notices": notices}

    def _default(self, file: str) -> _Found:
        return self._explained(file) if self.plot else self._streamed(file)

    def _explained(self, file: str) -> _Found:
        from csiwatch.formats import read
        from csiwatch.motion import explain
        from csiwatch.plots.default_method import draw

        recording = read(file, **self.reading)
        seen = explain(recording, **self.settings)
        self._save(draw(recording, seen), file)
        return _Found(seen.intervals, seen.gaps, float(recording.times[-1]), recording.source)

    def _streamed(self, file: str) -> _Found:
        from csiwatch.formats import stream
        from csiwatch.motion import Segmenter

        intervals: list[Interval] = []
        gaps: list[Interval] = []
        segmenter = Segmenter(**self.settings, on_gap=gaps.append)
        for chunk in stream(file, **self.reading):
            intervals += segmenter.push(chunk)
            if len(chunk):
                last = chunk
        intervals += segmenter.finish()  # it refuses an input without packets
        return _Found(intervals, gaps, float(last.times[-1]), last.source)

    def _paper(self, file: str) -> _Found:
        from csiwatch.formats import read
        from csiwatch.motion.paper import analyse

        recording = read(file, **self.reading)
        analysis = analyse(recording, **self.settings)
        if self.plot:
            from csiwatch.plots.paper_method import draw

            self._save(draw(recording, analysis), file)
        notices: tuple[str, ...] = ()
        if unused := len(recording) - len(analysis.ratio.times):
            notices = (f"not used: {unused} packets that lack the antennas, repeat or lie alone",)
        return _Found(
            analysis.intervals, analysis.gaps, recording.duration, recording.source, notices
        )

    def _save(self, figure: Figure, file: str) -> None:
        from csiwatch.plots import save

        assert self.plot
        target, capture = self.plot, Path(file)
        if self.root:
            folder = target.with_suffix("") / capture.parent.resolve().relative_to(self.root)
            folder.mkdir(parents=True, exist_ok=True)
            target = folder / f"{capture.name}{target.suffix}"
        save(figure, target, title=printable(capture.name))
