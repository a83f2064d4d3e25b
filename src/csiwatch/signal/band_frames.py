"""The slow changes of a channel: four frames a second of a few bands, free of the radio's gain.

Each frame has `AMPLITUDES` band amplitudes, shared among the antennas, and `PHASES` band phases.
With several antennas these are phases of the CSI ratio. With one they are those between
subcarriers a little apart, less the tilt that each packet's timing adds. Amplitudes have none.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.compiled import helper, kernel
from csiwatch.recording import Recording, check_lengths

FRAMES_PER_S = 4
AMPLITUDES, PHASES = 12, 6
FEATURES = AMPLITUDES + PHASES

_MOST_ANTENNAS = 4
# In a frame, for one antenna and for several, which have fewer blind spots. More add little.
_MOST_PACKETS = (18, 4)
_AHEAD = 2  # packets by which a frame may be ahead of an even spread
_FLUTTER_SPAN_S = 0.06  # the packets of one burst all see the same channel
_LAYOUT_KEPT_S = 1.0  # for so long, packets with other antennas are left out
_PHASE_MEMORY_FRAMES = 80
# Beyond these, a band holds a damaged value. Levels are running sums, so it would never leave them.
_MOST_POWER = np.float32(1e37)
_MOST_PHASOR = np.float32(100)  # a usual one is 1
_FORGOTTEN_BEYOND = 512  # frames; forgetting fewer would only cost time

Csi = NDArray[np.complex64 | np.float32]

_FRAME = np.dtype(
    [("number", np.int64), ("levels", np.float32, FEATURES), ("flutter", np.float32)], align=True
)
_STATE = np.dtype(
    [
        ("frame", np.int64),
        ("packets", np.int64),  # in the open frame
        ("opened_at", np.float64),
        ("used_at", np.float64),
        ("layout", np.int64),  # the number of subcarriers, and a bit for each antenna
        ("antennas", np.int64),
        ("follows", np.int64),  # whether the last frame had the same layout
        ("powers", np.float32, AMPLITUDES),  # sums over the open frame, as are the next two
        ("squared_powers", np.float32, AMPLITUDES),
        ("phasors", np.complex64, PHASES),
        ("starts", np.int64, _MOST_ANTENNAS),  # of the current packet, as are the next two
        ("packet_powers", np.float32, AMPLITUDES),
        ("packet_phasors", np.complex64, PHASES),
        ("levels", np.float32, FEATURES),
        ("last_amplitudes", np.float32, AMPLITUDES),
        ("last_phasors", np.complex64, PHASES),
        ("usual_phasors", np.complex64, PHASES),
    ],
    align=True,
)


class BandFrames:
    """Takes chunks, cut anywhere, and keeps their frames until they are forgotten."""

    def __init__(self) -> None:
        self._kept, self._count = np.empty(0, _FRAME), 0
        self._state = np.zeros(1, _STATE)
        self._state["used_at"] = -math.inf

    @property
    def numbers(self) -> NDArray[np.int64]:
        """`[frame]`: frame n starts at n / `FRAMES_PER_S` s. Those without a packet are missing."""
        return self._kept["number"][: self._count]

    @property
    def levels(self) -> Floats:
        """`[frame, feature]`. They do not jump when the antennas or subcarriers change."""
        return self._kept["levels"][: self._count]

    @property
    def flutter(self) -> Floats:
        """`[frame]`: a band amplitude's variance among the frame's packets; NaN for one burst."""
        return self._kept["flutter"][: self._count]

    def push(self, chunk: Recording) -> None:
        check_lengths(chunk)
        values, times, done = chunk.csi.ravel(), chunk.times, 0
        _, width, rx, tx = chunk.csi.shape
        while done < len(times):
            if self._count == len(self._kept):
                self._keep(first=0, room=max(2 * self._count, _FORGOTTEN_BEYOND))
            done, self._count = _frame(
                values, width, rx, tx, times, done, self._state, self._kept, self._count
            )

    def between(self, start: float, end: float) -> slice:
        """The frames that lie wholly within these times."""
        first, stop = math.ceil(start * FRAMES_PER_S), math.floor(end * FRAMES_PER_S)
        return slice(*np.searchsorted(self.numbers, (first, stop)))

    def forget(self, *, before: float) -> None:
        if self._count > _FORGOTTEN_BEYOND:
            first = int(np.searchsorted(self.numbers, before * FRAMES_PER_S - 1))
            self._keep(first=first, room=self._count - first + _FORGOTTEN_BEYOND)

    def _keep(self, *, first: int, room: int) -> None:
        self._kept, self._count = np.resize(self._kept[first:], room), self._count - first


@kernel(vectorised=True, allocates=False)
def _frame(
    values: Csi,
    width: int,
    rx: int,
    tx: int,
    times: NDArray[np.float64],
    first: int,
    states: NDArray[np.void],
    frames: NDArray[np.void],
    count: int,
) -> tuple[int, int]:
    """Add the frames that the packets from `first` on close to the `count` that are there.

    Returns the packet at which there was no more room, or their number, and the new count.
    """
    state: Any = states[0]
    starts = state.starts
    for packet in range(first, len(times)):
        if count == len(frames):
            return packet, count
        frame = math.floor(times[packet] * FRAMES_PER_S)
        if frame != state.frame and state.packets:
            closed: Any = frames[count]
            closed.number, closed.flutter = state.frame, _flutter(state)
            _close(state, closed.levels)
            count += 1
        state.frame = frame
        due = _MOST_PACKETS[int(state.antennas > 1)] * (times[packet] * FRAMES_PER_S - frame)
        if state.packets > due + _AHEAD:
            continue
        waited = times[packet] - state.used_at
        layout, antennas = _find_antennas(values, packet * width * rx * tx, width, rx, tx, starts)
        if not antennas or (layout != state.layout and waited < _LAYOUT_KEPT_S):
            continue
        if layout != state.layout:
            state.layout, state.antennas, state.follows = layout, antennas, 0
            _empty(state)
        if not state.packets:
            state.opened_at = times[packet]
        state.used_at = times[packet]
        state.packets += 1
        _add_packet(values, width, rx * tx, state)
    return len(times), count


@helper
def _find_antennas(
    values: Csi, packet: int, width: int, rx: int, tx: int, starts: NDArray[np.int64]
) -> tuple[int, int]:
    """Fill `starts` with the place of each antenna's first stream. Returns the layout and count."""
    layout, count = width << 32, 0
    for antenna in range(min(rx, 32)):
        found = False
        for start in range(packet + antenna * tx, packet + (antenna + 1) * tx):
            k = 0
            while not found and k < width and count < _MOST_ANTENNAS:
                value = values[np.uint64(start + k * rx * tx)]
                found, k = value.real**2 + value.imag**2 > 0, k + 1
                if found:
                    starts[count], layout, count = start, layout | 1 << antenna, count + 1
    return layout, count


