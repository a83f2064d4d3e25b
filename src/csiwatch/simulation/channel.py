"""From geometry to the channel: every path's delay and phase, summed on each subcarrier."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import LIGHT_M_S, Floats
from csiwatch.blas import one_blas_thread
from csiwatch.compiled import kernel
from csiwatch.intervals import Interval
from csiwatch.simulation.room import Room

_SUBCARRIER_HZ = 312_500.0

# A moving path is shared between the two nearest taps of a delay line, so that its cost does not
# grow with the subcarriers. At 20 MHz that is right to 2 % of the path's amplitude.
_TAP_M = 2.0
_TAPS = 24
_PHASES = 4096
_TURN = np.exp(-2j * np.pi * (np.arange(_PHASES) + 0.5) / _PHASES).astype(np.complex64)

# Of a room's images, those that light a mover: the antenna, four walls, the echoes, one cupboard.
_LIGHTING = [0, 1, 2, 3, 4, 7, 8, 9, 10]
_NEAR_M = 1.0  # a body is no point: closer than this its echo stops growing
_SHADOW_DEPTH_M = 0.06  # the detour around a body at which its shadow has fallen to 1/e
_DOORWAY_S = 0.25


@dataclass(frozen=True)
class Mover:
    """Anything that moves, as a few reflecting points."""

    locate: Callable[[Floats], Floats]
    """Gives `[time, point, xyz]` for times in seconds."""
    reflectivity: NDArray[np.complex128]
    """`[point]`: the square root of radar cross-section over 4 pi, in metres."""
    shadow: float = 0.0
    """The share of the direct path that the first point blocks when it stands in it."""
    present: Interval | None = None
    """When it is in the room, if not always. It comes and goes through a doorway."""


class Channel:
    """The noiseless channel of a room, for a receiver with antennas half a wavelength apart."""

    def __init__(
        self, room: Room, *, carrier_hz: float, subcarriers: NDArray[np.int32], antennas: int
    ) -> None:
        self._wavelength = LIGHT_M_S / carrier_hz
        offsets = np.outer(np.arange(antennas, dtype=float), (0, self._wavelength / 2, 0))
        ends = [room.transmitter_images(), *map(room.receiver_images, offsets)]
        self._positions = np.array([end.positions[_LIGHTING] for end in ends], np.float32)
        self._detours = np.array([end.detours[_LIGHTING] for end in ends], np.float32)
        self._gains = np.array([end.gains[_LIGHTING] for end in ends], np.complex64)
        baseband = subcarriers * _SUBCARRIER_HZ / LIGHT_M_S
        self._steering = _phasors(np.outer(np.arange(_TAPS) * _TAP_M, baseband))

        sources, receivers = ends[0], room.receiver + offsets
        legs = np.linalg.norm(sources.positions - receivers[:, None], axis=2)
        amplitudes = sources.gains * ends[1].gains[0] / np.maximum(legs, _NEAR_M)
        cycles = (legs + sources.detours)[..., None] * (1 / self._wavelength + baseband)
        paths = amplitudes[..., None].astype(np.complex64) * _phasors(cycles)
        self._ends = np.array([room.transmitter, room.receiver])
        self._direct = paths[:, 0]
        self.static: NDArray[np.complex64] = paths.sum(axis=1)
        """`[antenna, subcarrier]` of the empty room."""

    @one_blas_thread
    def change(self, mover: Mover, times: Floats) -> NDArray[np.complex64]:
        """`[time, antenna, subcarrier]`: what `mover` adds to the static channel."""
        points = mover.locate(times)
        taps = np.zeros((len(times), len(self.static), _TAPS), np.complex64)
        _scatter(
            np.ascontiguousarray(points.transpose(1, 2, 0), np.float32),
            mover.reflectivity.astype(np.complex64),
            self._positions,
            self._detours,
            self._gains,
            np.float32(_PHASES / self._wavelength),
            taps,
        )
        change = (taps.reshape(-1, _TAPS) @ self._steering).reshape(len(times), *self.static.shape)
        if mover.shadow:
            around = np.linalg.norm(points[:, :1, :2] - self._ends[:, :2], axis=2).sum(axis=1)
            detour = around - np.linalg.norm(self._ends[0] - self._ends[1])
            blocked = mover.shadow * np.exp(-np.minimum(detour / _SHADOW_DEPTH_M, 30))
            change -= blocked.astype(np.float32)[:, None, None] * self._direct
        if mover.present:
            inside = np.minimum(times - mover.present.start, mover.present.end - times)
            change *= np.clip(inside / _DOORWAY_S, 0, 1).astype(np.float32)[:, None, None]
        return change


def _phasors(cycles: Floats) -> NDArray[np.complex64]:
    return np.asarray(np.exp(-2j * np.pi * cycles), np.complex64)


@kernel(vectorised=True)
def _scatter(
    points: NDArray[np.float32],
    reflectivity: NDArray[np.complex64],
    positions: NDArray[np.float32],
    detours: NDArray[np.float32],
    gains: NDArray[np.complex64],
    steps_per_metre: np.float32,
    taps: NDArray[np.complex64],
) -> None:
    """Add to `taps[time, antenna]` each path over a point that has one straight leg.

    `points` is `[point, xyz, time]`. End 0 of the images is the transmitter.
    """
    count = points.shape[2]
    lengths = np.empty((*detours.shape, count), np.float32)
    spreading = np.empty_like(lengths)
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        for end, image in np.ndindex(detours.shape):
            ox, oy, oz = positions[end, image]
            for t in range(count):
                dx, dy, dz = x[t] - ox, y[t] - oy, z[t] - oz
                leg = np.sqrt(dx * dx + dy * dy + dz * dz)
                lengths[end, image, t] = leg + detours[end, image]
                spreading[end, image, t] = np.float32(1) / max(leg, np.float32(_NEAR_M))
        for antenna in range(taps.shape[1]):
            for path in range(1 - detours.shape[1], detours.shape[1]):
                out, back = max(-path, 0), max(path, 0)
                gain = reflectivity[point] * gains[0, out] * gains[antenna + 1, back]
                for t in range(count):
                    length = lengths[0, out, t] + lengths[antenna + 1, back, t]
                    wave = gain * _TURN[np.uint32(length * steps_per_metre) % _PHASES]
                    amplitude = spreading[0, out, t] * spreading[antenna + 1, back, t]
                    delay = min(length / np.float32(_TAP_M), np.float32(_TAPS - 1.001))
                    tap = np.uint32(delay)
                    later = amplitude * (delay - np.float32(tap))
                    taps[t, antenna, tap] += wave * (amplitude - later)
                    taps[t, antenna, tap + np.uint32(1)] += wave * later
