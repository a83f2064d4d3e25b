"""Stage 3: how far each frame is from its K-th nearest neighbour among those close in time."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.frames import JITTER, ORDER, PACKETS, STEP, Frames
from csiwatch.motion.packets import Floats, by_antenna, distance
from csiwatch.motion.tuning import Tuning

_WINDOW = 64
"""Room for a frame and its neighbours. Loops of a fixed length vectorise without a remainder."""

_STEP_MARGIN = 4  # one step between packets is a rough measure of their noise

# Positive floats sort like their bits. A neighbour's key is its distance with the last byte
# replaced by its position, so that a minimum of integers carries both.
_POSITION = np.int32(0xFF)
_NOBODY = np.int32(np.iinfo(np.int32).max)


class Novelty(NamedTuple):
    """One value for each frame."""

    change: Floats
    """The distance from the K-th neighbour; NaN where there are too few."""
    white_noise: Floats
    """The part of that distance which is white across subcarriers."""
    spread: Floats
    """The mean distance from all neighbours."""
    packets: Floats
    """The mean over the neighbours, as is the next."""
    jitter: Floats
    order: Floats
    """Likewise, times the root of their number: about ±1 if packets have no order in time."""
    stateless_change: Floats
    """The change if all neighbours count as one state."""


def measure_novelty(frames: Frames, first: int, stop: int, seen: int, tuning: Tuning) -> Novelty:
    """Of the frames from `first` up to `stop`. Each may look ahead to the first `seen` frames."""
    assert tuning.frames_back + tuning.frames_ahead < _WINDOW
    found = np.empty((len(Novelty._fields), stop - first), np.float32)
    _measure(frames, first, seen, tuning, found)
    return Novelty(*found)


@kernel(vectorised=True)
def _measure(frames: Frames, first: int, seen: int, tuning: Tuning, found: Floats) -> None:
    shapes, bands = by_antenna(frames.shapes), by_antenna(frames.bands)
    weights, spans, figures = by_antenna(frames.weights), frames.spans, frames.figures
    band_rows, figure_rows = _transposed(bands.reshape(len(bands), -1)), _transposed(figures)
    apart, keys = np.empty(_WINDOW, np.float32), np.empty(_WINDOW, np.int32)
    bits = apart.view(np.int32)
    change, white_noise, spread = found[0], found[1], found[2]
    packets, jitter, order = found[3], found[4], found[5]
    stateless_change = found[6]
    for i in range(len(change)):
        frame = first + i
        low = max(0, frame - tuning.frames_back)
        high = min(max(frame + 1 + tuning.frames_ahead, seen), len(spans))
        earlier, later = frame, frame + 1  # the frames between these are too close in time
        while earlier > low and spans[frame, 0] - spans[earlier - 1, 0] < tuning.exclusion_s:
            earlier -= 1
        while later < high and spans[later, 0] - spans[frame, 0] < tuning.exclusion_s:
            later += 1
        if (earlier - low) + (high - later) < 2:
            found[:, i] = np.nan
            continue
        _fill_distances(band_rows, bands, weights, frame, low, apart)
        total, before, after = np.float32(0), _NOBODY, _NOBODY
        close, far, end = np.int32(earlier - low), np.int32(later - low), np.int32(high - low)
        for j in range(_WINDOW):
            place = np.int32(j)
            past, future = place < close, (place >= far) & (place < end)
            key = np.int32(bits[j] & ~_POSITION | place)
            keys[j] = key if past | future else _NOBODY
            total += apart[j] if past | future else np.float32(0)
            before = min(before, key if past else _NOBODY)
            after = min(after, key if future else _NOBODY)
        nearest, neighbours = min(before, after), (earlier - low) + (high - later)
        rank = math.ceil(tuning.neighbour_share * _count_alike(apart, keys, nearest, tuning))
        key = _following(keys, nearest, rank - 1)
        kth = int(key & _POSITION)
        key = _following(keys, key, math.ceil(tuning.neighbour_share * neighbours) - rank)
        limit = np.inf
        if max(before, after) < _NOBODY:
            # A drifting frame lies halfway between its nearest earlier and later neighbours.
            a, b = int(before & _POSITION), int(after & _POSITION)
            chord = distance(bands, low + a, bands, low + b, weights, frame)
            off_line = max((apart[a] + apart[b]) / 2 - chord / 4, 0)
            limit = tuning.drift_limit * off_line
        change[i], stateless_change[i] = min(apart[kth], limit), min(apart[key & _POSITION], limit)
        # Noise is white across subcarriers and across packets; motion is smooth in either.
        white = _roughness(shapes, frame, low + kth, weights) * bands.shape[2] / shapes.shape[2]
        step = max(figures[frame, STEP], figures[low + kth, STEP])
        white_noise[i] = min(white, _STEP_MARGIN * step)
        spread[i] = total / neighbours
        packets[i] = _sum(figure_rows, PACKETS, low, high) / (high - low)
        jitter[i] = _sum(figure_rows, JITTER, low, high) / (high - low)
        order[i] = _sum(figure_rows, ORDER, low, high) / math.sqrt(high - low)


@kernel()
def _transposed(table: Floats) -> Floats:
    """With frames innermost, and room for a window beyond the last."""
    rows = np.zeros((table.shape[1], len(table) + _WINDOW), np.float32)
    for row in range(len(rows)):
        for frame in range(len(table)):
            rows[row, frame] = table[frame, row]
    return rows


@kernel(inline=True)
def _fill_distances(
    band_rows: Floats, bands: Floats, weights: Floats, frame: int, low: int, apart: Floats
) -> None:
    for j in range(_WINDOW):
        apart[j] = 0
    for antenna in range(bands.shape[1]):
        weight = weights[frame, antenna, 0] / np.float32(bands.shape[2])
        for band in range(bands.shape[2] if weight > 0 else 0):
            row, here = antenna * bands.shape[2] + band, bands[frame, antenna, band]
            for j in range(_WINDOW):
                # An unsigned index needs no check for its sign.
                apart[j] += weight * (band_rows[row, np.uint64(low + j)] - here) ** 2


@kernel(inline=True)
def _count_alike(apart: Floats, keys: NDArray[np.int32], nearest: np.int32, tuning: Tuning) -> int:
    """The neighbours in the frame's own state. A leap in distance ends it, however rare it is."""
    limit = np.float32(tuning.state_leap * apart[nearest & _POSITION])
    alike = np.int32(0)
    for j in range(_WINDOW):
        alike = np.int32(alike + ((keys[j] < _NOBODY) & (apart[j] < limit)))
    return int(alike)


