"""The figure of the paper's method, after its figures 12 and 13."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csiwatch.motion.paper import Analysis
from csiwatch.motion.paper.regions import MAJORITY
from csiwatch.plots import panels
from csiwatch.recording import Recording

_TITLES = (
    panels.AMPLITUDE_TITLE,
    "Truncated density image",
    "Column mean and intervals",
)


def draw(recording: Recording, analysis: Analysis) -> Figure:
    figure, (amplitude, density, result), sides = panels.time_panels(
        recording, _TITLES, side_width=0.27
    )
    times = analysis.ratio.times
    panels.draw_amplitude(amplitude, recording)
    bar = panels.draw_image(density, times, analysis.image, limits=(0, 1), label="")
    bar.set_yticks([])  # the histogram beside it has the scale
    density.set_ylabel("Rank")
    _draw_histogram(sides[1], analysis)
    panels.draw_curve(result, times, analysis.column_mean, label="mean")
    panels.draw_intervals(result, analysis.intervals, analysis.gaps, threshold=MAJORITY)
    result.set(ylim=(-0.05, 1.05), ylabel="Share moving")
    return figure


def _draw_histogram(side: Axes, analysis: Analysis) -> None:
    edges = np.linspace(0, 1, len(analysis.histogram) + 1)
    panels.draw_histogram(side, 100 * analysis.histogram, edges, threshold=analysis.threshold)
    side.set_title(f"Threshold {analysis.threshold:.2f}", loc="left", fontsize="medium")
    side.set(xlabel="Share of image (%)", ylabel="Normalised density", xticks=[0.01, 0.1, 1, 10])
    side.yaxis.tick_right()
    side.yaxis.set_label_position("right")
    side.set_xlim(left=0.004)
