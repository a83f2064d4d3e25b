"""Breathing, as one smooth rhythm that stands out of the channel's slow changes.

The changes from frame to frame are whitened by their own covariance. Hopping, a fan and drift then
count for no more than any other direction, however strong they are, and only a direction that
swings to and fro gathers its power at one rate. The size of a change is no evidence: some empty
rooms change more than others do with somebody in them.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.compiled import kernel
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording
from csiwatch.signal.band_frames import FEATURES, FRAMES_PER_S, BandFrames
from csiwatch.signal.whitening import (
    LAGS,
    WINDOW,
    autocorrelation,
    cut_window,
    damp_outliers,
    dot,
    median_power,
    whiten,
)

STEP_S = 4.0
SHORTEST_S = 12.0
WINDOW_S = WINDOW / FRAMES_PER_S
CLEAR_STRENGTH = 3.0
"""A rhythm this strong is breathing, even where nothing else speaks for a person."""

_RATES_PER_MIN = np.arange(6.5, 36.6, 0.5)  # a peak lies between the first and the last
# Most resting adults breathe 9 to 22 times a minute. Other rates need a clearer peak.
_PLAUSIBILITY = np.interp(_RATES_PER_MIN, (6, 9, 22, 30), (0.7, 1, 1, 0.7))
_MEMORY_S = 80.0
# Deviations of Gaussians: a peak, its background, and one with twice the background's variance.
_WIDTHS_PER_MIN = (0.75, 8.0, 11.3)
_LEAP = 4.0  # a frame with this many times the median power is a step of the radio, or a fidget
_BURST = 1.0  # the same after whitening
_STEP = 9.0  # the same along a rhythm's own direction
_SMOOTH_SHARE = 0.5  # of a rhythm must be left without such steps

_RADIANS = 2 * np.pi * np.arange(WINDOW) / (60 * FRAMES_PER_S)  # at 1 a minute
_WAVES = np.array([f(np.outer(_RATES_PER_MIN, _RADIANS)) for f in (np.cos, np.sin)], np.float32)
_TAPERS = np.exp(-(np.outer(_WIDTHS_PER_MIN, _RADIANS) ** 2) / 2) * np.where(_RADIANS, 2, 1)
# `[width, rate, lag]`: turns an autocorrelation into smoothed power.
_SPECTRA = np.ascontiguousarray((_TAPERS[:, None] * _WAVES[0])[..., :LAGS], np.float32)


class Rhythm(NamedTuple):
    """The clearest rhythm so far. Without one, its rate is NaN and its strength 0."""

    per_min: float
    strength: float
    """How far it stands out. Noise gives up to about 1.5, after any time."""
    recent_strength: float
    """The same, at that rate, in the last window alone."""
    coverage: float
    """The share of the last window's frames that have a packet."""
    noise: float
    """The relative deviation of a band's amplitude in one frame."""


class RhythmTracker:
    """Follows the rhythm from `start` on. Older windows fade, so a steady rate stands out most."""

    def __init__(self, frames: BandFrames, start: float) -> None:
        self.start = start
        self._frames = frames
        self._correlation = np.zeros(LAGS, np.float32)
        self._smoothness = np.zeros(len(_RATES_PER_MIN), np.float32)

    def measure(self, time: float) -> Rhythm:
        """Take in the window that ends at `time`. Call this every `STEP_S`."""
        numbers, levels = self._frames.numbers, self._frames.levels
        return Rhythm._make(
            _measure(numbers, levels, self.start, time, self._correlation, self._smoothness)
        )


def breathing(recording: Input, **reading: Unpack[ReadOptions]) -> float | None:
    """Breaths a minute of somebody who keeps still, or None if no breathing is clear.

    It is the median over the recording, which needs to last about 30 s. Regular pacing passes
    for breathing here; `csiwatch.presence` leaves motion out, and gives the rate over time.

    Example:
        >>> from csiwatch.simulation import rest
        >>> 14 < breathing(rest(1, duration=60, breaths_per_min=15, rate=20).record()) < 16
        True
    """
    frames, rates = BandFrames(), []
    frames.push(whole(recording, **reading))
    times = frames.numbers / FRAMES_PER_S
    for run in np.split(times, np.flatnonzero(np.diff(times) > STEP_S) + 1) if len(times) else ():
        tracker = RhythmTracker(frames, run[0])
        rhythms = map(tracker.measure, np.arange(run[0] + SHORTEST_S, run[-1], STEP_S))
        rates += [rhythm.per_min for rhythm in rhythms if rhythm.strength >= CLEAR_STRENGTH]
    return float(np.median(rates)) if rates else None


def breathing_waveform(recording: Recording, per_min: float) -> tuple[Floats, Floats]:
    """Times in the last `WINDOW_S`, and the channel along the direction that has this rhythm.

    It is not filtered. Its scale and its sign are arbitrary.
    """
    frames = BandFrames()
    frames.push(recording)
    stop = int(frames.numbers[-1]) + 1
    first = max(stop - WINDOW, int(frames.numbers[0]))
    window, known, _ = cut_window(frames.numbers, frames.levels, first, stop)
    white, _ = whiten(window, known)
    swing, _ = _swing(white, int(np.abs(_RATES_PER_MIN - per_min).argmin()))
    return (np.arange(first, stop) + 0.5) / FRAMES_PER_S, swing[: stop - first].cumsum()