@kernel(inline=True)
def _following(keys: NDArray[np.int32], start: np.int32, steps: int) -> np.int32:
    """The key that comes so many steps after `start` in rising order."""
    key = start
    for _ in range(steps):
        following = _NOBODY
        for j in range(_WINDOW):
            following = min(following, keys[j] if keys[j] > key else _NOBODY)
        key = following
    return key


@kernel(inline=True)
def _roughness(shapes: Floats, a: int, b: int, weights: Floats) -> float:
    """The mean squared difference of two shapes, if all of it were white across subcarriers."""
    total = np.float32(0)
    for antenna in range(shapes.shape[1]):
        squares = np.float32(0)
        for k in range(shapes.shape[2] - 1):
            step = shapes[a, antenna, k + 1] - shapes[a, antenna, k]
            squares += (step - shapes[b, antenna, k + 1] + shapes[b, antenna, k]) ** 2
        total += weights[a, antenna, 0] * squares
    return float(total) / int(2 * shapes.shape[2] - 2)


@kernel(inline=True)
def _sum(rows: Floats, row: int, low: int, high: int) -> float:
    total = np.float32(0)
    for j in range(_WINDOW):
        value = rows[row, np.uint64(low + j)]
        total += value if np.int32(j) < np.int32(high - low) else np.float32(0)
    return float(total)
