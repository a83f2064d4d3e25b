"""The stages of the paper's method, in order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval
from csiwatch.motion.paper.density import knn_density, spatial_density, temporal_density
from csiwatch.motion.paper.fusion import LOW, TOP, Fusion, check_shares, fuse, normalise
from csiwatch.motion.paper.packets import unjudged, usable, whole_windows
from csiwatch.motion.paper.regions import column_mean, find_intervals, open_and_close
from csiwatch.motion.paper.threshold import histogram, valley_otsu
from csiwatch.recording import Recording, rate_of
from csiwatch.signal.antenna_ratio import AntennaPair, Ratio, csi_ratio

Constraint = Literal["both", "spatial", "temporal"]

WINDOW_S = 0.55
MORPHOLOGY_S = 1.0
MAX_N_INDEX = 5000
"""A window of 2.5 s on each side at 2,000 packets a second; the cost grows with it."""


@dataclass(frozen=True)
class Analysis:
    """Every stage's result. All arrays but `histogram` have one column for each of `times`."""

    ratio: Ratio
    """The CSI ratio of the packets that were used."""
    stretches: list[slice]
    """The columns of each run of packets between gaps."""
    n_index: int
    """The packets on each side of a neighbourhood."""
    k: int
    """Which neighbour counts."""
    density: NDArray[np.float32]
    """`[subcarrier, packet]`."""
    normalised: NDArray[np.float32]
    """The densities, from 0 to 1."""
    image: NDArray[np.float32]
    """`[row, packet]`: what fusion kept of those."""
    histogram: NDArray[np.float64]
    """The share of the image's values in each bin."""
    threshold: float
    """By Otsu's method with valley emphasis."""
    moving: NDArray[np.bool_]
    """Where the image is below the threshold, after morphology."""
    column_mean: NDArray[np.float32]
    """`[packet]`: the share of the rows that are `moving`."""
    intervals: list[Interval]
    """When somebody moved."""
    gaps: list[Interval]
    """Where the recording has no usable packets, so that nothing is known."""

    @property
    def times(self) -> NDArray[np.float64]:
        return self.ratio.times


def analyse(
    recording: Input,
    *,
    window_s: float = WINDOW_S,
    neighbours: float = 1.0,
    low: float = LOW,
    top: float = TOP,
    morphology_s: float = MORPHOLOGY_S,
    pair: AntennaPair | None = None,
    undo_quarter_turns: bool = True,
    drop_corrupt: bool = True,
    constraint: Constraint = "both",
    fusion: Fusion | int = "truncated",
    **reading: Unpack[ReadOptions],
) -> Analysis:
    """Segment a recording as the paper does; the defaults are its values at 100 packets a second.

    The method assumes that the recording has both stillness and motion. Its settings are seconds
    and shares, so they mean the same at any packet rate and on any radio.

    Args:
        recording: A `Recording` or a path. With one antenna, amplitudes stand in for the ratio.
        window_s: N_index, the reach of the neighbourhood on each side, in seconds. The default of
            0.55 is the paper's 55 packets. It may come to at most 5,000 packets.
        neighbours: K, as a share of the 2 N_index packets in the neighbourhood. 1 is K = 110.
        low: N_low, as a share of the subcarriers. The default of 1/2 is 15 of 30.
        top: N_top, as a share of the subcarriers. The default of 1/6 is 5 of 30.
        morphology_s: Holes and specks shorter than this are removed; 1 by default. The paper
            gives no size.
        pair: The antennas to divide, as `AntennaPair(numerator, denominator, tx)`. By default,
            the pair whose weaker antenna is strongest; the paper does not say.
        undo_quarter_turns: Remove a radio's jumps by 90 degrees, which the paper does not mention.
        drop_corrupt: Leave out the packets that `corrupt_packets` finds; the paper does not.
        constraint: `"both"`, or one of the paper's two ablations of the density: `"spatial"`
            (section 5.4.1) and `"temporal"` (section 5.4.2).
        fusion: `"truncated"` is the paper's AsymT. The others are `"truncated-mean"`, `"all"`,
            `"all-mean"`, and the row of one subcarrier.

    Example:
        >>> from csiwatch.simulation import trial
        >>> found = analyse(trial(0, action="walking", faults=False).record())
        >>> len(found.intervals), found.k == 2 * found.n_index
        (1, True)
    """
    check_settings(
        window_s=window_s, neighbours=neighbours, low=low, top=top, morphology_s=morphology_s
    )
    if constraint not in get_args(Constraint):
        raise InputError(
            f"the constraint is one of {', '.join(get_args(Constraint))}, not {constraint!r}"
        )
    recording = whole(recording, **reading)
    if not recording.rate:
        raise _too_short(recording, window_s)
    ratio = csi_ratio(recording, pair=pair, undo_quarter_turns=undo_quarter_turns)
    ratio = usable(ratio, drop_corrupt=drop_corrupt)
    rate = rate_of(ratio.times)
    n_index = max(1, round(window_s * rate))
    k = max(1, round(neighbours * 2 * n_index))
    ratio, stretches = whole_windows(ratio, 2 * n_index + 1)
    if not stretches:
        raise _too_short(recording, window_s)
    if n_index > MAX_N_INDEX:
        raise InputError(f"the window is {n_index} packets a side; the limit is {MAX_N_INDEX}")

    density = _density(ratio.values, stretches, constraint, n_index, k)
    normalised = normalise(density)
    image = fuse(normalised, fusion=fusion, low=low, top=top)
    shares = histogram(image)
    threshold = valley_otsu(shares)
    reach = round(morphology_s * rate / 2)
    moving = np.hstack([open_and_close(image[:, s] < threshold, reach=reach) for s in stretches])
    share = column_mean(moving)
    return Analysis(
        ratio=ratio,
        stretches=stretches,
        n_index=n_index,
        k=k,
        density=density,
        normalised=normalised,
        image=image,
        histogram=shares,
        threshold=threshold,
        moving=moving,
        column_mean=share,
        intervals=[found for s in stretches for found in find_intervals(share[s], ratio.times[s])],
        gaps=unjudged(recording, ratio),
    )


def check_settings(
    *,
    window_s: float = WINDOW_S,
    neighbours: float = 1.0,
    low: float = LOW,
    top: float = TOP,
    morphology_s: float = MORPHOLOGY_S,
) -> None:
    """Refuse settings of `analyse` that no recording could use."""
    check_shares(low, top)
    if not 0 < window_s <= 60:
        raise InputError(f"the window must be above 0 and at most 60 s, not {window_s:g}")
    if not 0 < neighbours <= 1:
        raise InputError(
            f"the share of neighbours must be above 0 and at most 1, not {neighbours:g}"
        )
    if not 0 <= morphology_s <= 60:
        raise InputError(f"the morphology must be from 0 to 60 s, not {morphology_s:g}")


def _too_short(recording: Recording, window_s: float) -> InputError:
    return InputError(
        f"too short: the paper's method needs over {2 * window_s:g} s without a gap, "
        f"and there are {len(recording)} packets in {recording.duration:.2f} s"
    )


def _density(
    points: NDArray[np.complex64],
    stretches: list[slice],
    constraint: Constraint,
    n_index: int,
    k: int,
) -> NDArray[np.float32]:
    if constraint == "spatial":
        return spatial_density(points, k=k)
    total = points.shape[1]
    parts = [
        knn_density(points[:, stretch], n_index=n_index, k=k, total=total)
        if constraint == "both"
        else temporal_density(points[:, stretch], n_index=n_index, total=total)
        for stretch in stretches
    ]
    return parts[0] if len(parts) == 1 else np.hstack(parts)
