"""Outliers and noise along time (paper 2, section 3.1)."""

from typing import Unpack

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording, after_gaps
from csiwatch.signal.polar import has_random_phase, set_sizes

_HAMPEL_REACH = 3
_HAMPEL_DEVIATIONS = 3.0
_MAD_TO_DEVIATION = 1.4826
_SMOOTH_HZ = 10.0
_FEWEST_PACKETS = 10  # for one level of db3


def clean(recording: Input, **reading: Unpack[ReadOptions]) -> Recording:
    """The same packets without spikes and with less noise: a Hampel filter, then wavelets.

    In a raw capture each packet has a random phase, so there the amplitude is cleaned and the
    phase is kept. To clean phase, give it a `phase` or a `ratio`, whose real and imaginary parts
    are cleaned. Nothing is smoothed across a gap of more than 1.5 s, and an antenna that a packet
    lacks stays zero.

    Example:
        >>> spiked = np.ones((100, 4))
        >>> spiked[50] = 9
        >>> round(float(np.max(clean(spiked, rate=100))), 3)
        1.0
    """
    recording = whole(recording, **reading)
    csi, measured = recording.csi.copy(), recording.measured
    is_raw, rate = has_random_phase(recording), recording.rate
    for rx, tx in np.argwhere(measured.any(axis=0)):
        packets = np.flatnonzero(measured[:, rx, tx])
        for run in np.split(packets, after_gaps(recording.times[packets])):
            if len(run) < _FEWEST_PACKETS:
                continue
            values = np.ascontiguousarray(csi[run, :, rx, tx])
            parts = np.abs(values) if is_raw else values.view(np.float32)
            cleaned = np.ascontiguousarray(denoise(hampel(parts), rate), np.float32)
            if is_raw:
                set_sizes(values.view(np.complex64), cleaned.clip(min=0))
            csi[run, :, rx, tx] = values if is_raw else cleaned.view(csi.dtype)
    return recording.with_values(csi)


def hampel(values: Floats) -> Floats:
    """Replace each outlier in `[time, channel]` by the median around it."""
    padded = np.pad(values, ((_HAMPEL_REACH, _HAMPEL_REACH), (0, 0)), "reflect")
    around = [padded[shift : shift + len(values)] for shift in range(2 * _HAMPEL_REACH + 1)]
    median = _median(around)
    deviation = _MAD_TO_DEVIATION * _median([np.abs(other - median) for other in around])
    return np.where(np.abs(values - median) > _HAMPEL_DEVIATIONS * deviation, median, values)


def _median(arrays: list[Floats]) -> Floats:
    """Half a bubble sort on whole arrays, which is many times faster than `np.median`."""
    arrays = list(arrays)
    for last in range(len(arrays) - 1, len(arrays) // 2 - 1, -1):
        for i in range(last):
            pair = arrays[i], arrays[i + 1]
            arrays[i], arrays[i + 1] = np.minimum(*pair), np.maximum(*pair)
    return arrays[len(arrays) // 2]


def denoise(values: Floats, rate: float) -> Floats:
    """Shrink the db3 details of `[time, channel]` by the noise in the finest of them."""
    import pywt

    level = min(int(np.log2(max(rate / _SMOOTH_HZ, 2))), pywt.dwt_max_level(len(values), "db3"))
    smooth, *details = pywt.wavedec(np.ascontiguousarray(values.T), "db3", level=level)
    noise = _MAD_TO_DEVIATION * np.median(np.abs(details[-1]), axis=1, keepdims=True)
    shrunk = [detail - np.clip(detail, -noise, noise) for detail in details]
    return np.asarray(pywt.waverec([smooth, *shrunk], "db3")[:, : len(values)].T)
