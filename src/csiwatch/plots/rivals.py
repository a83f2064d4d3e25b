"""The figure of a rival method: its statistic against its threshold."""

from matplotlib.figure import Figure

from csiwatch.motion.rivals import Thresholded
from csiwatch.plots import panels
from csiwatch.recording import Recording


def draw(recording: Recording, found: Thresholded) -> Figure:
    titles = (panels.AMPLITUDE_TITLE, f"{found.name} and intervals")
    figure, (amplitude, result), _ = panels.time_panels(recording, titles)
    panels.draw_amplitude(amplitude, recording)
    panels.draw_curve(result, found.times, found.statistic, label="statistic")
    panels.draw_intervals(result, found.intervals, found.gaps, threshold=found.threshold)
    if found.statistic.min() > 0:
        result.set_yscale("log")
    return figure
