"""What `csiwatch segment` does with one capture, in whichever process gets it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from csiwatch.cli.console import gap_notices, source_notices
from csiwatch.errors import InputError
from csiwatch.methods import Finder

if TYPE_CHECKING:
    from csiwatch.cli.plot_files import PlotFiles
    from csiwatch.formats.options import ReadOptions
    from csiwatch.offline import Findings


@dataclass(frozen=True)
class SegmentJob:
    method: str | Finder
    settings: dict[str, Any]
    reading: ReadOptions
    plots: PlotFiles | None = None

    def check(self) -> None:
        """Refuse bad settings once, and not for each file."""
        if self.method == "paper":
            from csiwatch.motion.paper import check_settings

            check_settings(**{k: v for k, v in self.settings.items() if k != "drop_corrupt"})
        elif self.method == "default" and not 0 < self.settings["sensitivity"] < math.inf:
            raise InputError("--sensitivity must be a number above 0")

    def __call__(self, file: str) -> dict[str, Any]:
        """The capture's labels as JSON holds them, with the notices for its user."""
        from csiwatch.formats.labels import Labels, Span, document

        found, notices = (
            (self._default(file), []) if self.method == "default" else self._whole(file)
        )
        spans = [Span(interval) for interval in found.intervals]
        labels = Labels(file, spans, found.observed_s, found.source.start_unix)
        notices = [*source_notices(found.source), *notices, *gap_notices(found.gaps)]
        return {**document.to_json(labels), "notices": notices}

    def _default(self, file: str) -> Findings:
        from csiwatch.formats import follow
        from csiwatch.formats.inputs import whole
        from csiwatch.motion.explanation import Explanation
        from csiwatch.motion.judging import Scores
        from csiwatch.offline import scan
        from csiwatch.pipeline import Pipeline

        if not self.plots:
            return scan(Pipeline(**self.settings), follow(file, **self.reading))
        from csiwatch.plots.default_method import draw

        scores: list[Scores] = []
        chunks = list(follow(file, **self.reading))
        found = scan(Pipeline(**self.settings, on_scores=scores.append), chunks)
        seen = Explanation(Scores.join(scores), found.intervals, found.gaps)
        self.plots.save(draw(whole(chunks), seen), file)
        return found

    def _whole(self, file: str) -> tuple[Findings, list[str]]:
        from csiwatch.formats import read
        from csiwatch.motion.paper import Analysis
        from csiwatch.offline import Findings, analyse_whole, find_motion

        if callable(self.method):
            return find_motion(file, method=self.method, **self.reading), []
        recording = read(file, **self.reading)
        analysis = analyse_whole(recording, self.method, **self.settings)
        if self.plots:
            from csiwatch.plots import paper_method, rivals

            if isinstance(analysis, Analysis):
                self.plots.save(paper_method.draw(recording, analysis), file)
            else:
                self.plots.save(rivals.draw(recording, analysis), file)
        found = Findings(analysis.intervals, analysis.gaps, recording.duration, recording.source)
        unused = len(recording) - len(analysis.times)
        notice = f"not used: {unused} packets that lack antennas, repeat, look corrupt or lie alone"
        return found, [notice] if unused else []