@helper
def _add_packet(values: Csi, width: int, stride: int, state: Any) -> None:
    """A phasor is a value times the conjugate of the one that its phase is measured against."""
    antennas, starts = state.antennas, state.starts
    powers, phasors = state.packet_powers, state.packet_phasors
    bands, first_gain = AMPLITUDES // antennas, np.float32(1)
    for antenna in range(antennas):
        edge, total = (width + 0.01) / bands, np.float32(0)
        for band in range(bands):
            power = np.float32(0)
            for k in range(int(band * edge), int((band + 1) * edge)):
                value = values[np.uint64(starts[antenna] + k * stride)]
                power += value.real * value.real + value.imag * value.imag
            powers[band] = power if power < _MOST_POWER else 0
            total += powers[band]
        gain = total / np.float32(bands) + np.float32(1e-30)
        if not antenna:
            first_gain = gain
        # Without the gain, one band follows from the others. The antenna's share takes its place.
        powers[0] = np.float64(gain) ** 2 / (gain + first_gain)
        for band in range(bands):
            power = powers[band] / gain
            state.powers[antenna * bands + band] += power
            state.squared_powers[antenna * bands + band] += power * power
        if np.iscomplexobj(values) and (antenna or antennas == 1):
            apart = 0 if antenna else (width + 7) // 8
            pairs = PHASES // max(antennas - 1, 1)
            edge = (width - apart + 0.01) / pairs
            scale = np.float32(width / bands / edge) / (np.sqrt(gain) * np.sqrt(first_gain))
            for band in range(pairs):
                phasor = np.complex64(0)
                for k in range(int(band * edge), int((band + 1) * edge)):
                    value = values[np.uint64(starts[antenna] + (k + apart) * stride)]
                    phasor += value * values[np.uint64(starts[0] + k * stride)].conjugate()
                phasor *= scale
                phasors[band] = phasor if abs(phasor.real) + abs(phasor.imag) < _MOST_PHASOR else 0
            _add_phasors(phasors, max(antenna - 1, 0) * pairs, pairs, state)


