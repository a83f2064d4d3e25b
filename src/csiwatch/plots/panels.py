"""The parts that the figures share. Each draws a bounded number of columns, whatever the input."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from csiwatch.intervals import Interval
from csiwatch.recording import GAP_S, Recording, after_gaps
from csiwatch.replacing import replacing
from csiwatch.signal.antenna_ratio import relative_amplitude

MOTION_COLOUR = "#e69f00"
THRESHOLD_COLOUR = "#c1272d"
CURVE_COLOUR = "#1f3b57"
GAP_COLOUR = "#d0d0d0"
AMPLITUDE_TITLE = "Amplitude, against each subcarrier's median"

_COLUMNS = 1500
_LEFT, _RIGHT, _TOP, _BOTTOM, _BETWEEN = 0.085, 0.92, 0.68, 0.55, 0.42  # shares, then inches


def time_panels(
    recording: Recording, titles: Sequence[str], *, side_width: float = 0.03
) -> tuple[Figure, list[Axes], list[Axes]]:
    """A figure of titled panels that share the time axis, and hidden axes to the right of each."""
    height = _TOP + _BOTTOM + 1.5 * len(titles) + _BETWEEN * (len(titles) - 1)
    figure = Figure(figsize=(9, height), dpi=200)
    # Fixed margins: a layout engine would draw the figure twice.
    grid = figure.add_gridspec(
        len(titles),
        2,
        width_ratios=[1, side_width],
        left=_LEFT,
        right=_RIGHT,
        top=1 - _TOP / height,
        bottom=_BOTTOM / height,
        hspace=_BETWEEN / 1.5,
        wspace=0.055,
    )
    panels = [figure.add_subplot(grid[row, 0]) for row in range(len(titles))]
    sides = [figure.add_subplot(grid[row, 1], visible=False) for row in range(len(titles))]
    for letter, panel, title in zip("abcdefgh", panels, titles, strict=False):
        panel.set_title(f"({letter}) {title}", loc="left", fontsize="medium")
        panel.set_xlim(recording.times[0], recording.times[-1])
        panel.ticklabel_format(axis="x", style="plain", useOffset=False)
        panel.tick_params(labelbottom=panel is panels[-1])
    panels[-1].set_xlabel("Time (s)")
    return figure, panels, sides


def one_a_column(recording: Recording) -> Recording:
    """Few enough packets to draw, of a recording that fills the panel. Its gaps stay the same."""
    step_s = min(recording.duration / _COLUMNS, GAP_S / 4)
    columns = (recording.times - recording.times[0]) // step_s
    is_first = np.diff(columns, prepend=-1) > 0
    return recording[is_first | (np.diff(recording.times, append=np.inf) > step_s)]


def draw_amplitude(panel: Axes, recording: Recording) -> None:
    """Each subcarrier's amplitude against its median, with the receiver's gain taken out."""
    # Single packets, because the mean of a column would smooth the motion away.
    firsts, _ = _columns(panel, recording.times)
    sample = recording[np.unique(firsts)]
    amplitude = relative_amplitude(sample)
    decibels = 20 * np.log10(np.maximum(amplitude.values.real, 1e-3))
    # A sender that changes its number of streams also changes what each one looks like.
    layouts = sample.measured.sum(axis=(1, 2))[np.searchsorted(sample.times, amplitude.times)]
    for layout in np.unique(layouts):
        decibels[:, layouts == layout] -= np.median(decibels[:, layouts == layout], 1)[:, None]
    limit = max(1.0, float(np.percentile(np.abs(decibels), 99)))
    shown = np.searchsorted(amplitude.times, recording.times[firsts], "right") - 1
    _show(panel, recording.times, decibels[:, shown.clip(0)], "dB", "RdBu_r", (-limit, limit))
    panel.set_ylabel("Subcarrier")


def draw_image(
    panel: Axes,
    times: NDArray[np.float64],
    image: NDArray[Any],
    *,
    limits: tuple[float, float],
    label: str,
    colours: str = "viridis",
) -> Axes:
    """An image `[row, time]`, grey in gaps. Returns its colour bar, which has the `label`."""
    firsts, counts = _columns(panel, times)
    means = np.add.reduceat(image, firsts, axis=1, dtype=np.float32) / counts
    return _show(panel, times, means, label, colours, limits)


def draw_curve(
    panel: Axes, times: NDArray[np.float64], values: NDArray[Any], *, label: str
) -> None:
    """A curve that is broken at gaps. Where a column has many values it covers their range."""
    if len(times) > 2 * _COLUMNS:
        firsts = np.unique(_columns(panel, times)[0])
        breaks = 2 * np.flatnonzero(_in_gap(times, times[firsts])[1:]) + 2
        extremes = [np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)]
        times, values = times[firsts].repeat(2), np.column_stack(extremes).ravel()
    else:
        breaks = after_gaps(times)
    broken_times = np.insert(times, breaks, np.nan)
    broken_values = np.insert(values.astype(float), breaks, np.nan)
    panel.plot(broken_times, broken_values, color=CURVE_COLOUR, linewidth=0.9, label=label)


def draw_intervals(
    panel: Axes, intervals: Sequence[Interval], gaps: Sequence[Interval], *, threshold: float
) -> None:
    """The threshold, shading for motion and gaps, and a legend. Call it after `draw_curve`."""
    draw_threshold(panel, threshold, label="threshold")
    for spans, colour, label in ((intervals, MOTION_COLOUR, "motion"), (gaps, GAP_COLOUR, "gap")):
        shade(panel, [(span.start, span.duration) for span in spans], colour, label)
    draw_legend(panel)


def draw_threshold(panel: Axes, level: float, *, label: str | None = None) -> None:
    panel.axhline(level, color=THRESHOLD_COLOUR, linewidth=0.9, ls="--", label=label)


def draw_histogram(
    side: Axes, counts: NDArray[Any], edges: NDArray[Any], *, threshold: float
) -> None:
    """On its side, so that it shares the scale of the panel beside it."""
    side.set_visible(True)
    side.stairs(counts, edges, orientation="horizontal", fill=True, color=CURVE_COLOUR)
    draw_threshold(side, threshold)
    side.set(ylim=(edges[0], edges[-1]), xscale="log")
    side.xaxis.set_major_formatter("{x:g}")
    side.minorticks_off()


def shade(panel: Axes, bars: Sequence[tuple[float, float]], colour: str, label: str) -> None:
    """Colour the panel's whole height from each start, for each duration."""
    if bars:
        panel.broken_barh(
            bars,
            (0, 1),
            transform=panel.get_xaxis_transform(),
            color=colour,
            alpha=0.4,
            linewidth=0.3,  # so that an interval thinner than a pixel shows
            label=label,
        )


