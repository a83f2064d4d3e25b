"""Stage 2: how far each frame is from its K-th nearest neighbour in time."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.frames import Frames, distance, roughness
from csiwatch.motion.tuning import Tuning


def measure_novelty(
    frames: Frames, first: int, stop: int, tuning: Tuning
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The change and the noise, each `[frame, link]`, of the frames from `first` up to `stop`."""
    count, rx, tx, width = frames.shapes.shape
    change = np.empty((stop - first, rx * tx), np.float32)
    noise = np.empty_like(change)
    _measure(
        frames.spans,
        frames.shapes.reshape(count, rx * tx, width),
        frames.packet_noise.reshape(count, rx * tx),
        first,
        tuning,
        change,
        noise,
    )
    return change, noise


@kernel()
def _measure(spans, shapes, packet_noise, first, tuning, change, noise):
    count, links, _ = shapes.shape
    apart = np.empty(tuning.frames_back + tuning.frames_ahead + 1)
    which = np.empty(len(apart), np.int64)
    for frame in range(first, first + len(change)):
        for link in range(links):
            change[frame - first, link] = noise[frame - first, link] = np.nan
            if np.isnan(packet_noise[frame, link]):
                continue
            found = 0
            for other in range(
                max(0, frame - tuning.frames_back), min(count, frame + tuning.frames_ahead + 1)
            ):
                if abs(spans[other, 0] - spans[frame, 0]) < tuning.exclusion_s or np.isnan(
                    packet_noise[other, link]
                ):
                    continue
                value = distance(shapes[frame, link], shapes[other, link])
                slot = found
                while slot and apart[slot - 1] > value:
                    apart[slot], which[slot] = apart[slot - 1], which[slot - 1]
                    slot -= 1
                apart[slot], which[slot] = value, other
                found += 1
            if found < 2:
                continue
            rank = math.ceil(tuning.neighbour_share * found) - 1
            other = which[rank]
            level = min(
                roughness(shapes[frame, link], shapes[other, link]),
                tuning.packet_noise_margin
                * max(packet_noise[frame, link], packet_noise[other, link]),
            )
            change[frame - first, link] = apart[rank] - level
            noise[frame - first, link] = level
