"""From each subcarrier's density to one image (section 4.5), and the alternatives of 5.4.3."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.motion.paper.selection import sorted_rows

Fusion = Literal["truncated", "truncated-mean", "all", "all-mean"]

LOW = 15 / 30
TOP = 5 / 30


def normalise(density: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each subcarrier's density over its largest finite one. An infinite density becomes 1."""
    peaks = density.max(axis=1, keepdims=True)
    if np.isfinite(peaks).all():
        return np.asarray(density / peaks)
    tiny = np.finfo(np.float32).tiny
    peaks = density.max(axis=1, keepdims=True, where=np.isfinite(density), initial=tiny)
    return np.asarray(np.minimum(density / peaks, np.float32(1)))


def truncate(
    normalised: NDArray[np.float32], *, low: float = LOW, top: float = TOP
) -> NDArray[np.float32]:
    """Sort each packet's densities, and drop the shares `low` and `top` of them (equation 11).

    At least one row remains.

    Example:
        >>> truncate(np.float32([[5], [1], [4], [2], [6], [3]])).ravel()
        array([4., 5.], dtype=float32)
    """
    check_shares(low, top)
    rows = len(normalised)
    first = min(round(low * rows), rows - 1)
    last = max(rows - round(top * rows), first + 1)
    return sorted_rows(normalised, range(first, last))


def check_shares(low: float, top: float) -> None:
    if not (low >= 0 and top >= 0 and low + top < 1):
        raise InputError(
            f"the truncated shares must be 0 or more and sum to under 1, not {low:g} and {top:g}"
        )


def fuse(
    normalised: NDArray[np.float32],
    *,
    fusion: Fusion | int = "truncated",
    low: float = LOW,
    top: float = TOP,
) -> NDArray[np.float32]:
    """The image `[row, packet]` that is thresholded. A number picks that subcarrier alone."""
    if fusion not in (*get_args(Fusion), *range(len(normalised))):
        raise InputError(
            f"the fusion is one of {', '.join(get_args(Fusion))} "
            f"or a subcarrier below {len(normalised)}, not {fusion!r}"
        )
    if not isinstance(fusion, str):
        return normalised[fusion : fusion + 1]
    image = truncate(normalised, low=low, top=top) if "truncated" in fusion else normalised
    return np.asarray(image.mean(axis=0, keepdims=True)) if fusion.endswith("mean") else image
