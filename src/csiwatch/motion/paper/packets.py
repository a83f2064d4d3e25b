"""Which packets are judged: none that is blank, repeated, corrupt or alone between gaps."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from csiwatch.arrays import TINY
from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.motion.paper.selection import sorted_rows
from csiwatch.recording import GAP_S, Recording, after_gaps, gaps_in, rate_of
from csiwatch.signal.antenna_ratio import Ratio

_REACH, _REACH_S = 10, 0.5
_CORRUPT = 1.8
_ROWS = 10  # a corrupt packet is so across the band


def usable(ratio: Ratio, *, drop_corrupt: bool = True) -> Ratio:
    """Without the packets that repeat the one before, and perhaps without the corrupt ones."""
    ratio = _without_repeats(ratio)
    if len(ratio.times) < 2:
        raise InputError("nothing to judge: the CSI is blank or never changes")
    if drop_corrupt and (corrupt := corrupt_packets(ratio)).any():
        return _only(ratio, ~corrupt)
    return ratio


def corrupt_packets(ratio: Ratio) -> NDArray[np.bool_]:
    """`[packet]`: those that lie farther from their neighbours than the neighbours do from theirs.

    Both distances are medians. So a step in the channel is kept, and so is motion, in which all
    packets lie apart, while a second state of the channel in a minority of packets is dropped.
    """
    reach = min(_REACH, max(round(_REACH_S * rate_of(ratio.times)), 2))
    rows = ratio.values[:: max(len(ratio.values) // _ROWS, 1)]
    # A subcarrier with a small denominator is noisier by orders of magnitude.
    sample = np.arange(1, rows.shape[1], rows.shape[1] // 500 + 1)
    steps = np.median(np.abs(rows[:, sample] - rows[:, sample - 1]), axis=1)
    distances = np.zeros((2 * reach + 1, rows.shape[1]), np.float32)
    for row, step in zip(rows, np.maximum(steps, steps.mean() / 10 + TINY), strict=True):
        padded = np.pad(row, reach, "reflect")
        _add_distances(padded.real / step, padded.imag / step, distances)
    (apart,) = sorted_rows(distances, range(reach + 1, reach + 2))
    around = sliding_window_view(np.pad(apart, 2 * reach, "reflect"), len(apart))
    (usual,) = sorted_rows(around, range(2 * reach, 2 * reach + 1))
    corrupt: NDArray[np.bool_] = (apart > _CORRUPT * usual) & (usual > 0)
    corrupt[1:-1] &= ratio.times[2:] - ratio.times[:-2] <= GAP_S  # or it would make or widen a gap
    return corrupt


@kernel(vectorised=True)
def _add_distances(
    real: NDArray[np.float32], imag: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    x, y = real[len(out) // 2 :], imag[len(out) // 2 :]
    for neighbour in range(len(out)):
        x_other, y_other, total = real[neighbour:], imag[neighbour:], out[neighbour]
        for i in range(len(total)):
            total[i] += abs(x[i] - x_other[i]) + abs(y[i] - y_other[i])


def unjudged(recording: Recording, ratio: Ratio) -> list[Interval]:
    """Where none of the recording's packets is left in `ratio`."""
    return gaps_in(np.r_[recording.times[0], ratio.times, recording.times[-1]])


def _without_repeats(ratio: Ratio) -> Ratio:
    """Drop exact copies of the packet before, so that a frozen radio is a gap and not stillness."""
    repeats = np.arange(1, len(ratio.times))
    for row in ratio.values:
        repeats = repeats[row[repeats] == row[repeats - 1]]
    keep = np.ones(len(ratio.times), np.bool_)
    keep[repeats] = False
    return _only(ratio, keep) if len(repeats) else ratio


def _only(ratio: Ratio, keep: NDArray[np.bool_]) -> Ratio:
    return Ratio(ratio.values.compress(keep, axis=1), ratio.times[keep], ratio.pair, ratio.kept)


def whole_windows(ratio: Ratio, window: int) -> tuple[Ratio, list[slice]]:
    """Split at gaps, and drop what is shorter than a window: its density would be too high."""
    cuts = after_gaps(ratio.times)
    lengths = np.diff(cuts, prepend=0, append=len(ratio.times))
    whole = lengths >= window
    if not whole.all():
        ratio = _only(ratio, np.repeat(whole, lengths))
    return ratio, [slice(*ends) for ends in pairwise([0, *np.cumsum(lengths[whole]).tolist()])]
