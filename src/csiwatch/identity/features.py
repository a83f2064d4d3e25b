"""All that the light encoder needs of one walk, in a few kilobytes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.blas import one_blas_thread
from csiwatch.errors import InputError
from csiwatch.identity.gait import traits
from csiwatch.identity.movement import MotionMeasures, measure_movement
from csiwatch.identity.pattern import amplitudes, patterns
from csiwatch.identity.walks import LONGEST_S, PacketShape, Walk

FEATURES_VERSION = 1
"""Stored features of another version must be made again from their walks."""

_PATTERN_S, _AMPLITUDE_S = 2.5, 0.625
_STORED = np.dtype("<f2")
_DEAD = 0.05  # of the mean amplitude; decibels below this are noise
_DB_PER_NEPER = 20 / np.log(10)


@dataclass(frozen=True, eq=False)
class Features:
    packet_shape: PacketShape
    link: str
    seconds: float
    rate: float
    is_piece: bool
    stir_db: float
    """How far the amplitudes swing around their means."""
    movement: MotionMeasures
    traits: Floats
    """`[trait]`, see `gait.traits`."""
    patterns: Floats
    """`[window, feature]`"""
    amplitudes: Floats
    """`[window, channel]`"""
    still: Floats
    """`[channel]`: the amplitudes while nobody moved; empty if there was no such time."""

    @cached_property
    def room_db(self) -> Floats:
        return self._decibels(self.amplitudes.mean(axis=0, dtype=np.float32))

    @cached_property
    def mean_pattern(self) -> list[float]:
        return list(map(float, self.patterns.mean(axis=0, dtype=np.float32)))

    @cached_property
    def still_db(self) -> Floats | None:
        return self._decibels(self.still.astype(np.float32)) if len(self.still) else None

    def _decibels(self, levels: Floats) -> Floats:
        """The antennas' gains drift against each other by themselves, so they count half."""
        decibels = 20 * np.log10(levels.reshape(len(self.packet_shape.antenna_pairs), -1) + _DEAD)
        return np.ravel(decibels - (decibels.mean(axis=1, keepdims=True) + decibels.mean()) / 2)

    def to_bytes(self) -> bytes:
        """A line of JSON, and then the arrays."""
        arrays = self.traits, self.patterns, self.amplitudes, self.still
        plain = [self.link, self.seconds, self.rate, self.is_piece, self.stir_db]
        shapes = [array.shape for array in arrays]
        header = [
            self.packet_shape.subcarriers,
            self.packet_shape.antenna_pairs,
            plain,
            self.movement,
            shapes,
        ]
        numbers = np.concatenate([array.ravel() for array in arrays], dtype=_STORED)
        return json.dumps(header).encode() + b"\n" + numbers.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Features:
        try:
            header, _, body = stored.partition(b"\n")
            subcarriers, pairs, plain, movement, shapes = json.loads(header)
            ends = np.cumsum([np.prod(shape) for shape in shapes])
            parts = np.split(np.frombuffer(body, _STORED), ends[:-1])
            packet_shape = PacketShape(subcarriers, tuple(map(tuple, pairs)))
            values: list[Any] = [*plain, MotionMeasures(*movement), *map(np.reshape, parts, shapes)]
            return cls(packet_shape, *values)
        except (ValueError, TypeError) as error:
            raise InputError(f"the stored features of a walk are damaged ({error})") from error


@one_blas_thread
def describe(walk: Walk, *, link: str = "") -> Features:
    """The features of a walk that `link` saw."""
    stretch = max(walk.duration / LONGEST_S, 1)  # keeps the features of any interval small
    blocks = walk.windows(_AMPLITUDE_S * stretch, _AMPLITUDE_S * stretch)
    levels = amplitudes(walk.relative * walk.profile)
    swing = np.minimum(levels.var(axis=0) / (np.square(levels.mean(axis=0)) + _DEAD**2), 1)
    arrays = (
        traits(walk),
        patterns(walk, walk.windows(_PATTERN_S, _PATTERN_S / 2 * stretch)),
        np.array([levels[block].mean(axis=0) for block in blocks]),
        np.empty(0) if walk.still is None else amplitudes(walk.still[None])[0],
    )
    return Features(
        walk.packet_shape,
        link,
        walk.duration,
        walk.rate,
        walk.is_piece,
        float(_DB_PER_NEPER * np.sqrt(swing.mean())),
        measure_movement(walk),
        *(array.astype(_STORED) for array in arrays),
    )
