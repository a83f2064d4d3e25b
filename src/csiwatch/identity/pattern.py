"""What a walk does to the channel, in short windows: its pattern and its mean amplitudes.

Both are those of one body on one route through one room. They are the sharpest evidence while
the room stays as it is, and say little once furniture has moved.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.walks import Walk
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.spectra import dct_components

_COMPONENTS = 18
_FLOOR = 0.03  # of the mean eigenvalue; weaker directions are noise
_MOST_AMPLITUDES = 192


def patterns(walk: Walk, windows: Sequence[slice]) -> Floats:
    """`[window, feature]`: which subcarriers and antennas rise and fall together.

    It is the matrix logarithm of their covariance, on which plain distances compare by ratios in
    every direction. Fixed gains cancel.
    """
    count = max(_COMPONENTS // len(walk.packet_shape.antenna_pairs), 1)
    covariances = []
    for window in windows:
        relative = walk.relative[window]
        channels = dct_components(unit_mean(relative / (relative.mean(axis=0) + TINY)) - 1, count)
        channels -= channels.mean(axis=0)
        # Loud packets, such as glitches and crossings of the link, must not drown the rest.
        power = np.square(channels).sum(axis=1, keepdims=True)
        covariances.append(channels.T @ (channels / (power + power.mean() / 3 + TINY)))
    strengths, directions = np.linalg.eigh(np.array(covariances, np.float64))
    strengths = np.maximum(strengths, 0) / (strengths.mean(axis=1, keepdims=True) + TINY)
    logarithms = (directions * np.log(strengths + _FLOOR)[:, None]) @ directions.mT
    rows, columns = np.triu_indices(logarithms.shape[1])
    weights = np.where(rows == columns, 1, np.sqrt(2))
    return np.asarray(logarithms[:, rows, columns] * weights, np.float32)


def amplitudes(packets: Floats) -> Floats:
    """`[packet, channel]` of `[packet, pair, subcarrier]`, each packet with a mean of 1."""
    _, pairs, subcarriers = packets.shape
    kept = packets[:, :, :: math.ceil(subcarriers / max(_MOST_AMPLITUDES // pairs, 1))]
    return unit_mean(kept.reshape(len(packets), -1))
