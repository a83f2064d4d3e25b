"""Stage 2: from packets to frames, each the mean of one state of the channel."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import join_padded
from csiwatch.compiled import kernel
from csiwatch.motion.packets import (
    ROUNDING,
    Floats,
    Packets,
    by_antenna,
    distance,
    normalise,
    widened,
)
from csiwatch.motion.tuning import Tuning

_MOST_PACKETS = 256  # ends a frame even if the clock stands still
_PAIRED = 4  # this many packets of a frame are each compared with...
_PARTNERS = 3  # ...this many before them
_FARTHEST = 48  # and with as many that are up to this many packets older

# The columns of a frame's figures
PACKETS = 0
"""How many packets came."""
JITTER = 1
"""The least distance between recent packets, over the number that were averaged."""
ORDER = 2
"""From -1 to 1: above 0 if packets resemble their predecessors more than they do older ones."""
STEP = 3
"""The distance of the first packet from the one before, likewise."""


class Frames(NamedTuple):
    spans: NDArray[np.float64]
    """`[frame, 2]`: the times of the first and the last packet."""
    shapes: Floats
    """As in `Packets`, as are the next two."""
    bands: Floats
    weights: Floats
    figures: Floats
    """`[frame, 4]`, with the columns named above."""

    def part(self, start: int, stop: int | None = None) -> Frames:
        return Frames._make(field[start:stop] for field in self)

    def followed_by(self, later: Frames) -> Frames:
        fields: Iterable[Any] = zip(self, later, strict=True)
        return Frames._make(map(join_padded, fields))


class FrameAverager:
    """Averages packets into frames, leaving out those that are blank or repeated."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._packets: Packets | None = None  # those of the open frame, and some before
        self._first = 0
        self._previous = np.zeros((1, 0, 0, 0), np.float32)  # the last frame's bands
        self._jitter = math.inf

    @property
    def open_since(self) -> float:
        """The time of the first packet that is in no frame yet; infinite if there is none."""
        if self._packets and self._first < len(self._packets.times):
            return float(self._packets.times[self._first])
        return math.inf

    def push(
        self, csi: NDArray[np.complex64 | np.float32], times: NDArray[np.float64]
    ) -> Frames | None:
        """The frames that these packets complete, if any."""
        self._packets = normalise(self._packets, csi, times, self._tuning)
        return self._close_frames(float(times[-1]))

    def flush(self) -> Frames | None:
        """The open frame, as it is."""
        return self._close_frames(math.inf)

    def _close_frames(self, now: float) -> Frames | None:
        if not (packets := self._packets):
            return None
        bounds = np.empty(len(packets.times) + 1, np.int64)
        count = _find_bounds(packets.times, self._first, now, self._tuning.frame_s, bounds)
        if not count:
            return None
        bounds = bounds[: count + 1]
        shapes, bands, weights = (np.zeros((count, *it.shape[1:]), it.dtype) for it in packets[1:])
        figures = np.empty((count, 4), np.float32)
        frames = Frames(np.empty((count, 2)), shapes, bands, weights, figures)
        previous = widened(self._previous, packets.bands.shape[1:])
        self._jitter = _average(packets, bounds, previous, self._jitter, self._tuning, frames)
        self._previous = frames.bands[-1:]
        self._first = min(int(bounds[-1]), _FARTHEST + _PARTNERS)
        self._packets = Packets._make(field[bounds[-1] - self._first :] for field in packets)
        return frames


@kernel()
def _find_bounds(
    times: NDArray[np.float64], first: int, now: float, frame_s: float, bounds: NDArray[np.int64]
) -> int:
    count = 0
    bounds[0] = first
    for packet in range(first + 1, len(times) + 1):
        opened = bounds[count]
        time = times[packet] if packet < len(times) else now
        if time - times[opened] >= frame_s or packet - opened == _MOST_PACKETS:
            count += 1
            bounds[count] = packet
    return count


@kernel(vectorised=True)
def _average(
    packets: Packets,
    bounds: NDArray[np.int64],
    previous: Floats,
    jitter: float,
    tuning: Tuning,
    frames: Frames,
) -> float:
    """Fill `frames`, which follow one with the bands `previous`. Returns the new jitter."""
    times, spans, figures = packets.times, frames.spans, frames.figures
    shapes, mean_shapes = by_antenna(packets.shapes), by_antenna(frames.shapes)
    bands, mean_bands = by_antenna(packets.bands), by_antenna(frames.bands)
    weights, mean_weights = by_antenna(packets.weights), by_antenna(frames.weights)
    last_bands = by_antenna(previous).copy()
    for frame in range(len(spans)):
        opened, closed = bounds[frame], bounds[frame + 1]
        step = np.inf
        if opened:
            step = distance(bands, opened, bands, opened - 1, weights, opened)
        anchor, least, order = opened, step, 0.0
        if closed - opened > 1:
            least, order = _compare_pairs(times, bands, weights, opened, closed, tuning)
            # Staying with the last frame's state leaves fewer states for the next stage.
            nearest = np.inf
            for packet in range(opened, closed):
                apart = distance(bands, packet, last_bands, 0, weights, packet)
                if apart < nearest:
                    nearest, anchor = apart, packet
        jitter = min(jitter * tuning.jitter_rise, least)
        used = 0
        for packet in range(opened, closed):
            # A mean over two states would look like a third.
            apart = distance(bands, anchor, bands, packet, weights, anchor)
            if apart <= tuning.same_state * jitter:
                used += 1
                _blend(shapes, packet, mean_shapes, frame, used)
                _blend(bands, packet, mean_bands, frame, used)
        for antenna in range(bands.shape[1]):
            mean_weights[frame, antenna, 0] = weights[anchor, antenna, 0]
            for band in range(bands.shape[2]):
                last_bands[0, antenna, band] = mean_bands[frame, antenna, band]
        spans[frame, 0], spans[frame, 1] = times[opened], times[closed - 1]
        figures[frame, PACKETS], figures[frame, ORDER] = closed - opened, order
        figures[frame, JITTER] = jitter / used if jitter < np.inf else 0
        figures[frame, STEP] = step / used
    return jitter


@kernel(inline=True)
def _compare_pairs(
    times: NDArray[np.float64],
    bands: Floats,
    weights: Floats,
    opened: int,
    closed: int,
    tuning: Tuning,
) -> tuple[float, float]:
    """The least distance of packets that are close in time, and the frame's order."""
    older = min(tuning.frames_ahead * (closed - opened), _FARTHEST)
    near = far = np.inf
    for packet in range(opened, min(closed, opened + _PAIRED)):
        for partner in range(max(0, packet - _PARTNERS), packet):
            if times[packet] - times[partner] > tuning.exclusion_s:
                continue
            apart = distance(bands, packet, bands, partner, weights, packet)
            if apart > ROUNDING:
                near = min(near, apart)
            if partner >= older:
                far = min(far, distance(bands, packet, bands, partner - older, weights, packet))
    order = 0.0
    if max(near, far) < np.inf:
        order = min(max(np.log(far / near), -1.0), 1.0)
    return near, order


@kernel(inline=True)
def _blend(rows: Floats, row: int, means: Floats, mean: int, count: int) -> None:
    """Make a row the last of `count` in a running mean."""
    share = np.float32(1) / np.float32(count)
    for antenna in range(rows.shape[1]):
        for k in range(rows.shape[2]):
            means[mean, antenna, k] += share * (rows[row, antenna, k] - means[mean, antenna, k])
