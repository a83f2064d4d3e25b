"""Outliers and noise along time (paper 2, section 3.1)."""

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.recording import Recording

_HAMPEL_REACH = 3
_HAMPEL_DEVIATIONS = 3.0
_MAD_TO_DEVIATION = 1.4826
_SMOOTH_HZ = 10.0


def clean(recording: Recording) -> Recording:
    """The Hampel filter and then wavelet denoising, on real and imaginary parts alike."""
    parts = recording.csi.reshape(len(recording), -1).view(np.float32)
    cleaned = np.ascontiguousarray(denoise(hampel(parts), recording.rate), np.float32)
    return recording.with_values(cleaned.view(recording.csi.dtype).reshape(recording.csi.shape))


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