@helper
def _add_phasors(phasors: NDArray[np.complex64], first: int, count: int, state: Any) -> None:
    """Add them to the frame, turned back by as much as the radio has turned them."""
    turn = np.complex64(0)
    for band in range(count):
        if not state.follows and state.packets == 1:
            state.usual_phasors[first + band] = phasors[band]
        turn += state.usual_phasors[first + band] * phasors[band].conjugate()
    if state.antennas > 1:  # Intel cards turn an antenna by multiples of 90 degrees
        is_half = abs(turn.real) >= abs(turn.imag)
        turn = np.complex64(complex(turn.real * is_half, turn.imag * (not is_half)))
    turn = _unit(turn)
    for band in range(count):
        state.phasors[first + band] += phasors[band] * turn


@helper
def _unit(value: Any) -> np.complex64:
    """Of size 1, and 1 itself for a value that has no direction."""
    power = value.real * value.real + value.imag * value.imag
    return np.complex64(value * (np.float32(1) / np.sqrt(power)) if power > 1e-20 else 1)


@helper
def _flutter(state: Any) -> float:
    if state.used_at - state.opened_at < _FLUTTER_SPAN_S:
        return math.nan
    total, packets = np.float32(0), np.float32(state.packets)
    for band in range(AMPLITUDES):
        mean = state.powers[band] / packets + np.float32(1e-30)
        total += state.squared_powers[band] / mean - state.powers[band]
    return float(total / (4 * (packets - 1) * AMPLITUDES))  # amplitude varies half as much as power


@helper
def _close(state: Any, levels: Floats) -> None:
    share = np.float32(1 / state.packets)
    for band in range(1, AMPLITUDES):  # the first antenna's share is against itself
        amplitude = np.sqrt(state.powers[band] * share)
        state.levels[band] += (amplitude - state.last_amplitudes[band]) * state.follows
        state.last_amplitudes[band] = amplitude
    for band in range(PHASES):
        phasor, usual = state.phasors[band] * share, state.usual_phasors[band]
        if band or state.antennas > 1:  # without the tilt, one band follows from the others
            moved = (phasor - state.last_phasors[band]) * _unit(usual).conjugate()
            state.levels[AMPLITUDES + band] += moved.imag * state.follows
        state.last_phasors[band] = phasor
        state.usual_phasors[band] += (phasor - usual) * np.float32(1 / _PHASE_MEMORY_FRAMES)
    for feature in range(FEATURES):
        levels[feature] = state.levels[feature]
    state.follows = 1
    _empty(state)


@helper
def _empty(state: Any) -> None:
    state.packets = 0
    for band in range(AMPLITUDES):
        state.powers[band] = state.squared_powers[band] = 0
    for band in range(PHASES):
        state.phasors[band] = 0
