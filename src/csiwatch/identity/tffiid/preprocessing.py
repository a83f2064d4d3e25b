"""From a walk to the network's tokens (sections 3.1 and 3.2)."""

from functools import cache, partial

import numpy as np
import pywt

from csiwatch.identity.signals import (
    DOPPLER_HOP_S,
    DOPPLER_HZ,
    doppler,
    pool,
    resample,
    without_packet_gain,
)
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Floats, Walk

SPECTRUM = slice(-len(DOPPLER_HZ), None)
"""The features that hold the Doppler spectrum."""
AMPLITUDES = slice(None, -len(DOPPLER_HZ))
_CHANNELS = 90
_HAMPEL_REACH = 3
_HAMPEL_DEVIATIONS = 3.0
_MAD_TO_DEVIATION = 1.4826
_SMOOTH_HZ = 10.0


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
    level = min(int(np.log2(max(rate / _SMOOTH_HZ, 2))), pywt.dwt_max_level(len(values), "db3"))
    smooth, *details = pywt.wavedec(np.ascontiguousarray(values.T), "db3", level=level)
    noise = _MAD_TO_DEVIATION * np.median(np.abs(details[-1]), axis=1, keepdims=True)
    shrunk = [detail - np.clip(detail, -noise, noise) for detail in details]
    return np.asarray(pywt.waverec([smooth, *shrunk], "db3")[:, : len(values)].T)


def series(walk: Walk, settings: Settings) -> Floats:
    """`[sample, feature]`: clean amplitudes, their envelopes and the Doppler spectrum.

    The last two carry the fast flicker of a walk, which a low rate and pooling average away.
    """
    return walk.derived(_series_at(settings.rate))


@cache
def _series_at(rate: float) -> partial[Floats]:
    return partial(_series, rate=rate)


def _series(walk: Walk, rate: float) -> Floats:
    packets, links, subcarriers = walk.relative.shape
    kept = np.linspace(0, subcarriers - 1, min(max(_CHANNELS // links, 1), subcarriers))
    channels = without_packet_gain(walk.relative)[:, :, kept.round().astype(int)]
    clean = denoise(hampel(channels.reshape(packets, -1)), walk.rate)
    count = max(round(walk.duration * rate), 2)
    spectrum = np.log(walk.derived(doppler))
    parts = [
        resample(np.hstack([clean, np.abs(clean)]), walk.times, count),
        resample(spectrum, np.arange(len(spectrum)) * DOPPLER_HOP_S, count),
    ]
    return np.hstack(parts, dtype=np.float32)


def align(samples: Floats, settings: Settings) -> Floats:
    """`[token, feature]`: a run of samples stretched to fill the window, and then pooled."""
    even = resample(
        samples, np.arange(len(samples), dtype=float), settings.tokens * settings.pooling
    )
    return pool(even, settings.pooling)


def windows(walk: Walk, settings: Settings) -> Floats:
    """`[window, token, feature]`. Windows of a long walk overlap by about half."""
    samples, length = series(walk, settings), settings.tokens * settings.pooling
    spare = max(len(samples) - length, 0)
    starts = np.linspace(0, spare, int(np.ceil(2 * spare / length)) + 1).astype(int)
    return np.array([align(samples[start : start + length], settings) for start in starts])
