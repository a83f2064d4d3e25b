"""The figure of the default method: what changed, by how much, and what was decided."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csiwatch.motion import Explanation
from csiwatch.plots import panels
from csiwatch.recording import Recording

_TITLES = (
    panels.AMPLITUDE_TITLE,
    "Change from the nearest frames",
    "Score and intervals",
)
_LEAST_CHANGE, _LEAST_SCORE = 0.1, 0.01  # smaller values are drawn at the foot of their axis
_MOST_LABELS = 20


def draw(recording: Recording, explanation: Explanation) -> Figure:
    figure, (amplitude, change, result), sides = panels.time_panels(
        recording, _TITLES, side_width=0.2
    )
    panels.draw_amplitude(amplitude, recording)
    _draw_change(change, explanation)
    _draw_scores(result, explanation)
    _draw_histogram(sides[2], result, explanation)
    return figure


def _draw_change(panel: Axes, explanation: Explanation) -> None:
    times, scores, thresholds = explanation.frames
    percent = np.maximum(100 * np.sqrt(scores * thresholds), _LEAST_CHANGE)
    panels.draw_curve(panel, times, percent, label="change")
    panels.draw_curve(panel, times, 100 * np.sqrt(thresholds), label="threshold")
    panel.lines[-1].set_color(panels.THRESHOLD_COLOUR)
    panel.set(yscale="log", ylabel="% of amplitude")
    panel.yaxis.set_major_formatter("{x:g}")
    panel.tick_params(which="minor", labelleft=False)
    panels.draw_legend(panel)


def _draw_scores(panel: Axes, explanation: Explanation) -> None:
    times, scores, _ = explanation.frames
    panels.draw_curve(panel, times, np.maximum(scores, _LEAST_SCORE), label="score")
    panels.draw_intervals(panel, explanation.intervals, explanation.gaps, threshold=1)
    limits = (_LEAST_SCORE / 1.5, 10 * max(scores.max(), 1))
    panel.set(yscale="log", ylim=limits, ylabel="Change / threshold")
    panel.yaxis.set_major_formatter("{x:g}")
    if len(explanation.intervals) <= _MOST_LABELS:
        for interval in explanation.intervals:
            panel.text(
                (interval.start + interval.end) / 2,
                0.96,
                f"{interval.score:.1f}",
                transform=panel.get_xaxis_transform(),
                ha="center",
                va="top",
                fontsize="small",
            )


def _draw_histogram(side: Axes, beside: Axes, explanation: Explanation) -> None:
    scores = np.maximum(explanation.frames.scores, _LEAST_SCORE)
    counts, edges = np.histogram(scores, np.geomspace(*beside.get_ylim(), 40))
    side.set_yscale("log")
    panels.draw_histogram(side, counts, edges, threshold=1)
    side.set(xlabel="Frames", yticks=[])
    side.set_xlim(left=0.5)
