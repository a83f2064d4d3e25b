"""Undoing a radio's gain control, which scales each packet by a factor of its own."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording
from csiwatch.signal.polar import sizes_of


def remove_gain(recording: Input, **reading: Unpack[ReadOptions]) -> Recording:
    """Each packet scaled to a mean amplitude of 1. Its phase is kept.

    Example:
        >>> np.asarray(remove_gain(np.array([[1, 3], [10, 30]]), rate=1)).ravel().tolist()
        [0.5, 1.5, 0.5, 1.5]
    """
    recording = whole(recording, **reading)
    csi, width = recording.csi, math.prod(recording.csi.shape[1:])
    with np.errstate(all="ignore"):
        gains = width / (sizes_of(csi).reshape(-1, width) @ np.ones(width, np.float32))
        gains[~np.isfinite(gains)] = 0
        parts = csi.reshape(-1, width).view(np.float32) * gains[:, None]
    return recording.with_values(parts.view(csi.dtype).reshape(csi.shape))


def unit_mean(amplitudes: NDArray[np.floating]) -> NDArray[np.float32]:
    """`[packet, ...]` with a mean of 1 in each packet, or zeros if it is blank or not finite."""
    scaled = np.array(amplitudes, np.float32, order="C")
    _scale_rows(scaled.reshape(len(scaled), math.prod(scaled.shape[1:])))
    return scaled


@kernel(vectorised=True)
def _scale_rows(rows: NDArray[np.float32]) -> None:
    for row in range(len(rows)):
        total = np.float32(0)
        for k in range(rows.shape[1]):
            total += rows[row, k]
        usable, factor = 0 < total < np.inf, np.float32(rows.shape[1]) / total
        for k in range(rows.shape[1]):
            rows[row, k] = rows[row, k] * factor if usable else np.float32(0)
