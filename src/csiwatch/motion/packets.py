"""Stage 1: packets without their gain and phase, and with subcarriers pooled into bands."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch import lanes
from csiwatch.compiled import helper

Singles = NDArray[np.float32]

LANES = 8
ZERO = np.float32(0)
ROUNDING = 1e-12
"""The distance between equal packets, which is not 0 on every processor."""
MOST_PACKETS = 256
"""Of a frame. This ends one even if the clock stands still."""
RING = 512
"""The times and bands of this many packets are remembered."""

_SMALLEST, _LARGEST = np.float32(1e-30), np.float32(1e30)

# A table of bands is `[row, 2, antenna * band]`, with each antenna's bands padded to whole lanes.
LEVELS = 0
"""The means of neighbouring subcarriers, in amplitudes whose own mean is 1."""
WEIGHTS = 1
"""They sum to 1, in proportion to the antennas' amplitudes, so that a weak one counts less."""


class Form(NamedTuple):
    """The sizes of a link's packets. An antenna or stream that a packet lacks has zeros."""

    subcarriers: int
    bands: int
    rx: int
    tx: int

    @property
    def padded_bands(self) -> int:
        return LANES * math.ceil(self.bands / LANES)

    def widen(self, rows: Singles, wider: Form, each: int = 1) -> Singles:
        """With zeros for more antennas. In the last axis, an antenna has `each` values in a row."""
        more = (0, 0), (0, wider.rx - self.rx), (0, wider.tx - self.tx), (0, 0)
        return np.pad(rows.reshape(-1, self.rx, self.tx, each), more).reshape(*rows.shape[:-1], -1)


class Packets(NamedTuple):
    """Room for the latest packets. Amplitudes and scales are kept only for the open frame."""

    times: NDArray[np.float64]
    bands: Singles
    """A table of bands, with a spare row at the end."""
    amplitudes: Singles
    """`[packet, subcarrier * antenna]`, and then `LANES` subcarriers of zeros."""
    scales: Singles
    """`[packet, antenna]`, repeated for `LANES` more: what brings amplitudes to a mean of 1."""
    edges: NDArray[np.int64]
    """Where each band begins in a row of amplitudes, and where the last one ends."""
    shares: Singles
    """One over the number of subcarriers in each band."""
    sums: Singles
    """Scratch: `[band, antenna]`, and then the totals."""


def make_room(form: Form) -> Packets:
    antennas, padded = form.rx * form.tx, form.padded_bands
    edges = np.arange(form.bands + 1) * form.subcarriers // form.bands
    shares = np.zeros(padded, np.float32)
    shares[: form.bands] = 1 / np.diff(edges)
    return Packets(
        np.zeros(RING),
        np.zeros((RING + 1, 2, antennas * padded), np.float32),
        np.zeros((MOST_PACKETS, antennas * (form.subcarriers + LANES)), np.float32),
        np.zeros((MOST_PACKETS, antennas + LANES), np.float32),
        antennas * edges,
        shares,
        np.zeros((padded + 1, LANES), np.float32),
    )


def widened(packets: Packets, form: Form, wider: Form) -> Packets:
    """The same packets, with room for more antennas and streams."""
    scales = form.widen(packets.scales[:, :-LANES], wider)
    return make_room(wider)._replace(
        times=packets.times,
        bands=form.widen(packets.bands, wider, form.padded_bands),
        amplitudes=form.widen(packets.amplitudes, wider),
        scales=scales.take(np.arange(scales.shape[1] + LANES), axis=1, mode="wrap"),
    )


@helper
def distance(bands: Singles, a: int, b: int) -> Any:
    """Between two rows of a table of bands, with the weights of the first."""
    return weighted_distance(bands, a, b, a)


@helper
def weighted_distance(bands: Singles, a: int, b: int, weights: int) -> Any:
    size, squares = bands.shape[2], lanes.full(LANES, ZERO)
    a, b, weights, end = 2 * size * a, 2 * size * b, 2 * size * weights + size, 2 * size * a + size
    while a < end:
        apart = lanes.load(bands, a, LANES) - lanes.load(bands, b, LANES)
        squares += apart * apart * lanes.load(bands, weights, LANES)
        a, b, weights = a + LANES, b + LANES, weights + LANES
    return lanes.total(squares)


@helper
def normalise(parts: Singles, packet: int, packets: Packets, place: int, row: int) -> Any:
    """Put a packet at this `place` of the open frame and `row` of the bands. False if it is blank.

    `parts` is `[packet, value]`: amplitudes, or their real and imaginary parts in turn.
    """
    _, bands, amplitudes, scales, edges, shares, sums = packets
    count, padded, antennas = len(edges) - 1, len(shares), scales.shape[1] - LANES
    values, given, mine = edges[count], parts[packet], amplitudes[place]
    if len(given) > values:
        for k in range(values):
            real, imaginary = given[np.uint64(2 * k)], given[np.uint64(2 * k + 1)]
            mine[k] = _sound(np.sqrt(real * real + imaginary * imaginary))
    else:
        for k in range(values):
            mine[k] = _sound(abs(given[k]))
    levels, gains = 2 * row * bands.shape[2], ZERO
    subcarriers = np.float32(values) / np.float32(antennas)
    for antenna in range(antennas):
        if not antenna % LANES:  # neighbouring antennas are summed side by side
            k, whole = 0, lanes.full(LANES, ZERO)
            for band in range(count):
                part = lanes.full(LANES, ZERO)
                while k < edges[band + 1]:
                    part += lanes.load(mine, k + antenna, LANES)
                    k += antennas
                lanes.store(sums, band * LANES, part)
                whole += part
            lanes.store(sums, padded * LANES, whole)
        gain = sums[padded, antenna % LANES]
        scale = subcarriers / gain if gain else ZERO
        for band in range(0, padded, LANES):
            part = lanes.gather(sums, band * LANES + antenna % LANES, LANES, LANES)
            at = levels + antenna * padded + band
            lanes.store(bands, at, part * lanes.load(shares, band, LANES) * scale)
            lanes.store(bands, at + bands.shape[2], lanes.full(LANES, gain))
        k, gains = antenna, gains + gain
        while k < antennas + LANES:
            scales[place, np.uint64(k)] = scale
            k += antennas
    share = np.float32(1) / (gains * np.float32(count))
    for at in range(levels + bands.shape[2], levels + 2 * bands.shape[2], LANES):
        lanes.store(bands, at, lanes.load(bands, at, LANES) * share)
    return gains > 0


@helper
def _sound(amplitude: np.float32) -> np.float32:
    """0 for NaN, and for what is so small or large that it must be damage."""
    return amplitude if (amplitude > _SMALLEST) & (amplitude < _LARGEST) else ZERO
