"""A capture's amplitude, phase and Doppler, under its labels."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csiwatch import signal
from csiwatch.arrays import TINY
from csiwatch.errors import InputError
from csiwatch.formats.labels import Span
from csiwatch.plots.comparison import draw_tracks
from csiwatch.plots.panels import draw_image, one_a_column, time_panels
from csiwatch.recording import Recording
from csiwatch.signal.echoes import usual_packets
from csiwatch.signal.spectra import Spectrogram

_DOPPLER_RANGE_DB = 40


def draw(recording: Recording, labels: Sequence[Span] | None = None) -> Figure:
    """Amplitude and phase are those of the strongest antenna. What it lacks has no panel."""
    if not recording.duration > 0:
        raise InputError("a plot needs packets at two times or more")
    recording = usual_packets(recording)
    sample = one_a_column(recording)
    levels = np.abs(sample.csi).sum(axis=(0, 1))
    rx, tx = np.unravel_index(levels.argmax(), levels.shape)
    where = f" of rx {rx}, tx {tx}" if levels.size > 1 else ""
    images = {f"Amplitude{where}": (signal.amplitude(sample), "viridis", "")}
    if recording.csi.dtype.kind == "c":
        images[f"Sanitised phase{where}"] = signal.phase(sample), "RdBu_r", "rad"
    doppler = None
    with suppress(InputError):
        doppler = signal.doppler(recording)
    titles = ["Labels"] * (labels is not None) + [*images]
    figure, panels, _ = time_panels(
        recording, titles + ([_title(recording, doppler)] if doppler else [])
    )
    if labels is not None:
        first, last = recording.times[[0, -1]]
        shown = [it for it in labels if it.interval.end >= first and it.interval.start <= last]
        names = dict.fromkeys(span.label for span in shown)
        draw_tracks(
            panels.pop(0), {it: [s for s in shown if s.label == it] for it in names}, titled=False
        )
    for panel, (values, colours, unit) in zip(panels, images.values(), strict=False):
        image = np.nan_to_num(values.csi[:, :, rx, tx].real.T)
        low, high = np.percentile(image, [1, 99])
        limits = (-max(high, -low), max(high, -low)) if unit else (low, high)
        draw_image(panel, sample.times, image, limits=limits, label=unit, colours=colours)
        panel.set_ylabel("Subcarrier")
    if doppler:
        _draw_doppler(panels[-1], doppler)
    return figure


def _title(recording: Recording, doppler: Spectrogram) -> str:
    title = "Doppler, positive towards the link" if doppler.hertz[0] else "Doppler, without a sign"
    cadence = signal.cadence(recording)
    return f"{title}; {cadence:.2f} steps a second" if cadence else title


def _draw_doppler(panel: Axes, doppler: Spectrogram) -> None:
    decibels = 10 * np.log10(doppler.power.T + TINY)
    decibels -= np.median(decibels)
    top = max(float(np.percentile(decibels, 99.8)), _DOPPLER_RANGE_DB / 2)
    limits = max(top - _DOPPLER_RANGE_DB, -5), top
    draw_image(
        panel, doppler.times.astype(float), decibels, limits=limits, label="dB", colours="magma"
    )
    half = (doppler.hertz[1] - doppler.hertz[0]) / 2
    panel.images[0].set_extent(
        (*panel.get_xlim(), doppler.hertz[0] - half, doppler.hertz[-1] + half)
    )
    panel.set_ylabel("Hz")
