"""What moving bodies add to the channel, as a few evenly sampled signals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import TINY, Floats
from csiwatch.recording import GAP_S, Recording
from csiwatch.signal.antenna_ratio import AntennaPair, Ratio, relative_amplitude, smooth_ratio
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
    return recording.csi.dtype.kind == "c" and recording.measured[0].any(axis=1).sum() > 1


def usual_packets(recording: Recording) -> Recording:
    """The packets with the commonest antennas and streams. Other streams are other channels."""
    measured = recording.measured.reshape(len(recording), -1)
    layouts = measured @ 2.0 ** np.arange(measured.shape[1])
    layouts[
        ~np.isfinite(recording.csi.view(np.float32).reshape(len(recording), -1).sum(axis=1))
    ] = 0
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
    breaks = np.flatnonzero(np.diff(recording.times) > GAP_S) + 1
    for heard in np.split(recording.times, breaks):
        grid = heard[0] + np.arange(int((heard[-1] - heard[0]) * rate) + 1) / rate
        if len(grid) > 1:
            values = np.hstack([on_grid(shapes, times, grid, rate) for times, shapes in links])
            values = values.view(np.complex64) if has_direction(recording) else values
            yield Echoes(grid, _principal_components(values, evenness))


def _links(recording: Recording) -> Iterator[Ratio]:
    """Each antenna over the strongest or, where that can't be had, each one's amplitudes."""
    sample = recording.csi[:: len(recording) // _SAMPLE_PACKETS + 1]
    levels = np.abs(sample).sum(axis=(0, 1))
    for rx, tx in np.argwhere(levels > 0).tolist():
        if not has_direction(recording):
            yield relative_amplitude(recording.with_values(recording.csi[:, :, rx, tx]))
        elif rx != (strongest := int(levels[:, tx].argmax())):
            yield smooth_ratio(recording, AntennaPair(rx, strongest, tx))


def _smooth_shapes(link: Ratio) -> NDArray[np.float32]:
    """`[packet, part]`: the slowest cosines across the band, each subcarrier over its jitter."""
    earlier = np.linspace(0, len(link.times) - 2, _SAMPLE_PACKETS).astype(np.intp)
    steps = np.abs(link.values[:, earlier + 1] - link.values[:, earlier])
    jitter = np.median(steps, axis=1) + 0.1 * steps.mean() + TINY
    count = len(link.values)
    basis = (cosines(count, min(_COSINES, count)).T / jitter).astype(np.float32)
    shapes = np.ascontiguousarray((basis @ link.values.view(np.float32)).view(np.complex64).T)
    return np.ascontiguousarray(shapes.view(np.float32) if link.pair else shapes.real)


def _without_spikes(
    times: Floats, shapes: NDArray[np.float32]
) -> tuple[Floats, NDArray[np.float32]]:
    """Drop each packet that is far from both neighbours, while they are near each other.

    A Hampel filter would also flatten the crests of a fast echo.
    """
    near, across = (np.linalg.norm(shapes[lag:] - shapes[:-lag], axis=1) for lag in (1, 2))
    keep = np.r_[True, np.minimum(near[1:], near[:-1]) <= _SPIKE * across, True]
    return times[keep], shapes[keep]


def _principal_components(
    values: NDArray[np.complex64] | NDArray[np.float32], evenness: float
) -> NDArray[np.complex64] | NDArray[np.float32]:
    steps = np.diff(values, axis=0)
    powers, directions = np.linalg.eigh(steps.conj().T @ steps / len(steps))
    powers, directions = powers[::-1][:_COMPONENTS], directions[:, ::-1][:, :_COMPONENTS]
    weights = np.maximum(powers, 1e-4 * powers[0] + TINY) ** (-evenness / 2)
    return np.asarray((values - values[0]) @ (directions * weights).astype(values.dtype))