@kernel()
def _measure(
    numbers: NDArray[np.int64],
    levels: Floats,
    start: float,
    time: float,
    mean_correlation: Floats,
    smoothness: Floats,
) -> tuple[float, float, float, float, float]:
    stop = math.floor(time * FRAMES_PER_S)
    first = max(stop - WINDOW, math.ceil(start * FRAMES_PER_S) + 1)
    window, heard, count = cut_window(numbers, levels, first, stop)
    coverage = count / max(stop - first, 1)
    if count <= FEATURES:
        return math.nan, 0.0, 0.0, coverage, math.inf
    white, length = whiten(window, heard)
    weights = heard.copy()
    damp_outliers(window, _LEAP, heard, weights)
    damp_outliers(white, _BURST, heard, weights)
    damped, _ = whiten(white, weights)
    if not len(damped):
        return math.nan, 0.0, 0.0, coverage, math.inf
    correlation, noise = autocorrelation(damped), length / math.sqrt(2 * count)

    age = time - start
    weight = 1.0 if age <= WINDOW_S else STEP_S / min(age - WINDOW_S / 2, _MEMORY_S)
    for lag in range(LAGS):
        mean_correlation[lag] += np.float32(weight) * (correlation[lag] - mean_correlation[lag])
    smoothness *= np.float32(1 - STEP_S / WINDOW_S)
    # Chance peaks shrink with more directions, and with a longer look.
    scale = math.sqrt(len(damped) * coverage * min(age, WINDOW_S + _MEMORY_S) / WINDOW_S)
    # A short look keeps the error, which also holds down its chance peaks.
    correction = min(max(age - WINDOW_S, 0.0) / _MEMORY_S, 1.0)
    for prominence, rate, per_min in _peaks(mean_correlation, correction):
        whole, smooth = _smooth_part(white, heard, rate)
        smoothness[max(rate - 2, 0) : rate + 3] += smooth - _SMOOTH_SHARE * whole
        if smoothness[rate] > 0:
            peak, background = _powers(correlation, rate, 0.0)
            recent = math.sqrt(len(damped)) * (peak / background - 1)
            return per_min, scale * prominence, recent, coverage, noise
    return math.nan, 0.0, 0.0, coverage, noise


@kernel()
def _peaks(correlation: Floats, correction: float) -> list[tuple[float, int, float]]:
    """Each peak's prominence, its place, and its rate between the places. The clearest is first."""
    peaks = [(0.0, 0, 0.0)][:0]
    below = at = math.inf
    beneath = 1.0
    for rate in range(len(_RATES_PER_MIN)):
        peak, background = _powers(correlation, rate, correction)
        above = peak - background
        if max(below, 0) < at >= above and rate > 1:
            vertex = (above - below) / (2 * (2 * at - below - above))
            per_min = _RATES_PER_MIN[rate - 1] + vertex * (_RATES_PER_MIN[1] - _RATES_PER_MIN[0])
            prominence = _PLAUSIBILITY[rate - 1] * at / beneath
            place = 0
            while place < len(peaks) and peaks[place][0] > prominence:
                place += 1
            peaks.insert(place, (prominence, rate - 1, per_min))
        below, at, beneath = at, above, background
    return peaks


@kernel(vectorised=True)
def _powers(correlation: Floats, rate: int, correction: float) -> tuple[float, float]:
    """The power at one rate, and around it.

    The changes of white noise curve upwards with the rate, so their mean around a slow rate is too
    high and hides weak breathing. `correction` is the share of that error to take off.
    """
    peak = background = wider = np.float32(0)
    for lag in range(LAGS):
        peak += _SPECTRA[0, rate, lag] * correlation[lag]
        background += _SPECTRA[1, rate, lag] * correlation[lag]
        wider += _SPECTRA[2, rate, lag] * correlation[lag]
    too_high = min(max(float(wider - background), 0.0), float(background) / 2)
    return float(peak), max(float(background) - correction * too_high, 1e-6)


@kernel(vectorised=True)
def _swing(white: Floats, rate: int) -> tuple[Floats, Floats]:
    """`[time]`: the changes in the direction with most of a rhythm, and the wave they follow."""
    cos, sin = _WAVES[0, rate], _WAVES[1, rate]
    amplitudes, spread = np.empty((2, len(white)), np.float32), 0j
    for row in range(len(white)):
        amplitudes[0, row], amplitudes[1, row] = dot(white[row], cos), dot(white[row], sin)
        spread += complex(amplitudes[0, row], amplitudes[1, row]) ** 2
    angle = math.atan2(spread.imag, spread.real) / 2  # the phase that most rows share
    along, across = np.float32(math.cos(angle)), np.float32(math.sin(angle))
    swing = np.zeros(WINDOW, np.float32)
    for row in range(len(white)):
        weight = along * amplitudes[0, row] + across * amplitudes[1, row]
        for t in range(WINDOW):
            swing[t] += weight * white[row, t]
    return swing, along * cos + across * sin


@kernel(vectorised=True)
def _smooth_part(white: Floats, heard: Floats, rate: int) -> tuple[float, float]:
    """A rhythm's power, and what is left without sudden steps: a radio may switch by a clock."""
    swing, wave = _swing(white, rate)
    most = np.float32(_STEP) * median_power(swing * swing, heard)
    whole = usual = lasting = np.float32(0)
    for t in range(WINDOW - 4):
        change, phase = swing[t + 2], wave[t + 2]
        whole += phase * change
        usual += phase * change if change**2 <= most else np.float32(0)
        lasting += phase * _middle(swing[t], swing[t + 1], change, swing[t + 3], swing[t + 4])
    return float(whole), float(min(usual, lasting))


@kernel(inline=True)
def _middle(a: float, b: float, c: float, d: float, e: float) -> float:
    """The median of five."""
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return max(min(low, high), min(max(low, high), e))
