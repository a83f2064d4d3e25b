"""Stage 2: from packets to frames, each the mean of one state of the channel."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch import lanes
from csiwatch.compiled import helper, kernel
from csiwatch.errors import InputError
from csiwatch.motion.packets import (
    LANES,
    MOST_PACKETS,
    RING,
    ROUNDING,
    ZERO,
    Form,
    Packets,
    Singles,
    distance,
    make_room,
    normalise,
    widened,
)
from csiwatch.motion.tuning import Tuning, as_record

_PAIRED = 4  # this many packets of a frame are each compared with...
_PARTNERS = 3  # ...this many before them
_FARTHEST = 48  # and with as many that are up to this many packets older
_WRAP = RING - 1
_LAST_FRAME = RING  # its row among the packets' bands

# The columns of a frame's figures
START, END = 0, 1
"""The times of its first and its last packet."""
PACKETS = 2
"""How many packets came."""
JITTER = 3
"""The least distance between recent packets, over the number that were averaged."""
ORDER = 4
"""From -1 to 1: above 0 if packets resemble their predecessors more than they do older ones."""
STEP = 5
"""The distance of the first packet from the one before, likewise."""

_STATE = np.dtype(
    [("kept", int), ("opened", int), ("jitter", float)]
)  # the first two count packets


class Frames(NamedTuple):
    form: Form
    figures: NDArray[np.float64]
    """`[frame, 6]`, with the columns named above."""
    bands: Singles
    """A table of bands."""
    shapes: Singles
    """Like the amplitudes of `Packets`, but with a mean of 1 for each antenna."""

    def part(self, start: int, stop: int | None = None) -> Frames:
        form, figures, bands, shapes = self
        return Frames(form, figures[start:stop], bands[start:stop], shapes[start:stop])

    def followed_by(self, later: Frames) -> Frames:
        form, figures, bands, shapes = self
        if form != later.form:
            bands = form.widen(bands, later.form, form.padded_bands)
            shapes = form.widen(shapes, later.form)
        return Frames(
            later.form,
            np.concatenate((figures, later.figures)),
            np.concatenate((bands, later.bands)),
            np.concatenate((shapes, later.shapes)),
        )


class FrameAverager:
    """Averages packets into frames, leaving out those that are blank or repeated."""

    def __init__(self, subcarriers: int, tuning: Tuning) -> None:
        self._frame_s, self._tuning = tuning.frame_s, as_record(tuning)
        bands = round(tuning.bands_per_root * math.sqrt(subcarriers))
        self.form = Form(subcarriers, bands, 1, 1)
        self._packets = make_room(self.form)
        self._state = np.array([(0, 0, math.inf)], _STATE)

    @property
    def open_since(self) -> float:
        """The time of the first packet that is in no frame yet; infinite if there is none."""
        kept, opened, _ = self._state.item(0)
        return self._packets.times.item(opened % RING) if opened < kept else math.inf

    def push(
        self, csi: NDArray[np.complex64 | np.float32], times: NDArray[np.float64]
    ) -> Frames | None:
        """The frames that these packets complete, if any."""
        if csi.shape[2:] != self.form[2:]:
            csi = self._fitted(csi)
        parts, now = csi.reshape(len(csi), -1).view(np.float32), times.item(-1)
        timely = abs(now - times.item(0)) / self._frame_s + len(times) / MOST_PACKETS + 3
        return self._frames(parts, times, now, int(min(timely, len(times) + 1)))

    def flush(self) -> Frames | None:
        """The open frame, as it is."""
        return self._frames(np.empty((0, 0), np.float32), np.empty(0), math.inf, 1)

    def _fitted(self, csi: NDArray[Any]) -> NDArray[Any]:
        form, (count, width, rx, tx) = self.form, csi.shape
        self.form = form._replace(rx=max(rx, form.rx), tx=max(tx, form.tx))
        if self.form != form:
            self._packets = widened(self._packets, form, self.form)
        wide = np.zeros((count, width, *self.form[2:]), csi.dtype)
        wide[:, :, :rx, :tx] = csi
        return wide

    def _frames(
        self, parts: Singles, times: NDArray[np.float64], now: float, most: int
    ) -> Frames | None:
        packets, figures = self._packets, np.empty((most, STEP + 1))
        bands = np.zeros((most, *packets.bands.shape[1:]), np.float32)
        shapes = np.zeros((most, packets.amplitudes.shape[1]), np.float32)
        count = _average(
            parts, times, now, self._tuning, self._state, packets, figures, bands, shapes
        )
        if count < 0:  # they were changed after the `Recording` had checked them
            raise InputError("times must never decrease")
        return Frames(self.form, figures[:count], bands[:count], shapes[:count]) if count else None


@kernel(allocates=False)
def _average(
    parts: Singles,
    arrivals: NDArray[np.float64],
    now: float,
    tunings: NDArray[np.void],
    states: NDArray[np.void],
    packets: Packets,
    figures: NDArray[np.float64],
    mean_bands: Singles,
    mean_shapes: Singles,
) -> int:
    """Add the packets, and put each frame that ends by `now` into zeros.

    Returns how many did, or -1 if there are more than times in order allow.
    """
    state: Any = states[0]
    tuning: Any = tunings[0]
    kept, opened, jitter, frame = state.kept, state.opened, state.jitter, 0
    times, bands, size = packets.times, packets.bands, packets.bands.shape[2]
    for arrival in range(len(arrivals) + 1):
        time = arrivals[arrival] if arrival < len(arrivals) else now
        is_due = time - times[opened & _WRAP] >= tuning.frame_s or kept - opened == MOST_PACKETS
        if is_due and opened < kept:
            if frame == len(figures):
                return -1
            step = distance(bands, opened & _WRAP, opened - 1 & _WRAP) if opened else np.inf
            anchor, least, order = opened & _WRAP, step, 0.0
            if kept - opened > 1:
                least, order = _compare_pairs(times, bands, opened, kept, tuning)
                # Staying with the last frame's state leaves fewer states for the next stage.
                nearest = np.inf
                for packet in range(opened, kept):
                    apart = distance(bands, packet & _WRAP, _LAST_FRAME)
                    if apart < nearest:
                        nearest, anchor = apart, packet & _WRAP
            jitter, used = min(jitter * tuning.jitter_rise, least), 0
            for packet in range(opened, kept):
                # A mean over two states would look like a third.
                if distance(bands, anchor, packet & _WRAP) <= tuning.same_state * jitter:
                    used += 1
                    _blend(packets, packet - opened, packet, mean_bands, mean_shapes, frame, used)
            for k in range(0, size, LANES):
                weights = lanes.load(bands, (2 * anchor + 1) * size + k, LANES)
                lanes.store(mean_bands, (2 * frame + 1) * size + k, weights)
                levels = lanes.load(mean_bands, 2 * frame * size + k, LANES)
                lanes.store(bands, 2 * _LAST_FRAME * size + k, levels)
            row = figures[frame]
            row[START], row[END] = times[opened & _WRAP], times[kept - 1 & _WRAP]
            row[PACKETS], row[ORDER], row[STEP] = kept - opened, order, step / used
            row[JITTER] = jitter / used if jitter < np.inf else 0.0
            opened, frame = kept, frame + 1
        if (
            arrival < len(arrivals)
            and normalise(parts, arrival, packets, kept - opened, kept & _WRAP)
            and (not kept or distance(bands, kept & _WRAP, kept - 1 & _WRAP) > ROUNDING)
        ):
            times[kept & _WRAP] = time
            kept += 1
    state.kept, state.opened, state.jitter = kept, opened, jitter
    return frame


@helper
def _compare_pairs(
    times: NDArray[np.float64], bands: Singles, opened: int, closed: int, tuning: Any
) -> tuple[float, float]:
    """The least distance of packets that are close in time, and the frame's order."""
    older = min(tuning.frames_ahead * (closed - opened), _FARTHEST)
    near = far = np.inf
    for packet in range(opened, min(closed, opened + _PAIRED)):
        apart = _from_partners(bands, packet, packet)
        from_older = _from_partners(bands, packet, packet - older)
        for back in range(_PARTNERS):
            partner = packet - 1 - back
            if partner < 0 or times[packet & _WRAP] - times[partner & _WRAP] > tuning.exclusion_s:
                break
            near = apart[back] if (apart[back] > ROUNDING) & (apart[back] < near) else near
            far = from_older[back] if (partner >= older) & (from_older[back] < far) else far
    return near, min(max(np.log(far / near), -1.0), 1.0) if near + far < np.inf else 0.0


