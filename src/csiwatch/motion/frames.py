"""Stage 1: from packets to frames, which are free of gain, phase and much of the noise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import join_padded
from csiwatch.compiled import kernel
from csiwatch.motion.tuning import Tuning
from csiwatch.recording import GAP_S
from csiwatch.signal.gain import scale_row

Floats = NDArray[np.float32]

FEWEST_PER_S = 2.0
"""A slower trickle of packets shows hardly any walk, and must not pass for a still room."""

_RATE_STEPS = 10
_MOST_PACKETS = 256  # ends a frame even if the clock stands still
_ROUNDING = 1e-12  # the distance between equal packets, which is not 0 on every processor


class Frames(NamedTuple):
    spans: NDArray[np.float64]
    """`[frame, 2]`: the times of the first and the last packet."""
    packets: NDArray[np.int64]
    """`[frame]`: how many packets lie between them."""
    shapes: Floats
    """`[frame, rx, tx, subcarrier]`: amplitudes with a mean of 1, or zeros for an absent link."""
    packet_noise: Floats
    """`[frame, rx, tx]`: the least distance between consecutive packets, or 0 likewise."""

    def part(self, start: int, stop: int | None = None) -> Frames:
        return Frames._make(field[start:stop] for field in self)

    def followed_by(self, later: Frames) -> Frames:
        return Frames._make(join_padded([self[i], later[i]]) for i in range(len(self)))


class FrameAverager:
    """Averages packets into frames, leaving out those that are blank, repeated or a trickle."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        # The packets of the open frame, after the one packet that came before them.
        self._amplitudes = np.empty((0, 0, 0, 0), np.float32)
        self._times = np.empty(0)
        self._first = 0
        self._latest_times = np.empty(0)

    @property
    def open_since(self) -> float:
        """The time of the first packet that is in no frame yet; infinite if there is none."""
        return float(self._times[self._first]) if self._first < len(self._times) else np.inf

    def push(
        self, csi: NDArray[np.complex64 | np.float32], times: NDArray[np.float64]
    ) -> Frames | None:
        """The frames that these packets complete, if any."""
        amplitudes = np.abs(csi)
        known = np.concatenate([self._latest_times, times])
        _blank_trickle(known, amplitudes.reshape(len(times), -1))
        self._latest_times = known[-_RATE_STEPS:]
        self._amplitudes = join_padded([self._amplitudes, amplitudes])
        self._times = np.concatenate([self._times, times])
        return self._close_frames(final=False)

    def flush(self) -> Frames | None:
        """The open frame, as it is."""
        return self._close_frames(final=True)

    def _close_frames(self, *, final: bool) -> Frames | None:
        packets, subcarriers, rx, tx = self._amplitudes.shape
        bounds = np.empty(packets + 1, np.int64)
        count = _find_bounds(self._times, self._first, final, self._tuning.frame_s, bounds)
        if not count:
            return None
        frames = Frames(
            np.empty((count, 2)),
            np.empty(count, np.int64),
            np.empty((count, rx, tx, subcarriers), np.float32),
            np.empty((count, rx, tx), np.float32),
        )
        kept = _average(
            self._amplitudes.reshape(packets, subcarriers, rx * tx),
            self._times,
            bounds[: count + 1],
            self._tuning,
            frames.spans,
            frames.packets,
            frames.shapes.reshape(count, rx * tx, subcarriers),
            frames.packet_noise.reshape(count, rx * tx),
        )
        last = bounds[count] - 1
        self._amplitudes, self._times, self._first = self._amplitudes[last:], self._times[last:], 1
        return frames.part(0, kept) if kept else None


@kernel()
def _blank_trickle(times: NDArray[np.float64], amplitudes: Floats) -> None:
    """Zero the packets that come too slowly. They have the last of `times`."""
    earlier = len(times) - len(amplitudes)
    for packet in range(earlier, len(times)):
        seconds, steps = 0.0, 0
        for i in range(max(0, packet - _RATE_STEPS), packet):
            if times[i + 1] - times[i] <= GAP_S:
                seconds += times[i + 1] - times[i]
                steps += 1
        if seconds * FEWEST_PER_S > max(steps, 2):
            for k in range(amplitudes.shape[1]):
                amplitudes[packet - earlier, k] = 0


