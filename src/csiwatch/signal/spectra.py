"""Spectra across the band, which compress it, and along time, which show speed."""

from functools import cache
from typing import NamedTuple

import numpy as np

from csiwatch.arrays import Floats

LOWEST_DOPPLER_RATE = 40.0
"""Fewer packets a second cannot follow the Doppler shift of a walk."""


class Spectrogram(NamedTuple):
    """Power over time and frequency. `times` are the middles of the frames."""

    times: Floats
    hertz: Floats
    power: Floats
    """`[time, hertz]`"""


def dct_components(values: Floats, count: int) -> Floats:
    """Each antenna pair's `count` slowest cosines across the band, as `[packet, channel]`.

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