@helper
def _from_partners(bands: Singles, packet: int, later: int) -> tuple[float, float, float]:
    """A packet's distances from the three before `later`. Side by side, they cost half as much."""
    size = bands.shape[2]
    at, a = 2 * size * (packet & _WRAP), 2 * size * (later - 1 & _WRAP)
    b, c = 2 * size * (later - 2 & _WRAP), 2 * size * (later - 3 & _WRAP)
    to_a = to_b = to_c = lanes.full(LANES, ZERO)
    k = 0
    while k < size:
        levels, weights = lanes.load(bands, at + k, LANES), lanes.load(bands, at + size + k, LANES)
        from_a, from_b = (
            levels - lanes.load(bands, a + k, LANES),
            levels - lanes.load(bands, b + k, LANES),
        )
        from_c = levels - lanes.load(bands, c + k, LANES)
        to_a += from_a * from_a * weights
        to_b += from_b * from_b * weights
        to_c += from_c * from_c * weights
        k += LANES
    return lanes.total(to_a), lanes.total(to_b), lanes.total(to_c)


@helper
def _blend(
    packets: Packets,
    place: int,
    packet: int,
    bands: Singles,
    shapes: Singles,
    frame: int,
    count: int,
) -> None:
    """Make a packet the last of `count` in a frame's running means."""
    share, size = np.float32(1) / np.float32(count), bands.shape[2]
    for k in range(0, size, LANES):
        mean = lanes.load(bands, 2 * frame * size + k, LANES)
        levels = lanes.load(packets.bands, 2 * (packet & _WRAP) * size + k, LANES)
        lanes.store(bands, 2 * frame * size + k, mean + (levels - mean) * share)
    amplitudes, scales, means = packets.amplitudes[place], packets.scales[place], shapes[frame]
    antenna, antennas = 0, len(scales) - LANES
    onward = LANES % antennas
    for k in range(0, packets.edges[-1], LANES):
        mean = lanes.load(means, k, LANES)
        shape = lanes.load(amplitudes, k, LANES) * lanes.load(scales, antenna, LANES)
        lanes.store(means, k, mean + (shape - mean) * share)
        antenna += onward if antenna + onward < antennas else onward - antennas
