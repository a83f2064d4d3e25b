"""Packets at irregular times, as evenly spaced samples."""

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.recording import Recording


def resample(recording: Recording, *, rate: float) -> Recording:
    """`rate` packets a second, from the first packet's time to the last's."""
    if (count := round(recording.duration * rate)) < 2:
        raise InputError(f"{recording.duration:.2f} s are too short to resample at {rate:g}/s")
    parts = recording.csi.reshape(len(recording), -1).view(np.float32)
    even = spaced_evenly(np.column_stack([recording.times, parts]), recording.times, count)
    csi = even[:, 1:].astype(np.float32).view(recording.csi.dtype)
    return Recording(
        csi.reshape(count, *recording.csi.shape[1:]),
        even[:, 0],
        subcarriers=recording.subcarriers,
        source=recording.source,
    )


def interpolate(values: Floats, times: Floats, wanted: Floats) -> Floats:
    """Linear interpolation of every channel (paper 2, equation 2)."""
    place = np.interp(wanted, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    share = (place - before).astype(values.dtype)[:, None]
    return np.asarray(values[before] + share * (values[before + 1] - values[before]))


def pool(values: Floats, size: int) -> Floats:
    """Means of `size` consecutive samples (paper 2, equation 1)."""
    return np.asarray(values.reshape(-1, size, values.shape[1]).mean(axis=1))


def spaced_evenly(values: Floats, times: Floats, count: int) -> Floats:
    """`count` evenly spaced samples: interpolated from fewer packets, or means of more."""
    size = max(round(len(times) / count), 1)
    return pool(interpolate(values, times, np.linspace(times[0], times[-1], count * size)), size)