@kernel()
def _find_bounds(
    times: NDArray[np.float64], first: int, final: bool, frame_s: float, bounds: NDArray[np.int64]
) -> int:
    count = 0
    bounds[0] = first
    for packet in range(first + 1, len(times)):
        opened = bounds[count]
        if times[packet] - times[opened] >= frame_s or packet - opened == _MOST_PACKETS:
            count += 1
            bounds[count] = packet
    if final and first < len(times):
        count += 1
        bounds[count] = len(times)
    return count


@kernel(vectorised=True)
def _average(
    amplitudes: Floats,
    times: NDArray[np.float64],
    bounds: NDArray[np.int64],
    tuning: Tuning,
    spans: NDArray[np.float64],
    packets: NDArray[np.int64],
    shapes: Floats,
    packet_noise: Floats,
) -> int:
    _, links, width = shapes.shape
    rows = np.empty((_MOST_PACKETS + 1, width), np.float32)  # row 0: the packet before the frame
    kept = 0
    for frame in range(len(bounds) - 1):
        opened, closed = bounds[frame], bounds[frame + 1]
        earliest, latest = closed, -1
        for link in range(links):
            follows = opened > 0 and _normalise(amplitudes, opened - 1, link, rows, 0)
            count, anchor = 0, 1
            closest = least = np.inf
            for packet in range(opened, closed):
                if not _normalise(amplitudes, packet, link, rows, count + 1):
                    continue
                step = _distance(rows, count, count + 1) if follows else np.inf
                if step < _ROUNDING:
                    continue
                least = min(least, step)
                # The closest pair is two good packets, most likely in the commonest state.
                if count and step < closest:
                    closest, anchor = step, count
                follows = True
                count += 1
                earliest, latest = min(earliest, packet), max(latest, packet)
            packet_noise[kept, link] = least if count else 0
            _average_state(rows, count, anchor, closest, tuning, shapes[kept, link])
        if latest >= 0:
            spans[kept, 0], spans[kept, 1] = times[earliest], times[latest]
            packets[kept] = latest - earliest + 1
            kept += 1
    return kept


@kernel(inline=True)
def _normalise(amplitudes: Floats, packet: int, link: int, rows: Floats, row: int) -> bool:
    """Copy one link's amplitudes to a row, with a mean of 1. False if there are none."""
    for k in range(rows.shape[1]):
        value = amplitudes[packet, k, link]
        rows[row, k] = value if value < np.inf else np.float32(0)
    return scale_row(rows, row)


@kernel(inline=True)
def _distance(rows: Floats, a: int, b: int) -> float:
    total = np.float32(0)
    for k in range(rows.shape[1]):
        total += (rows[a, k] - rows[b, k]) ** 2
    return float(total / rows.shape[1])


@kernel(inline=True)
def roughness(rows: Floats, a: int, b: int) -> float:
    """The part of two rows' distance that is white across subcarriers, and so is noise."""
    total = np.float32(0)
    for k in range(rows.shape[1] - 1):
        total += (rows[a, k] - rows[b, k] - rows[a, k + 1] + rows[b, k + 1]) ** 2
    return float(total / (2 * rows.shape[1] - 2))


@kernel(inline=True)
def _average_state(
    rows: Floats, count: int, anchor: int, closest: float, tuning: Tuning, shape: Floats
) -> None:
    """Average the rows that differ from the anchor by noise; a mix of states would look new."""
    for k in range(len(shape)):
        shape[k] = 0
    used = 0
    for row in range(1, count + 1):
        if row != anchor:
            apart = _distance(rows, row, anchor)
            if apart > tuning.same_state_spread * closest:
                continue
            if apart > tuning.same_state_smoothness * roughness(rows, row, anchor):
                continue
        used += 1
        for k in range(len(shape)):
            shape[k] += rows[row, k]
    for k in range(len(shape)):
        shape[k] /= np.float32(max(used, 1))
