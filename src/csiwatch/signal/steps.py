"""Cadence, from the trunk's surge: in each step its speed rises and falls by about a tenth.

That stretches and shrinks the whole Doppler spectrum, whichever way each path points. The rate of
stretching is found as in optical flow, and its periodogram has a line at the cadence.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Unpack, cast

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import TINY, Floats
from csiwatch.compiled import kernel
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording
from csiwatch.signal.doppler_shift import HIGHEST_HZ, is_moving, short_spectra
from csiwatch.signal.echoes import find_echoes, steady_rate, usual_packets
from csiwatch.signal.spectra import LOWEST_DOPPLER_RATE, Spectrogram

CADENCES = np.geomspace(1.0, 2.8, 413)
"""The steps a second that are tried, a quarter of a percent apart. None is preferred."""
_WINDOW_S, _HOP_S = 0.28, 0.04
_EVENNESS = 0.5  # weak paths show the surge too
_COMPRESSION = 0.35  # and so do weak ridges of the spectrum
_LEVELLING_S = 0.5
_PAUSE_S, _SHORTEST_S, _LONGEST_S = 1.5, 2.5, 15.0
_BACKGROUND = (0.4, 3.0)  # times the cadence, so that no cadence is favoured
_HIGHEST_BACKGROUND_HZ = 5.0  # the window smooths faster rhythms away
_TRANSFORM = 8192
_LINE_STRENGTH = 8.0  # of steps that show, over the background
_SHOWN = 0.3  # the share of walks in which they do
_LEAST_ODDS = 2.0  # for steps at any cadence, against none
_CLOSE = 0.08
_LEAST_LEAD = 3.0  # over any cadence that is not close


def cadence(recording: Input | Sequence[Input], **reading: Unpack[ReadOptions]) -> float | None:
    """Steps a second, from 1 to 2.8, or None if no steps show.

    In each step the trunk speeds up and slows down, which stretches and shrinks the whole Doppler
    spectrum. This takes the periodogram of that stretching, with no preferred value. It answers if
    steps are twice as likely as none, and one cadence is three times as likely as any other that
    is 8 % away.

    It needs 40 packets a second and several seconds of walking towards the link or away, and does
    best with two antennas. Walks across a link, as through a doorway, hardly ever show steps.
    Squats and other rhythmic movements can pass for steps. Identity does not use this figure.

    Args:
        recording: One link, or a list of the links that saw the same walk. Their evidence is
            added up, so their clocks need not be aligned.

    Example:
        >>> from csiwatch.simulation import Home
        >>> home = Home(1)
        >>> round(cadence(home.walk(0).record()) / home.person(0).cadence, 1)
        1.0
        >>> print(cadence(home.timeline(10, people=[]).record()))
        None
    """
    links = recording if isinstance(recording, list | tuple) else [cast(Input, recording)]
    odds = sum((step_odds(whole(link, **reading)) for link in links), np.zeros(len(CADENCES)))
    best, likelihood = int(odds.argmax()), np.exp(odds - odds.max())
    is_clear = odds[best] + math.log(likelihood.mean()) >= math.log(_LEAST_ODDS)
    leads = likelihood[np.abs(CADENCES / CADENCES[best] - 1) > _CLOSE].max() * _LEAST_LEAD <= 1
    is_peak = 0 < best < len(CADENCES) - 1
    return float(CADENCES[best]) if is_clear and leads and is_peak else None


def step_odds(recording: Recording) -> Floats:
    """For each of `CADENCES`, the log of how much likelier it is than no steps. These add up."""
    odds = np.zeros(len(CADENCES))
    recording = usual_packets(recording)
    rate = min(steady_rate(recording.times), 2 * HIGHEST_HZ)
    for echoes in (
        find_echoes(recording, rate, evenness=_EVENNESS) if rate >= LOWEST_DOPPLER_RATE else ()
    ):
        spectra = short_spectra(echoes, rate, _WINDOW_S, _HOP_S)
        for walk, moving in _walks(spectra) if spectra else ():
            hop_s = float(walk.times[1] - walk.times[0])
            line = _periodogram(_surge(walk, moving, hop_s), hop_s)
            shown = line * _LINE_STRENGTH / (1 + _LINE_STRENGTH) - math.log1p(_LINE_STRENGTH)
            odds += np.logaddexp(math.log(1 - _SHOWN), math.log(_SHOWN) + shown)
    return odds


def _walks(spectra: Spectrogram) -> Iterator[tuple[Spectrogram, NDArray[np.bool_]]]:
    """Stretches of motion, each so short that its steps stay in phase, and which frames move."""
    times, hertz, power = spectra
    moving = is_moving(power)
    pauses = np.flatnonzero(np.diff(times[moving]) > _PAUSE_S) + 1
    for frames in np.split(np.flatnonzero(moving), pauses):
        if len(frames) * _HOP_S >= _SHORTEST_S:
            count = math.ceil((times[frames[-1]] - times[frames[0]]) / _LONGEST_S)
            for piece in np.array_split(np.arange(frames[0], frames[-1] + 1), count):
                yield Spectrogram(times[piece], hertz, power[piece]), moving[piece]


def _surge(walk: Spectrogram, moving: NDArray[np.bool_], hop_s: float) -> Floats:
    """How fast the spectrum stretches from each frame to the next, in no unit."""
    shape = (walk.power / (walk.power.sum(axis=1, keepdims=True) + TINY)) ** _COMPRESSION
    stretch = _stretch(np.asarray(shape, np.float32), walk.hertz.astype(np.float32)) * moving[1:]
    # Half levelled: a loud moment tells more than a quiet one, but must not drown the rest.
    stretch /= (_smoothed(np.square(stretch), _LEVELLING_S / hop_s) + TINY) ** 0.25
    return np.asarray(stretch - _smoothed(stretch, _LEVELLING_S / hop_s))


@kernel(vectorised=True)
def _stretch(shape: NDArray[np.float32], hertz: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each frame's change, times the slope across the shifts, weighted by the shift."""
    stretch, last = np.empty(len(shape) - 1), len(hertz) - 1
    both, change = np.empty(len(hertz), np.float32), np.empty(len(hertz), np.float32)
    for frame in range(len(stretch)):
        for k in range(len(hertz)):
            both[k] = shape[frame + 1, k] + shape[frame, k]
            change[k] = (shape[frame + 1, k] - shape[frame, k]) * hertz[k]
        inner = np.float32(0)
        for k in range(last - 1):
            inner += (both[k + 2] - both[k]) * change[k + 1]
        ends = (both[1] - both[0]) * change[0] + (both[last] - both[last - 1]) * change[last]
        stretch[frame] = -(inner / 2 + ends)
    return stretch


def _periodogram(surge: Floats, hop_s: float) -> Floats:
    """The power at each of `CADENCES`, over the mean power of the rhythms beside it."""
    power = np.abs(np.fft.rfft(surge, _TRANSFORM)) ** 2
    hertz, lobe = np.fft.rfftfreq(_TRANSFORM, hop_s), 1 / (len(surge) * hop_s)
    low, high = np.outer(_BACKGROUND, CADENCES).clip(max=_HIGHEST_BACKGROUND_HZ)
    edges = np.array([low, CADENCES - lobe, CADENCES + lobe, high])
    below, _, above = np.diff(np.interp(edges, hertz, power.cumsum() * hertz[1]), axis=0)
    beside = (below + above) / (high - low - 2 * lobe)
    return np.asarray(np.interp(CADENCES, hertz, power) / (beside + TINY))


def _smoothed(values: Floats, deviation: float) -> Floats:
    reach = round(3 * deviation)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    mirrored = np.concatenate([values, values[::-1]])
    padded = mirrored.take(np.arange(-reach, len(values) + reach), mode="wrap")
    return np.convolve(padded, bell / bell.sum(), "valid")
