"""Stage 1: from packets to frames, which are free of gain, phase and most noise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.tuning import Tuning

Floats = NDArray[np.float32]

MOST_PACKETS = 256
"""A frame ends at this many packets even if the clock stands still."""


class Frames(NamedTuple):
    spans: NDArray[np.float64]
    """`[frame, 2]`: the times of the first and the last packet."""
    shapes: Floats
    """`[frame, rx, tx, subcarrier]`: amplitudes with a mean of 1."""
    packet_noise: Floats
    """`[frame, rx, tx]`: distance between consecutive packets; NaN where a link is absent."""


def average_frames(
    csi: NDArray[np.complex64 | np.float32],
    times: NDArray[np.float64],
    tuning: Tuning,
    *,
    first: int,
    final: bool,
) -> tuple[Frames, int]:
    """Average the packets from index `first` on into frames.

    Packets that are all zeros or repeat the one before say nothing and are left out. Returns the
    frames and the index of the first packet not used: unless `final`, the last frame may be open.
    """
    packets, subcarriers, rx, tx = csi.shape
    bounds = np.empty(packets + 1, np.int64)
    count = _find_bounds(times, first, final, tuning.frame_s, bounds)
    spans = np.empty((count, 2))
    shapes = np.empty((count, rx, tx, subcarriers), np.float32)
    packet_noise = np.empty((count, rx, tx), np.float32)
    kept = _average(
        csi.reshape(packets, -1).view(np.float32),
        times,
        bounds[: count + 1],
        tuning,
        spans,
        shapes.reshape(count, rx * tx, subcarriers),
        packet_noise.reshape(count, rx * tx),
    )
    return Frames(spans[:kept], shapes[:kept], packet_noise[:kept]), int(bounds[count])


@kernel()
def _find_bounds(
    times: NDArray[np.float64], first: int, final: bool, frame_s: float, bounds: NDArray[np.int64]
) -> int:
    count = 0
    bounds[0] = first
    for packet in range(first + 1, len(times)):
        opened = bounds[count]
        if times[packet] - times[opened] >= frame_s or packet - opened == MOST_PACKETS:
            count += 1
            bounds[count] = packet
    if final and first < len(times):
        count += 1
        bounds[count] = len(times)
    return count


@kernel(vectorised=True)
def distance(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for k in range(len(a)):
        total += (a[k] - b[k]) ** 2
    return total / len(a)


@kernel(vectorised=True)
def roughness(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for k in range(len(a) - 1):
        total += (a[k] - b[k] - a[k + 1] + b[k + 1]) ** 2
    return total / (2 * len(a) - 2)


@kernel(vectorised=True)
def _average(values, times, bounds, tuning, spans, shapes, packet_noise):
    _, links, width = shapes.shape
    is_complex = values.shape[1] > links * width
    work = np.empty((MOST_PACKETS + 1, width), np.float32)
    kept = 0
    for frame in range(len(bounds) - 1):
        earliest, latest = bounds[frame + 1], -1
        for link in range(links):
            count = 0
            closest, anchor, before = np.inf, 1, np.inf
            have_previous = False
            for packet in range(max(0, bounds[frame] - 1), bounds[frame + 1]):
                context = packet < bounds[frame]
                row = work[0 if context else count + 1]
                total = np.float32(0)
                for k in range(width):
                    i = k * links + link
                    if is_complex:
                        a = np.sqrt(values[packet, 2 * i] ** 2 + values[packet, 2 * i + 1] ** 2)
                    else:
                        a = abs(values[packet, i])
                    row[k] = a if a < np.inf else 0
                    total += row[k]
                if not total > 0:
                    continue
                for k in range(width):
                    row[k] *= np.float32(width) / total
                if have_previous:
                    step = distance(row, work[count])
                    if step == 0:
                        continue
                    if count == 0:
                        before = step
                    elif step < closest:
                        closest, anchor = step, count
                have_previous = True
                if not context:
                    count += 1
                    earliest, latest = min(earliest, packet), max(latest, packet)
            shape = shapes[kept, link]
            shape[:] = 0
            packet_noise[kept, link] = min(closest, before) if count else np.nan
            used = 0
            for slot in range(1, count + 1):
                apart = distance(work[slot], work[anchor])
                if slot == anchor or (
                    apart <= tuning.same_state_spread * closest
                    and apart <= tuning.same_state_smoothness * roughness(work[slot], work[anchor])
                ):
                    used += 1
                    for k in range(width):
                        shape[k] += work[slot, k]
            for k in range(width):
                shape[k] /= max(used, 1)
        if latest >= 0:
            spans[kept, 0], spans[kept, 1] = times[earliest], times[latest]
            kept += 1
    return kept
