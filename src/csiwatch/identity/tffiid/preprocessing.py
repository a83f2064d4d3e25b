"""From a walk to the network's tokens (sections 3.1 and 3.2)."""

from functools import cache, partial

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.identity.doppler import DOPPLER_HOP_S, DOPPLER_HZ
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Walk
from csiwatch.signal.cleaning import denoise, hampel
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.resampling import pool, spaced_evenly

SPECTRUM = slice(-len(DOPPLER_HZ), None)
"""The features that hold the Doppler spectrum."""
AMPLITUDES = slice(None, -len(DOPPLER_HZ))
_CHANNELS = 90


def series(walk: Walk, settings: Settings) -> Floats:
    """`[sample, feature]`: clean amplitudes, their envelopes and the Doppler spectrum.

    The last two carry the fast flicker of a walk, which a low rate and pooling average away.
    """
    return walk.derived(_series_at(settings.rate))


@cache
def _series_at(rate: float) -> partial[Floats]:
    return partial(_series, rate=rate)


def spread_channels(packets: Floats) -> Floats:
    """`[packet, channel]` of `[packet, pair, subcarrier]`: about the paper's 90, evenly spread."""
    _, pairs, subcarriers = packets.shape
    kept = np.linspace(0, subcarriers - 1, min(max(_CHANNELS // pairs, 1), subcarriers))
    return packets[:, :, kept.round().astype(int)].reshape(len(packets), -1)


def _series(walk: Walk, rate: float) -> Floats:
    clean = denoise(hampel(spread_channels(unit_mean(walk.relative)) - 1), walk.rate)
    count = max(round(walk.duration * rate), 2)
    spectrum = np.log(walk.doppler)
    parts = [
        spaced_evenly(np.hstack([clean, np.abs(clean)]), walk.times, count),
        spaced_evenly(spectrum, np.arange(len(spectrum)) * DOPPLER_HOP_S, count),
    ]
    return np.hstack(parts, dtype=np.float32)


def align(samples: Floats, settings: Settings) -> Floats:
    """`[token, feature]`: a run of samples stretched to fill the window, and then pooled."""
    even = spaced_evenly(
        samples, np.arange(len(samples), dtype=float), settings.tokens * settings.pooling
    )
    return pool(even, settings.pooling)


def windows(walk: Walk, settings: Settings) -> Floats:
    """`[window, token, feature]`. Windows of a long walk overlap by about half."""
    samples, length = series(walk, settings), settings.tokens * settings.pooling
    spare = max(len(samples) - length, 0)
    starts = np.linspace(0, spare, int(np.ceil(2 * spare / length)) + 1).astype(int)
    return np.array([align(samples[start : start + length], settings) for start in starts])
