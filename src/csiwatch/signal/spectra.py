"""Spectra across the band, which compress it, and along time, which show speed."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csiwatch.arrays import TINY, Floats
from csiwatch.recording import Recording
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.resampling import spaced_evenly

DOPPLER_RATE = 100
DOPPLER_HOP_S = 0.04
_FRAME = 16
_TRANSFORM = 24
DOPPLER_HZ = np.fft.rfftfreq(_TRANSFORM, 1 / DOPPLER_RATE)
_DOPPLER_COMPONENTS = 4


class Spectrogram(NamedTuple):
    """Power over time and frequency. `times` are the middles of the frames."""

    times: Floats
    hertz: Floats
    power: Floats
    """`[time, hertz]`"""


def dct_components(values: Floats, count: int) -> Floats:
    """Each link's `count` slowest cosines across the band, as `[packet, channel]`.

    Echoes in a room are short, so these hold the motion and leave most of the noise.
    """
    packets, _, subcarriers = values.shape
    basis = cosines(subcarriers, min(count, subcarriers))
    return (values.reshape(-1, subcarriers) @ basis).reshape(packets, -1)


@cache
def cosines(length: int, count: int) -> Floats:
    """`[length, count]`: the first vectors of the orthonormal DCT-II."""
    basis = np.cos(np.pi / length * np.outer(np.arange(length) + 0.5, np.arange(count)))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def flicker(recording: Recording) -> Spectrogram:
    """How fast the amplitudes flicker, which is how fast a body moves.

    Stored networks were trained on these numbers. For anything new, use `doppler`.
    """
    packets, subcarriers = recording.csi.shape[:2]
    amplitude = np.abs(recording.csi).reshape(packets, subcarriers, -1).mT
    usual = amplitude.mean(axis=0)
    relative = np.divide(amplitude, usual, out=np.ones_like(amplitude), where=usual > 0)
    channels = dct_components(unit_mean(relative) - 1, _DOPPLER_COMPONENTS)
    even = spaced_evenly(channels, recording.times, round(recording.duration * DOPPLER_RATE))
    frames = sliding_window_view(even.astype(np.float32), _FRAME, axis=0)
    frames = frames[:: round(DOPPLER_HOP_S * DOPPLER_RATE)]
    parts = frames.reshape(-1, _FRAME) @ _frame_transform()
    power = np.square(parts).reshape(len(frames), -1, len(DOPPLER_HZ)).mean(axis=1)
    times = recording.times[0] + _FRAME / 2 / DOPPLER_RATE + DOPPLER_HOP_S * np.arange(len(power))
    return Spectrogram(times, DOPPLER_HZ, np.asarray(power + TINY, np.float64))


@cache
def _frame_transform() -> Floats:
    """Removes a frame's mean, tapers it and gives its spectrum's real and imaginary parts."""
    taper = np.hanning(_FRAME + 2)[1:-1]
    spectrum = np.fft.rfft((np.eye(_FRAME) - 1 / _FRAME) * taper, _TRANSFORM)
    return np.hstack([spectrum.real, spectrum.imag]).astype(np.float32)