def draw_legend(panel: Axes) -> None:
    panel.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=4,
        frameon=False,
        fontsize="small",
        borderaxespad=0,
        columnspacing=1,
    )


def save(figure: Figure, path: str | PathLike[str], *, title: str = "") -> None:
    """Write a figure in the format of the path's suffix, under a title that is plain text."""
    path = Path(path)
    figure.suptitle(title, x=_LEFT, y=0.985, ha="left", fontweight="bold", parse_math=False)
    with replacing(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a title in another script
        # The maker's name lets a command tell its own picture, which it may replace.
        format = path.suffix[1:].lower()
        maker = {"png": "Software", "pdf": "Creator", "svg": "Creator"}.get(format)
        figure.savefig(partial, format=format, metadata={maker: "csiwatch"} if maker else None)


def _columns(panel: Axes, times: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each column's first index in `times` and its count. An empty one borrows the next packet."""
    edges = np.linspace(*panel.get_xlim(), _COLUMNS, endpoint=False)
    firsts = np.searchsorted(times, edges).clip(max=len(times) - 1)
    return firsts, np.diff(firsts, append=len(times)).clip(min=1)


def _in_gap(times: NDArray[np.float64], moments: NDArray[np.float64]) -> NDArray[np.bool_]:
    padded = np.concatenate([[-np.inf], times, [np.inf]])
    after = np.searchsorted(times, moments)
    return np.asarray(padded[after + 1] - padded[after] > GAP_S)


def _show(
    panel: Axes,
    times: NDArray[np.float64],
    columns: NDArray[Any],
    label: str,
    colours: str,
    limits: tuple[float, float],
) -> Axes:
    start, end = panel.get_xlim()
    middles = start + (np.arange(_COLUMNS) + 0.5) * (end - start) / _COLUMNS
    panel.set_facecolor(GAP_COLOUR)
    image = panel.imshow(
        np.where(_in_gap(times, middles), np.nan, columns),
        extent=(start, end, 0.5, len(columns) + 0.5),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        cmap=colours,
        vmin=limits[0],
        vmax=limits[1],
    )
    bar = panel.inset_axes((1.015, 0, 0.02, 1))
    panel.figure.colorbar(image, bar, label=label)
    return bar
