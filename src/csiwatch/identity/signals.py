"""The steps on `[time, channel]` arrays that both encoders share."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csiwatch.identity.walks import Floats, Walk

DOPPLER_RATE = 100
DOPPLER_HOP_S = 0.04
_FRAME = 16
_TRANSFORM = 24
DOPPLER_HZ = np.fft.rfftfreq(_TRANSFORM, 1 / DOPPLER_RATE)
_DOPPLER_RIPPLES = 4
TINY = 1e-12


def without_packet_gain(relative: Floats) -> Floats:
    """`[packet, link, subcarrier]` about zero, freed of the radio's gain control."""
    return np.asarray(relative / (relative.mean(axis=(1, 2), keepdims=True) + TINY) - 1)


def ripples(values: Floats, count: int) -> Floats:
    """Each link's `count` slowest cosines across the band, as `[packet, channel]`.

    Echoes in a room are short, so these hold the motion and leave most of the noise.
    """
    packets, _, subcarriers = values.shape
    basis = _cosines(subcarriers, min(count, subcarriers))
    return (values.reshape(-1, subcarriers) @ basis).reshape(packets, -1)


@cache
def _cosines(length: int, count: int) -> Floats:
    basis = np.cos(np.pi / length * np.outer(np.arange(length) + 0.5, np.arange(count)))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def interpolate(values: Floats, times: Floats, wanted: Floats) -> Floats:
    """Linear interpolation of every channel (paper 2, equation 2)."""
    place = np.interp(wanted, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    share = (place - before).astype(values.dtype)[:, None]
    return np.asarray(values[before] + share * (values[before + 1] - values[before]))


def pool(values: Floats, size: int) -> Floats:
    """Means of `size` consecutive samples (paper 2, equation 1)."""
    return np.asarray(values.reshape(-1, size, values.shape[1]).mean(axis=1))


def resample(values: Floats, times: Floats, count: int) -> Floats:
    """`count` evenly spaced samples: interpolated from fewer packets, or means of more."""
    size = max(round(len(times) / count), 1)
    return pool(interpolate(values, times, np.linspace(times[0], times[-1], count * size)), size)


def doppler(walk: Walk) -> Floats:
    """`[frame, DOPPLER_HZ]`: how fast the amplitudes flicker, which is how fast the body moves."""
    channels = ripples(without_packet_gain(walk.relative), _DOPPLER_RIPPLES)
    even = resample(channels, walk.times, round(walk.duration * DOPPLER_RATE))
    frames = sliding_window_view(even.astype(np.float32), _FRAME, axis=0)
    frames = frames[:: round(DOPPLER_HOP_S * DOPPLER_RATE)]
    parts = frames.reshape(-1, _FRAME) @ _frame_transform()
    power = np.square(parts).reshape(len(frames), -1, len(DOPPLER_HZ)).mean(axis=1)
    return np.asarray(power + TINY, np.float64)


@cache
def _frame_transform() -> Floats:
    """Removes a frame's mean, tapers it and gives its spectrum's real and imaginary parts."""
    taper = np.hanning(_FRAME + 2)[1:-1]
    spectrum = np.fft.rfft((np.eye(_FRAME) - 1 / _FRAME) * taper, _TRANSFORM)
    return np.hstack([spectrum.real, spectrum.imag]).astype(np.float32)
