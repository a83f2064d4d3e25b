"""Stage 2: how far each frame is from its K-th nearest neighbour among those close in time."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.frames import Floats, Frames, roughness
from csiwatch.motion.tuning import Tuning

# Positive floats sort like their bits. A neighbour's key is its distance with the last byte
# replaced by its position, so that a minimum of integers carries both.
_POSITION = np.int32(0xFF)
_NOBODY = np.int32(np.iinfo(np.int32).max)


def measure_novelty(frames: Frames, first: int, stop: int, tuning: Tuning) -> tuple[Floats, Floats]:
    """The change and the noise of the frames from `first` up to `stop`, each `[link, frame]`.

    Both are NaN where a link is absent or has too few neighbours.
    """
    count, rx, tx, width = frames.shapes.shape
    shapes = frames.shapes.reshape(count, rx * tx, width)
    packet_noise = frames.packet_noise.reshape(count, rx * tx)
    change, noise = np.full((2, rx * tx, stop - first), np.nan, np.float32)
    _measure(frames.spans[:, 0].copy(), shapes, packet_noise, first, tuning, change, noise)
    return change, noise


@kernel(vectorised=True)
def _measure(
    times: NDArray[np.float64],
    shapes: Floats,
    packet_noise: Floats,
    first: int,
    tuning: Tuning,
    change: Floats,
    noise: Floats,
) -> None:
    count, links, width = shapes.shape
    rows = shapes.reshape(count * links, width)
    bands = np.empty((round(tuning.bands_per_root * math.sqrt(width)), count), np.float32)
    most = math.ceil(tuning.neighbour_share * (tuning.frames_back + tuning.frames_ahead))
    keys = np.empty((most, change.shape[1]), np.int32)
    distances = keys.view(np.float32)
    candidates = np.empty(change.shape[1], np.int32)
    for link in range(links):
        _pool(shapes, packet_noise, link, bands)
        _find_nearest(times, bands, first, tuning, keys, candidates)
        for i in range(len(candidates)):
            if candidates[i] < 2:
                continue
            # A leap in distance is the end of this frame's own state, however rare that is.
            rank, last = 0, math.ceil(tuning.neighbour_share * candidates[i]) - 1
            while rank < last and distances[rank + 1, i] < tuning.state_leap * distances[rank, i]:
                rank += 1
            frame = first + i
            other = frame + (keys[rank, i] & _POSITION) - tuning.frames_back
            # Noise is white across subcarriers and across packets; motion is smooth in either.
            white = min(
                roughness(rows, frame * links + link, other * links + link),
                tuning.packet_noise_margin
                * max(packet_noise[frame, link], packet_noise[other, link]),
            )
            noise[link, i] = white * len(bands) / width
            change[link, i] = (
                distances[rank, i] / len(bands) - tuning.nearest_noise * noise[link, i]
            )


@kernel()
def _pool(shapes: Floats, packet_noise: Floats, link: int, bands: Floats) -> None:
    """Average neighbouring subcarriers into `bands[band, frame]`; NaN where the link is absent."""
    count, _, width = shapes.shape
    for band in range(len(bands)):
        low, high = band * width // len(bands), (band + 1) * width // len(bands)
        for frame in range(count):
            total = np.float32(0)
            for k in range(low, high):
                total += shapes[frame, link, k]
            bands[band, frame] = total / (high - low) if packet_noise[frame, link] else np.nan


@kernel()
def _find_nearest(
    times: NDArray[np.float64],
    bands: Floats,
    first: int,
    tuning: Tuning,
    keys: NDArray[np.int32],
    candidates: NDArray[np.int32],
) -> None:
    """Fill `keys[rank, frame]`, nearest first. Frames are innermost, so each loop vectorises."""
    keys[:] = _NOBODY
    candidates[:] = 0
    scratch = np.empty(len(candidates), np.float32)
    window = tuning.frames_back + 1 + tuning.frames_ahead
    for lag in range(-tuning.frames_back, window):
        start, stop = max(first, -lag), min(first + len(candidates), len(times) - lag)
        if lag > tuning.frames_ahead:  # the first frames have no past, so they look farther ahead
            stop = min(stop, window - lag)
        if start >= stop:
            continue
        apart = scratch[: stop - start]
        apart[:] = 0
        for band in range(len(bands)):
            here, there = bands[band, start:stop], bands[band, start + lag : stop + lag]
            for i in range(len(apart)):
                apart[i] += (here[i] - there[i]) ** 2
        key, counts = apart.view(np.int32), candidates[start - first :]
        now, then = times[start:stop], times[start + lag : stop + lag]
        position = np.int32(lag + tuning.frames_back)
        for i in range(len(apart)):
            usable = (abs(now[i] - then[i]) >= tuning.exclusion_s) & (apart[i] < np.inf)
            counts[i] += usable
            key[i] = key[i] & ~_POSITION | position if usable else _NOBODY
        for rank in range(len(keys)):
            held = keys[rank, start - first :]
            for i in range(len(key)):
                held[i], key[i] = min(held[i], key[i]), max(held[i], key[i])
