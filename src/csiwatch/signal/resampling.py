"""Packets at irregular times, as evenly spaced samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats, Indices
from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.formats.clock import NoClockError
from csiwatch.formats.inputs import Input, whole
from csiwatch.recording import GAP_S, Recording, after_gaps
from csiwatch.signal.polar import has_random_phase, set_sizes, sizes_of

_Values = NDArray[Any]
_MOST_VALUES = 1 << 29
_BLOCK_VALUES = 1 << 15  # so that a block's amplitudes stay in the cache


def resample(recording: Input, rate: float) -> Recording:
    """Exactly `rate` packets a second, from the first packet's time on. A gap stays a gap.

    Values are interpolated linearly, and averaged where there are more packets than samples.
    In a raw capture each packet has a random phase, so there the amplitude is interpolated and
    the phase is that of the nearest packet. A packet that lacks an antenna does not count for it.

    Args:
        recording: A `Recording` or a path. A silence of more than 1.5 s in it is a gap.
        rate: Samples a second of the result.

    Example:
        >>> uneven = Recording([[0.5], [1.5], [4.5]], [0, 0.1, 0.4])
        >>> np.asarray(resample(uneven, 10)).ravel().tolist()
        [0.5, 1.5, 2.5, 3.5, 4.5]
    """
    try:
        recording = whole(recording)
    except NoClockError as error:  # its advice would mean the other rate here
        raise NoClockError(f"{error} to read(), and resample what that returns") from None
    if not rate > 0 or not recording.duration * rate >= 1:
        raise InputError(f"{recording.duration:.2f} s can't be resampled at {rate:g} a second")
    runs = np.split(recording.times, after_gaps(recording.times))
    if sum(run[-1] - run[0] for run in runs) * rate * recording.csi[0].size > _MOST_VALUES:
        raise InputError(f"at {rate:g} a second that is too many values; resample a part")
    origin = recording.times[0]
    ends = ((run[[0, -1]] - origin) * rate + [-1e-6, 1e-6] for run in runs)
    ticks = np.concatenate([np.arange(np.ceil(first), np.floor(last) + 1) for first, last in ends])
    return resample_at(recording, origin + ticks / rate, rate)


def resample_at(recording: Recording, grid: Floats, rate: float) -> Recording:
    """As `resample`, at these times, which are `1 / rate` apart."""
    measured, is_raw = recording.measured, has_random_phase(recording)
    if not (measured[1:] != measured[:-1]).any():
        csi = _values_at(recording.csi, recording.times, grid, rate, is_raw)
    else:
        csi = np.zeros((len(grid), *recording.csi.shape[1:]), recording.csi.dtype)
        for rx, tx in np.argwhere(measured.any(axis=0)):
            has = measured[:, rx, tx]
            times = recording.times[has]
            near = np.abs(times[_nearest(times, grid)] - grid) <= GAP_S / 2
            values = recording.csi[has, :, rx, tx]
            csi[near, :, rx, tx] = _values_at(values, times, grid[near], rate, is_raw)
    rssi = None if recording.rssi is None else np.interp(grid, recording.times, recording.rssi)
    return Recording(
        csi, grid, subcarriers=recording.subcarriers, rssi=rssi, source=recording.source
    )


def on_grid(
    values: NDArray[np.float32], times: Floats, grid: Floats, rate: float
) -> NDArray[np.float32]:
    """`[packet, channel]` at the times of `grid`: the mean of the packets that each stands for."""
    return _mean_at(values, _places(times, grid, rate))


def _places(times: Floats, grid: Floats, rate: float) -> Floats:
    """`[sample, packet]`: the fractional rows of the packets that each sample stands for."""
    heard = np.minimum(np.diff(times), GAP_S).sum()
    size = min(max(round(len(times) / (heard * rate)), 1), len(times)) if heard else 1
    wanted = grid[:, None] + (np.arange(size) - (size - 1) / 2) / (size * rate)
    return np.asarray(np.interp(wanted, times, np.arange(len(times), dtype=float)))


def _values_at(csi: _Values, times: Floats, grid: Floats, rate: float, is_raw: bool) -> _Values:
    rows = np.ascontiguousarray(csi).reshape(len(csi), -1)
    if not is_raw:
        even = on_grid(rows.view(np.float32), times, grid, rate).view(csi.dtype)
        return even.reshape(len(grid), *csi.shape[1:])
    places, nearest = _places(times, grid, rate), _nearest(times, grid)
    even, step = np.empty((len(grid), rows.shape[1]), csi.dtype), _BLOCK_VALUES // csi[0].size + 1
    for first in range(0, len(grid), step):
        part = slice(first, first + step)
        start, stop = int(places[part].min()), int(places[part].max()) + 2
        sizes = _mean_at(sizes_of(rows[start:stop]), places[part] - start)
        set_sizes(rows.take(nearest[part], axis=0, out=even[part], mode="clip"), sizes)
    return even.reshape(len(grid), *csi.shape[1:])


def _nearest(times: Floats, grid: Floats) -> Indices:
    return np.rint(np.interp(grid, times, np.arange(len(times)))).astype(np.intp)


@kernel(vectorised=True)
def _mean_at(values: NDArray[np.float32], places: Floats) -> NDArray[np.float32]:
    """For each row of `places`, the mean of `values` at those fractional rows."""
    out = np.empty((len(places), values.shape[1]), np.float32)
    for row in range(len(places)):
        for column in range(places.shape[1]):
            before = int(places[row, column])
            late = np.float32((places[row, column] - before) / places.shape[1])
            early = np.float32(1 / places.shape[1]) - late
            one, other = values[before], values[min(before + 1, len(values) - 1)]
            for k in range(values.shape[1]):
                so_far = out[row, k] if column else np.float32(0)
                out[row, k] = so_far + early * one[k] + late * other[k]
    return out


def interpolate(values: Floats, times: Floats, wanted: Floats) -> Floats:
    """Linear interpolation of every channel (paper 2, equation 2)."""
    place = np.interp(wanted, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    share = (place - before).astype(values.dtype)[:, None]
    return np.asarray(values[before] + share * (values[before + 1] - values[before]))


def pool(values: Floats, size: int) -> Floats:
    """Means of `size` consecutive samples (paper 2, equation 1)."""
    return np.asarray(values.reshape(-1, size, values.shape[1]).mean(axis=1))


def spaced_evenly(values: Floats, times: Floats, count: int) -> Floats:
    """`count` evenly spaced samples: interpolated from fewer packets, or means of more."""
    size = max(round(len(times) / count), 1)
    return pool(interpolate(values, times, np.linspace(times[0], times[-1], count * size)), size)
