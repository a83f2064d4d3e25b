"""Telling antennas from a stack of clips, which may have the same shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError

_MOST_LIKELY_ANTENNAS = 4
_BY_CHANCE = 4  # standard errors of a correlation
_SAME_PROFILE = 0.9


def check_not_clips(sample: NDArray[Any], axis: int, shape: tuple[int, ...]) -> list[str]:
    """Refuses an array whose first axis (`axis` of the sample) counts clips, or notes a doubt.

    Antennas hear the same packets, so their gains, phases or disturbances jitter together.
    Clips do not, and those of one link have one profile across the band.
    """
    slices = np.nan_to_num(np.moveaxis(sample, axis, 0), posinf=0, neginf=0)[..., 0]
    slices = slices[slices.any(axis=(1, 2))].astype(complex)
    if len(slices) < 2 or len(sample) < 3:
        return []
    sizes = np.abs(slices)
    gain_steps = np.diff(sizes.mean(axis=2), axis=1)
    turns = np.sin(np.angle((slices[:, 1:] * slices[:, :-1].conj()).sum(axis=2)))
    disturbance_steps = np.diff(np.abs(np.diff(sizes, axis=1)).mean(axis=2), axis=1)
    if (
        max(map(_agreement, (gain_steps, turns, disturbance_steps)))
        > _BY_CHANCE / len(sample) ** 0.5
    ):
        return []
    profiles = sizes.mean(axis=1)
    is_channel = np.diff(profiles, axis=1).std() < profiles.std(axis=1).mean()  # unlike noise
    if is_channel or len(slices) > _MOST_LIKELY_ANTENNAS or _agreement(profiles) > _SAME_PROFILE:
        raise InputError(
            f"an array shaped {shape} looks like {shape[0]} clips rather than antennas; save each "
            "clip in its own file, or if they are antennas, name its axes with axes="
        )
    return [
        f"its first axis was taken for {shape[0]} antennas; if it counts clips, save each alone"
    ]


def _agreement(rows: NDArray[np.float64]) -> float:
    """The median correlation between two rows."""
    with np.errstate(all="ignore"):
        correlations = np.atleast_2d(np.nan_to_num(np.corrcoef(rows)))
    return float(np.median(correlations[np.triu_indices(len(rows), 1)]))
