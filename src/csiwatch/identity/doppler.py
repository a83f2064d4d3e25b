"""How fast a walk's amplitudes change, which is how fast the body moves."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csiwatch.arrays import TINY, Floats
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.resampling import spaced_evenly
from csiwatch.signal.spectra import dct_components

_RATE = 100
DOPPLER_HOP_S = 0.04
_FRAME = 16
_TRANSFORM = 24
DOPPLER_HZ = np.fft.rfftfreq(_TRANSFORM, 1 / _RATE)
_COMPONENTS = 4


def doppler_power(relative: Floats, times: Floats) -> Floats:
    """`[frame, DOPPLER_HZ]`, from a walk's `relative` amplitudes and their `times`."""
    channels = dct_components(unit_mean(relative) - 1, _COMPONENTS)
    even = spaced_evenly(channels, times, round((times[-1] - times[0]) * _RATE))
    frames = sliding_window_view(even.astype(np.float32), _FRAME, axis=0)
    frames = frames[:: round(DOPPLER_HOP_S * _RATE)]
    parts = frames.reshape(-1, _FRAME) @ _frame_transform()
    power = np.square(parts).reshape(len(frames), -1, len(DOPPLER_HZ)).mean(axis=1)
    return np.asarray(power + TINY, np.float64)


@cache
def _frame_transform() -> Floats:
    """Removes a frame's mean, tapers it and gives its spectrum's real and imaginary parts."""
    taper = np.hanning(_FRAME + 2)[1:-1]
    spectrum = np.fft.rfft((np.eye(_FRAME) - 1 / _FRAME) * taper, _TRANSFORM)
    return np.hstack([spectrum.real, spectrum.imag]).astype(np.float32)
