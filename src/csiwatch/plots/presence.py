"""The figure of presence: the states, the evidence for breathing, its rate, and some breaths."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csiwatch.plots import panels
from csiwatch.presence_detection import PresenceReading, PresenceSpan
from csiwatch.presence_detection.tuning import DEFAULT
from csiwatch.recording import Recording
from csiwatch.signal.breathing_rhythm import STEP_S, WINDOW_S, breathing_waveform

_TITLES = (
    panels.AMPLITUDE_TITLE,
    "Rhythm and state",
    "Breathing rate",
    "The clearest breaths",
)
_COLOURS = {
    "moving": panels.MOTION_COLOUR,
    "still": "#009e73",
    "empty": "#a8d4f2",
    "unknown": "#a0a0a0",
}


def draw(
    recording: Recording, spans: Sequence[PresenceSpan], readings: Sequence[PresenceReading]
) -> Figure:
    figure, (amplitude, states, rates, breaths), _ = panels.time_panels(recording, _TITLES)
    panels.draw_amplitude(amplitude, recording)
    _draw_states(states, spans, readings)
    _draw_rates(rates, spans)
    _draw_breaths(breaths, rates, recording, readings)
    return figure


def _draw_states(
    panel: Axes, spans: Sequence[PresenceSpan], readings: Sequence[PresenceReading]
) -> None:
    for state, colour in _COLOURS.items():
        joined = [[*run] for key, run in groupby(spans, lambda span: span.state) if key == state]
        bars = [(run[0].start, run[-1].end - run[0].start) for run in joined]
        panels.shade(panel, bars, colour, state)
    strengths = np.array([it.rhythm.strength if it.rhythm else np.nan for it in readings])
    times = [reading.time for reading in readings]
    panel.plot(times, strengths, ".-", color=panels.CURVE_COLOUR, linewidth=0.9, markersize=2)
    panels.draw_threshold(panel, DEFAULT.found_strength)
    highest = np.nanmax(strengths, initial=2 * DEFAULT.found_strength)
    panel.set(ylim=(0, 1.1 * highest), ylabel="Strength")
    panels.draw_legend(panel)


def _draw_rates(panel: Axes, spans: Sequence[PresenceSpan]) -> None:
    seen = [(it.breaths_per_min, it.start, it.end) for it in spans if it.breaths_per_min]
    if seen:
        panel.hlines(*np.transpose(seen), color=panels.CURVE_COLOUR, linewidth=2)
    panel.set(ylim=(5, 38), ylabel="Breaths a minute")
    panel.tick_params(labelbottom=True)
    panel.grid(axis="y", linewidth=0.3)


def _draw_breaths(
    panel: Axes, overview: Axes, recording: Recording, readings: Sequence[PresenceReading]
) -> None:
    """One window at a scale of its own, so that breaths show in a recording of any length."""
    panel.set(yticks=[], ylabel="Channel")
    left, bottom, width, height = panel.get_position().bounds
    panel.set_position((left, bottom, width, 0.85 * height))  # room for the times above
    windows, since = [], float(recording.times[0])
    for time, _, rate, rhythm in readings:
        if not rhythm:  # motion began or ended, or the signal did
            since = time
        elif rate and time - since > 2 * STEP_S:
            windows.append((rhythm.recent_strength, max(since, time - WINDOW_S), time, rate))
    if not windows:
        panel.text(0.5, 0.5, "no breathing seen", transform=panel.transAxes, ha="center")
        return
    _, start, end, rate = max(windows)
    times, swing = breathing_waveform(recording.between(start, end), rate)
    panel.plot(times, swing, color=panels.CURVE_COLOUR, linewidth=0.9)
    panel.set_xlim(start, end)
    panels.shade(overview, [(start, end - start)], panels.GAP_COLOUR, "shown in (d)")
    panels.draw_legend(overview)
