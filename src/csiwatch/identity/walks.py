"""A walk's packets, split into the room's part and the walker's."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.errors import InputError
from csiwatch.identity.doppler import doppler_power
from csiwatch.recording import Recording, View
from csiwatch.signal.gain import unit_mean

_Result = TypeVar("_Result")

SHORTEST_S = 2.0
LONGEST_S = 25.0
PIECE_S = 10.0
"""Motion that lasts longer than `LONGEST_S` is cut into walks of about this length."""
_FEWEST_PACKETS = 10
_HIGHEST_RATE = 500.0


@dataclass(frozen=True)
class PacketShape:
    """The shape of a radio's packets."""

    subcarriers: int
    antenna_pairs: tuple[tuple[int, int], ...]
    """The `(rx, tx)` pairs that are measured."""

    def __str__(self) -> str:
        rx, tx = ({pair[side] + 1 for pair in self.antenna_pairs} for side in (0, 1))
        antennas = ", ".join(map(str, sorted(rx)))
        return f"{self.subcarriers} subcarriers, antennas {antennas}, {len(tx)} stream(s)"


@dataclass(frozen=True, eq=False)
class Walk:
    """One stretch of motion. Encoders see `relative`; `profile` tells the room's state."""

    times: Floats
    """`[packet]`, seconds from the first packet."""
    relative: Floats
    """`[packet, pair, subcarrier]`: amplitude over its mean, so that fixed gains cancel."""
    profile: Floats
    """`[pair, subcarrier]`: the mean amplitude."""
    packet_shape: PacketShape
    still: Floats | None = None
    """Like `profile`, while nobody moved."""
    is_piece: bool = False
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def rate(self) -> float:
        return (len(self.times) - 1) / self.duration

    @cached_property
    def doppler(self) -> Floats:
        """`[frame, DOPPLER_HZ]`"""
        return doppler_power(self.relative, self.times)

    def derived(self, compute: Callable[[Walk], _Result]) -> _Result:
        """`compute(self)`, worked out once however many folds and draws ask for it."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: _Result = self._derived[compute]
        return result

    def windows(self, seconds: float, hop: float) -> list[slice]:
        """Overlapping runs of packets that cover the walk; a short walk is one run."""
        spare = max(self.duration - seconds, 0)
        starts = np.linspace(0, spare, round(spare / hop) + 1)
        if len(starts) == 1:
            return [slice(None)]
        edges = np.searchsorted(self.times, np.column_stack([starts, starts + seconds]))
        return [slice(*edge) for edge in edges if edge[1] - edge[0] > 2] or [slice(None)]


def packet_shape_of(recording: Recording) -> PacketShape:
    """The shape that most of the packets have."""
    measured = recording.measured
    measured = measured[measured.any(axis=(1, 2))]
    if not len(measured):
        raise InputError("the radio measured nothing")
    if not (measured == measured[0]).all():
        shapes, counts = np.unique(measured, axis=0, return_counts=True)
        measured = shapes[[counts.argmax()]]
    pairs = tuple((rx, tx) for rx, tx in np.argwhere(measured[0]).tolist())
    return PacketShape(recording.csi.shape[1], pairs)


def make_walk(walk: Recording | View, shapes: Iterable[PacketShape] = ()) -> Walk:
    """The packets of one motion interval that have the same shape.

    That is the first of `shapes` that a quarter of them have, or else the commonest.

    Raises:
        InputError: with the reason, if they are no usable walk.
    """
    view = View.of(walk)
    motion = view.motion
    if view.cut or motion.gaps():
        raise InputError("the signal is lost for part of it")
    _check_length(motion.times)
    usable = (shape for shape in shapes if _has_shape(motion, shape).mean() >= 1 / 4)
    shape = next(usable, None) or packet_shape_of(motion)
    amplitude, times = _amplitudes(motion, shape)
    _check_length(times)
    profile = amplitude.mean(axis=0, dtype=np.float64).astype(np.float32)
    relative = np.divide(amplitude, profile, out=np.ones_like(amplitude), where=profile > 0)
    if not np.ptp(amplitude, axis=0).any():
        raise InputError("the radio repeats one packet")
    still = None
    if view.still and len(calm := _amplitudes(view.still, shape)[0]) >= _FEWEST_PACKETS:
        still = unit_mean(calm).mean(axis=0)
    return Walk(
        times - times[0], np.ascontiguousarray(relative), profile, shape, still, view.is_piece
    )


def _amplitudes(packets: Recording, shape: PacketShape) -> tuple[Floats, Floats]:
    """`[packet, pair, subcarrier]` and the times, of the finite packets that have `shape`."""
    chosen = np.flatnonzero(_has_shape(packets, shape))
    if not len(chosen):
        return np.empty(0), np.empty(0)
    chosen = chosen[:: math.ceil(len(chosen) / max(packets.duration, SHORTEST_S) / _HIGHEST_RATE)]
    rx, tx = np.transpose(shape.antenna_pairs)
    amplitude = np.abs(packets.csi[chosen]).transpose(0, 2, 3, 1)[:, rx, tx]
    finite = np.isfinite(amplitude).all(axis=(1, 2))
    return amplitude[finite], packets.times[chosen[finite]]


def _has_shape(motion: Recording, shape: PacketShape) -> NDArray[np.bool_]:
    _, subcarriers, *extent = motion.csi.shape
    if subcarriers != shape.subcarriers or (np.max(shape.antenna_pairs, axis=0) >= extent).any():
        return np.zeros(len(motion), bool)
    wanted = np.zeros(extent, bool)
    wanted[*np.transpose(shape.antenna_pairs)] = True
    return np.asarray((motion.measured == wanted).all(axis=(1, 2)))


def _check_length(times: Floats) -> None:
    if len(times) < _FEWEST_PACKETS or times[-1] - times[0] < SHORTEST_S:
        raise InputError(
            f"too short for a walk, which needs {SHORTEST_S:g} s and {_FEWEST_PACKETS} packets"
        )
