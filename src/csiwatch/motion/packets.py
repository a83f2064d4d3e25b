"""Stage 1: packets without their gain and phase, and with subcarriers pooled into bands."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.motion.tuning import Tuning

Floats = NDArray[np.float32]

ROUNDING = 1e-12
"""The distance between equal packets, which is not 0 on every processor."""

_SMALLEST, _LARGEST = np.float32(1e-30), np.float32(1e30)
_BATCH = 16  # packets whose amplitudes are taken in one loop, which vectorises well


class Packets(NamedTuple):
    """An antenna or stream that a packet lacks has zeros."""

    times: NDArray[np.float64]
    shapes: Floats
    """`[packet, rx, tx, subcarrier]`: amplitudes with a mean of 1."""
    bands: Floats
    """`[packet, rx, tx, band]`: the means of neighbouring subcarriers."""
    weights: Floats
    """`[packet, rx, tx]`: each antenna's share of the amplitude, so that a weak one counts less."""


def normalise(
    earlier: Packets | None,
    csi: NDArray[np.complex64 | np.float32],
    times: NDArray[np.float64],
    tuning: Tuning,
) -> Packets:
    """The `earlier` packets, followed by those new ones that are neither blank nor repeated."""
    count, width, rx, tx = csi.shape
    held = 0
    if earlier:
        held, most_rx, most_tx = earlier.weights.shape
        rx, tx = max(rx, most_rx), max(tx, most_tx)
    slots = (held + count, rx, tx)
    bands = round(tuning.bands_per_root * math.sqrt(width))
    packets = Packets(
        np.empty(held + count),
        np.empty((*slots, width), np.float32),
        np.empty((*slots, bands), np.float32),
        np.empty(slots, np.float32),
    )
    if earlier:
        packets.times[:held] = earlier.times
        for field, old in zip(packets[1:], earlier[1:], strict=True):
            field[:held] = widened(old, field.shape[1:])
    parts = widened(csi, (width, rx, tx)).reshape(-1).view(np.float32)
    kept = _normalise(parts, times, held, packets)
    return Packets._make(field[:kept] for field in packets)


def widened(rows: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """The rows in this shape, with zeros for the antennas and streams that they lack."""
    if rows.shape[1:] == shape:
        return np.asarray(rows)
    wide = np.zeros((len(rows), *shape), rows.dtype)
    wide[*map(slice, rows.shape)] = rows
    return wide


@kernel(inline=True)
def by_antenna(rows: Floats) -> Floats:
    """A view `[row, antenna, value]`, in which the axes rx and tx are one."""
    return rows.reshape(rows.shape[0], rows.shape[1] * rows.shape[2], -1)


@kernel(inline=True)
def distance(bands: Floats, a: int, others: Floats, b: int, weights: Floats, row: int) -> float:
    """Between `bands[a]` and `others[b]`, with antennas weighted by `weights[row]`."""
    total = np.float32(0)
    for antenna in range(bands.shape[1]):
        squares = np.float32(0)
        for band in range(bands.shape[2]):
            squares += (bands[a, antenna, band] - others[b, antenna, band]) ** 2
        total += weights[row, antenna, 0] * squares
    return float(total) / int(bands.shape[2])


@kernel()
def _normalise(parts: Floats, arrivals: NDArray[np.float64], kept: int, packets: Packets) -> int:
    """`parts` are the packets' amplitudes, or their real and imaginary parts in turn."""
    shapes, bands = by_antenna(packets.shapes), by_antenna(packets.bands)
    weights, times = by_antenna(packets.weights), packets.times
    _, antennas, width = shapes.shape
    edges = (np.arange(bands.shape[2] + 1) * width // bands.shape[2]).astype(np.uint64)
    sizes = (edges[1:] - edges[:-1]).astype(np.float32)
    batch = np.empty((_BATCH, width, antennas), np.float32)
    per_packet = len(parts) // len(arrivals)
    for packet in range(len(arrivals)):
        row = packet % _BATCH
        if not row:
            some = parts[packet * per_packet : (packet + _BATCH) * per_packet]
            _fill_amplitudes(some, per_packet > width * antennas, batch.reshape(-1))
        gains = np.float32(0)
        for antenna in range(antennas):
            total = np.float32(0)
            for band in range(len(sizes)):
                part = np.float32(0)
                for k in range(edges[band], edges[band + 1]):
                    part += batch[row, k, antenna]
                bands[kept, antenna, band] = part
                total += part
            scale = np.float32(width) / total if total > 0 else total
            for k in range(width):
                shapes[kept, antenna, k] = scale * batch[row, k, antenna]
            for band in range(len(sizes)):
                bands[kept, antenna, band] *= scale / sizes[band]
            weights[kept, antenna, 0] = total
            gains += total
        for antenna in range(antennas):
            weights[kept, antenna, 0] /= gains
        if gains and (not kept or distance(bands, kept, bands, kept - 1, weights, kept) > ROUNDING):
            times[kept] = arrivals[packet]
            kept += 1
    return kept


@kernel()
def _fill_amplitudes(parts: Floats, is_complex: bool, amplitudes: Floats) -> None:
    if is_complex:
        for k in range(len(parts) // 2):
            real, imaginary = parts[np.uint64(2 * k)], parts[np.uint64(2 * k + 1)]
            amplitudes[k] = _sound(np.sqrt(real * real + imaginary * imaginary))
    else:
        for k in range(len(parts)):
            amplitudes[k] = _sound(abs(parts[k]))


@kernel()
def _sound(amplitude: np.float32) -> np.float32:
    """0 for NaN, and for what is so small or large that it must be damage."""
    return amplitude if (amplitude > _SMALLEST) & (amplitude < _LARGEST) else np.float32(0)
