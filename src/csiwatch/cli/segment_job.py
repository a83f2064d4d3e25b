"""What `csiwatch segment` does with one capture, in whichever process gets it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from csiwatch.cli.label_results import labels_result
from csiwatch.methods import Finder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from csiwatch.cli.plot_files import PlotFiles
    from csiwatch.formats.options import ReadOptions
    from csiwatch.motion.paper import Analysis
    from csiwatch.motion.rivals import Thresholded
    from csiwatch.offline import Findings
    from csiwatch.recording import Recording


@dataclass(frozen=True)
class SegmentJob:
    method: str | Finder
    settings: dict[str, Any]
    reading: ReadOptions
    plots: PlotFiles | None = None

    def __call__(self, file: str) -> dict[str, Any]:
        from csiwatch.formats import read
        from csiwatch.formats.labels import Span
        from csiwatch.offline import find_motion

        unused = 0
        if self.method != "default":
            recording = read(file, **self.reading)
            found = find_motion(recording, self.method, **self.settings)
            unused = len(recording) - len(found.analysis.times) if found.analysis else 0
            if self.plots and found.analysis:
                self.plots.save(_draw(recording, found.analysis), file)
        elif self.plots:
            found = self._drawn_by_default(file, self.plots)
        else:
            found = find_motion(file, self.method, self.reading, **self.settings)
        notice = f"not used: {unused} packets that lack antennas, repeat, look corrupt or lie alone"
        return labels_result([*map(Span, found.intervals)], found, *[notice] * bool(unused))

    def _drawn_by_default(self, file: str, plots: PlotFiles) -> Findings:
        """Not by `explain`, so that a picture changes nothing in the result."""
        from csiwatch.formats import follow
        from csiwatch.formats.inputs import whole
        from csiwatch.motion.explanation import Explanation
        from csiwatch.motion.judging import Scores
        from csiwatch.offline import find_motion
        from csiwatch.plots.default_method import draw

        scores: list[Scores] = []
        chunks = list(follow(file, **self.reading))
        found = find_motion(chunks, "default", on_scores=scores.append, **self.settings)
        seen = Explanation(Scores.join(scores), found.intervals, found.gaps)
        plots.save(draw(whole(chunks), seen), file)
        return found


def _draw(recording: Recording, analysis: Analysis | Thresholded) -> Figure:
    from csiwatch.motion.paper import Analysis
    from csiwatch.plots import paper_method, rivals

    if isinstance(analysis, Analysis):
        return paper_method.draw(recording, analysis)
    return rivals.draw(recording, analysis)
