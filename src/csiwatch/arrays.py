"""Array types, constants and helpers that every layer shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

TINY = 1e-12
LIGHT_M_S = 299_792_458.0


def join_padded(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Join along time, with zeros for the antennas and streams that only some parts have."""
    shapes = {part.shape[1:] for part in parts}
    if len(shapes) == 1:
        return np.concatenate(parts)
    kind = np.result_type(*{part.dtype for part in parts})
    joined, filled = np.zeros((sum(map(len, parts)), *np.max([*shapes], axis=0)), kind), 0
    for part in parts:
        joined[filled:][*map(slice, part.shape)] = part
        filled += len(part)
    return joined
