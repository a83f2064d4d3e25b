"""Stage 3: how far each frame is from its K-th nearest neighbour among those close in time."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch import lanes
from csiwatch.compiled import helper, kernel
from csiwatch.motion.frames import JITTER, ORDER, PACKETS, START, STEP, Frames
from csiwatch.motion.packets import LANES, LEVELS, WEIGHTS, ZERO, Singles, weighted_distance

WINDOW = 64
"""Room for a frame and its neighbours, each in a lane."""

_STEP_MARGIN = 4  # one step between packets is a rough measure of their noise

# Positive floats sort like their bits. A neighbour's key is its distance with the last byte
# replaced by its place in the window, so that a minimum of integers carries both.
_PLACES = np.arange(WINDOW, dtype=np.int32)
_PLACE = 0xFF
_NOBODY = np.iinfo(np.int32).max

_FIELDS = (
    "change",  # the distance from the K-th neighbour; NaN where there are too few
    "white_noise",  # the part of that distance which is white across subcarriers
    "spread",  # the mean distance from all neighbours
    "packets",  # the mean over the neighbours, as is the next
    "jitter",
    "order",  # likewise, times the root of their number: about ±1 if packets have no order in time
    "stateless_change",  # the change if all neighbours count as one state
)
NOVELTY = np.dtype([(name, float) for name in _FIELDS])


def measure_novelty(
    frames: Frames, first: int, stop: int, seen: int, tuning: NDArray[np.void]
) -> NDArray[np.void]:
    """Of the frames from `first` up to `stop`. Each may look ahead to the first `seen` frames."""
    (subcarriers, count, rx, tx), figures, bands, shapes = frames
    found = np.empty(stop - first, NOVELTY)
    columns = np.zeros((rx * tx * count + 3, len(figures) + WINDOW), np.float32)
    scratch = np.empty(WINDOW, np.float32)
    _measure(
        figures, bands, shapes, subcarriers, count, first, seen, tuning, columns, scratch, found
    )
    return found


@kernel(allocates=False)
def _measure(
    figures: NDArray[np.float64],
    bands: Singles,
    shapes: Singles,
    subcarriers: int,
    count: int,
    first: int,
    seen: int,
    tunings: NDArray[np.void],
    columns: Singles,
    scratch: Singles,
    found: NDArray[np.void],
) -> None:
    """`columns` takes three figures and each antenna's `count` bands, with frames innermost."""
    tuning: Any = tunings[0]
    frames, length, antennas = len(figures), columns.shape[1], (len(columns) - 3) // count
    padded, places = bands.shape[2] // antennas, lanes.load(_PLACES, 0, WINDOW)
    for column in range(len(columns)):
        k = (column - 3) // count * padded + (column - 3) % count
        for frame in range(frames):
            is_figure = column < 3
            columns[column, frame] = (
                figures[frame, PACKETS + column] if is_figure else bands[frame, LEVELS, k]
            )
    for i in range(len(found)):
        novelty: Any = found[i]
        frame = first + i
        low = max(0, frame - tuning.frames_back)
        high = min(max(frame + 1 + tuning.frames_ahead, seen), frames)
        earlier, later = frame, frame + 1  # the frames between these are too close in time
        time = figures[frame, START]
        while earlier > low and time - figures[earlier - 1, START] < tuning.exclusion_s:
            earlier -= 1
        while later < high and figures[later, START] - time < tuning.exclusion_s:
            later += 1
        neighbours = (earlier - low) + (high - later)
        if neighbours < 2:
            novelty.change = np.nan
            continue
        apart, at = lanes.full(WINDOW, ZERO), 3 * length
        for antenna in range(antennas):
            squares = lanes.full(WINDOW, ZERO)
            for _ in range(count):
                steps = lanes.load(columns, at + low, WINDOW) - columns.flat[at + frame]
                squares += steps * steps
                at += length
            apart += squares * bands[frame, WEIGHTS, antenna * padded]
        lanes.store(scratch, 0, apart)
        inside = places < high - low
        past, future = places < earlier - low, (places > later - low - 1) & inside
        keys = lanes.where(past | future, lanes.bits(apart) & ~_PLACE | places, _NOBODY)
        before = lanes.least(lanes.where(past, keys, _NOBODY))
        after = lanes.least(lanes.where(future, keys, _NOBODY))
        kth = key = before if before < after else after
        # A leap in distance ends the frame's own state, however rare that is.
        is_alike = (apart < tuning.state_leap * scratch[key & _PLACE]) & (past | future)
        alike = lanes.total(lanes.where(is_alike, lanes.full(WINDOW, np.float32(1)), 0))
        for rank in range(1, math.ceil(tuning.neighbour_share * neighbours)):
            key = lanes.least(lanes.where(keys > key, keys, _NOBODY))
            kth = key if rank < tuning.neighbour_share * alike else kth
        limit = np.inf
        if (before < _NOBODY) & (after < _NOBODY):
            # A drifting frame lies halfway between its nearest earlier and later neighbours.
            a, b = before & _PLACE, after & _PLACE
            chord = weighted_distance(bands, low + a, low + b, frame)
            limit = tuning.drift_limit * max((scratch[a] + scratch[b]) / 2 - chord / 4, 0.0)
        novelty.change = min(np.float64(scratch[kth & _PLACE]), limit)
        novelty.stateless_change = min(np.float64(scratch[key & _PLACE]), limit)
        # Noise is white across subcarriers and across packets; motion is smooth in either.
        other, white = low + (kth & _PLACE), 0.0
        for antenna in range(antennas):
            if not antenna % LANES:
                lanes.store(scratch, 0, _roughness(shapes, frame, other, antenna, antennas))
            white += bands[frame, WEIGHTS, antenna * padded] * scratch[antenna % LANES]
        white *= count * count / (subcarriers * (2 * subcarriers - 2))
        step = max(figures[frame, STEP], figures[other, STEP])
        novelty.white_noise = min(white, _STEP_MARGIN * step)
        novelty.spread = lanes.total(lanes.where(past | future, apart, 0)) / neighbours
        novelty.packets = _sum(columns, PACKETS, low, high) / (high - low)
        novelty.jitter = _sum(columns, JITTER, low, high) / (high - low)
        novelty.order = _sum(columns, ORDER, low, high) / math.sqrt(high - low)


@helper
def _roughness(shapes: Singles, a: int, b: int, first: int, antennas: int) -> Any:
    """The squared steps between subcarriers in the difference of two shapes; antennas in lanes."""
    size = shapes.shape[1]
    odd = even = lanes.full(LANES, ZERO)  # two sums, so that neither waits for the last addition
    a, b, end = a * size + first, b * size + first, (a + 1) * size - (LANES + 1) * antennas
    before = lanes.load(shapes, a, LANES) - lanes.load(shapes, b, LANES)
    while a < end:
        a, b = a + antennas, b + antennas
        difference = lanes.load(shapes, a, LANES) - lanes.load(shapes, b, LANES)
        odd, even = even, odd + (difference - before) * (difference - before)
        before = difference
    return odd + even


@helper
def _sum(columns: Singles, figure: int, low: int, high: int) -> Any:
    values = lanes.load(columns, (figure - PACKETS) * columns.shape[1] + low, WINDOW)
    return lanes.total(lanes.where(lanes.load(_PLACES, 0, WINDOW) < high - low, values, 0))
