"""The threshold between motion and stillness: valley-emphasis Otsu (Ng, 2006)."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError

BINS = 256


def histogram(image: NDArray[np.float32]) -> NDArray[np.float64]:
    """The share of the image in each of `BINS` equal bins from 0 to 1."""
    levels = np.minimum(image * BINS, BINS - 1).astype(np.uint8)
    return np.bincount(levels.ravel(), minlength=BINS) / levels.size


def valley_otsu(shares: NDArray[np.float64]) -> float:
    """The threshold, from 0 to 1, that splits a histogram well and lies in a valley of it.

    It is the upper edge of the bin t that maximises (1 - p_t)(w0 m0^2 + w1 m1^2), where w and m
    are the share and the mean bin number on each side. A single mode is split too.
    """
    filled = np.flatnonzero(shares)
    if len(filled) < 2:
        raise InputError("the density is the same everywhere, so there is no threshold")
    candidates = np.arange(filled[0], filled[-1])
    weight, moment = np.cumsum(shares), np.cumsum(shares * np.arange(len(shares)))
    below = moment[candidates] ** 2 / weight[candidates]
    above = (moment[-1] - moment[candidates]) ** 2 / (weight[-1] - weight[candidates])
    best = candidates[np.argmax((1 - shares[candidates]) * (below + above))]
    return float(best + 1) / len(shares)
