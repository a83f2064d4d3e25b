"""What moving bodies add to the channel, as a few evenly sampled signals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import TINY, Floats
from csiwatch.compiled import kernel
from csiwatch.recording import GAP_S, Recording, after_gaps
from csiwatch.signal.antenna_ratio import AntennaPair, Ratio, relative_amplitude, smooth_ratio
from csiwatch.signal.polar import sizes_of
from csiwatch.signal.resampling import on_grid
from csiwatch.signal.spectra import cosines

_COSINES = 6
_COMPONENTS = 6
_SPIKE = 2.5
_SAMPLE_PACKETS = 200


class Echoes(NamedTuple):
    """A stretch without gaps."""

    times: Floats
    values: NDArray[np.complex64] | NDArray[np.float32]
    """`[time, component]`, the strongest first. Complex if the direction of motion shows."""


def has_direction(recording: Recording) -> bool:
    """Whether there are two antennas with phase, whose ratio turns one way or the other."""
    return recording.csi.dtype.kind == "c" and recording.csi[0].any(axis=(0, 2)).sum() > 1


def usual_packets(recording: Recording) -> Recording:
    """The packets with the commonest antennas and streams. Other streams are other channels."""
    measured = recording.measured.reshape(len(recording), -1)
    layouts = measured @ 2.0 ** np.arange(measured.shape[1])
    parts = recording.csi.view(np.float32).reshape(len(recording), -1)
    with np.errstate(all="ignore"):
        layouts[~np.isfinite(parts @ np.ones(parts.shape[1], np.float32))] = 0
    kinds, counts = np.unique(layouts, return_counts=True)
    usual = layouts == kinds[np.argmax(counts * (kinds > 0))]
    return recording if usual.all() else recording[usual]


def steady_rate(times: Floats) -> float:
    """Packets a second for most of the time: a burst counts as one packet."""
    steps = np.diff(times)
    steps = np.sort(steps[(steps > 0) & (steps <= GAP_S)])
    if not len(steps):
        return 0.0
    elapsed = steps.cumsum()
    return float(
        min(1 / steps[np.searchsorted(elapsed, elapsed[-1] / 2)], len(times) / elapsed[-1] * 1.1)
    )


def find_echoes(recording: Recording, rate: float, *, evenness: float = 0.0) -> Iterator[Echoes]:
    """The principal components of what changes in `usual_packets`, with `rate` samples a second.

    With an `evenness` of 1 all components are equally strong; with 0 they keep their strength.
    """
    links = [
        _without_spikes(it.times, _smooth_shapes(it))
        for it in _links(recording)
        if len(it.times) > 2
    ]
    if not links:
        return
    breaks = after_gaps(recording.times)
    for heard in np.split(recording.times, breaks):
        grid = heard[0] + np.arange(int((heard[-1] - heard[0]) * rate) + 1) / rate
        if len(grid) > 1:
            values = np.hstack([on_grid(shapes, times, grid, rate) for times, shapes in links])
            values = values.view(np.complex64) if has_direction(recording) else values
            yield Echoes(grid, _principal_components(values, evenness))


def _links(recording: Recording) -> Iterator[Ratio]:
    """Each antenna over the strongest or, where that can't be had, each one's amplitudes."""
    sample = recording.csi[:: len(recording) // _SAMPLE_PACKETS + 1]
    levels = sizes_of(sample).sum(axis=0).sum(axis=0)
    for rx, tx in np.argwhere(levels > 0).tolist():
        if not has_direction(recording):
            yield relative_amplitude(recording.with_values(recording.csi[:, :, rx, tx]))
        elif rx != (strongest := int(levels[:, tx].argmax())):
            yield smooth_ratio(recording, AntennaPair(rx, strongest, tx))


def _smooth_shapes(link: Ratio) -> NDArray[np.float32]:
    """`[packet, part]`: the slowest cosines across the band, each subcarrier over its jitter."""
    rows = np.ascontiguousarray(link.values.T)
    earlier = np.linspace(0, len(rows) - 2, _SAMPLE_PACKETS).astype(np.intp)
    steps = sizes_of(rows.take(earlier + 1, axis=0) - rows.take(earlier, axis=0)).T.copy()
    steps.sort()  # which is quicker than np.median
    middle = _SAMPLE_PACKETS // 2
    jitter = (steps[:, middle - 1] + steps[:, middle]) / 2 + 0.1 * steps.mean() + TINY
    basis = cosines(len(jitter), min(_COSINES, len(jitter))) / jitter[:, None]
    if not link.pair:
        return np.asarray(rows.real.copy() @ basis, np.float32)
    # On real and imaginary parts in turn, which is three times as fast as a complex product.
    both = np.zeros((2 * len(basis), 2 * basis.shape[1]), np.float32)
    both[::2, ::2] = both[1::2, 1::2] = basis
    return rows.view(np.float32) @ both


def _without_spikes(
    times: Floats, shapes: NDArray[np.float32]
) -> tuple[Floats, NDArray[np.float32]]:
    """Drop each packet that is far from both neighbours, while they are near each other.

    A Hampel filter would also flatten the crests of a fast echo.
    """
    keep = _in_line(shapes)
    return times[keep], shapes.compress(keep, axis=0)


@kernel(vectorised=True)
def _in_line(shapes: NDArray[np.float32]) -> NDArray[np.bool_]:
    keep = np.ones(len(shapes), np.bool_)
    for at in range(len(shapes) - 2):
        before = after = across = np.float32(0)
        for k in range(shapes.shape[1]):
            first, middle, last = shapes[at, k], shapes[at + 1, k], shapes[at + 2, k]
            before += (middle - first) * (middle - first)
            after += (last - middle) * (last - middle)
            across += (last - first) * (last - first)
        keep[at + 1] = min(before, after) <= _SPIKE**2 * across
    return keep


def _principal_components(
    values: NDArray[np.complex64] | NDArray[np.float32], evenness: float
) -> NDArray[np.complex64] | NDArray[np.float32]:
    steps = np.diff(values, axis=0)
    powers, directions = np.linalg.eigh(steps.conj().T @ steps / len(steps))
    powers, directions = powers[::-1][:_COMPONENTS], directions[:, ::-1][:, :_COMPONENTS]
    weights = np.maximum(powers, 1e-4 * powers[0] + TINY) ** (-evenness / 2)
    return np.asarray((values - values[0]) @ (directions * weights).astype(values.dtype))
