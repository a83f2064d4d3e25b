"""A room with a link in it, and the ways by which a wave leaves or reaches each end."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.errors import InputError

DISTANCE_RANGE_M = (1.0, 20.0)
_ANTENNA_HEIGHT_M = 1.0
_WALL_REFLECTION = 0.45
_WALL_TRANSMISSION = 0.35  # 9 dB, a brick wall
_FURNITURE = 8
_ECHOES = 3
_ECHO_AMPLITUDE = 0.1  # as strong as a direct path of 10 m
_CHAIRS = 2
_CHAIR_SHIFT_M = 0.05
_ECHO_TURN = 0.8  # radians


@dataclass(frozen=True)
class Images:
    """An antenna and its mirror images. A leg to a point is the straight line from one of them.

    The antenna itself comes first.
    """

    positions: Floats
    """`[image, xyz]`"""
    detours: Floats
    """`[image]`: metres travelled before the image is reached."""
    gains: NDArray[np.complex128]
    """`[image]`"""


@dataclass(frozen=True)
class Room:
    """A box with its corner at the origin. The link runs along x; lengths are in metres."""

    size: Floats
    transmitter: Floats
    receiver: Floats
    wall: bool
    """Whether the receiver stands outside, behind a wall."""
    furniture: Floats
    """`[piece, xyz]`"""
    furniture_gains: NDArray[np.complex128]
    echoes: Floats
    """`[echo, xyz]`: offsets of far images, which stand for paths with many bounces."""
    echo_gains: NDArray[np.complex128]

    def transmitter_images(self) -> Images:
        return self._images(self.transmitter, self.echoes, 1.0)

    def receiver_images(self, offset: Floats) -> Images:
        """The images of the antenna that is `offset` from the receiver's centre."""
        loss = _WALL_TRANSMISSION if self.wall else 1.0
        return self._images(self.receiver + offset, -self.echoes, loss)

    def rearranged(self, rng: np.random.Generator) -> Room:
        """The room on another day: half of the furniture moved, the receiver nudged."""
        moved = rng.permutation(_FURNITURE) < _FURNITURE // 2
        shifts = moved[:, None] * rng.normal(0, (0.5, 0.5, 0), self.furniture.shape)
        return replace(
            self,
            receiver=self.receiver + rng.normal(0, (0.01, 0.01, 0)),
            furniture=np.clip(self.furniture + shifts, 0, self.size),
            echo_gains=self.echo_gains * np.exp(1j * rng.normal(0, 1, _ECHOES)),
        )

    def disturbed(self, rng: np.random.Generator, size: float = 1.0) -> Room:
        """The room after daily use: chairs and doors stand a little differently.

        A `size` of 1 is the change between days on a real link: see `benchmarks.month.changes`.
        """
        is_chair = np.arange(_FURNITURE)[:, None] < _CHAIRS
        shifts = is_chair * rng.normal(0, size * _CHAIR_SHIFT_M, self.furniture.shape)
        turns = np.exp(1j * rng.normal(0, size * _ECHO_TURN, _ECHOES))
        return replace(self, furniture=self.furniture + shifts, echo_gains=self.echo_gains * turns)

    def spot(self, rng: np.random.Generator, *, within: float = np.inf) -> Floats:
        """A place on the floor, clear of walls and antennas, `within` metres of the link."""
        ends = np.array([self.transmitter[:2], self.receiver[:2]])
        while True:
            place = rng.uniform(0.5, self.size[:2] - 0.5)
            beside = np.linalg.norm(place - np.clip(place, *ends))
            if beside <= within and np.linalg.norm(ends - place, axis=1).min() > 0.7:
                return place

    def _images(self, antenna: Floats, echoes: Floats, loss: float) -> Images:
        mirrored = np.tile(antenna, (6, 1))
        for surface in range(6):
            axis, far = divmod(surface, 2)
            mirrored[surface, axis] = 2 * far * self.size[axis] - antenna[axis]
        reach = np.linalg.norm(self.furniture - antenna, axis=1)
        positions = np.vstack([antenna, mirrored, antenna + echoes, self.furniture])
        detours = np.concatenate([np.zeros(7 + _ECHOES), reach])
        scattered = self.furniture_gains / np.maximum(reach, 1.0)
        gains = np.concatenate([[1], np.full(6, -_WALL_REFLECTION), self.echo_gains, scattered])
        return Images(positions, detours, loss * gains)


def draw_room(
    rng: np.random.Generator,
    *,
    distance: float | None = None,
    wall: bool = False,
    length: float | None = None,
) -> Room:
    """A furnished room with the radios `distance` metres apart (2 to 3 if not given)."""
    usual_distance, usual_length, width = rng.uniform((2, 4.5, 3.5), (3, 8, 6))
    distance = usual_distance if distance is None else distance
    if not DISTANCE_RANGE_M[0] <= distance <= DISTANCE_RANGE_M[1]:
        raise InputError("the distance must be from {:g} to {:g} m".format(*DISTANCE_RANGE_M))
    size = np.array([max(length or usual_length, distance + 1.5), width, 2.7])
    off_centre, from_side = rng.uniform((-0.4, 0.4), (0.4, 1.4))
    along = size[0] + 0.5 if wall else (size[0] + distance) / 2 + off_centre
    receiver = np.array([along, from_side, _ANTENNA_HEIGHT_M])
    directions = rng.normal(0, (1, 1, 0.3), (_ECHOES, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    echo_lengths = rng.uniform(10, 30, _ECHOES)
    return Room(
        size=size,
        transmitter=receiver - (distance, 0, 0),
        receiver=receiver,
        wall=wall,
        furniture=rng.uniform(0, (*size[:2], 1.8), (_FURNITURE, 3)),
        furniture_gains=0.3 * complex_normal(rng, _FURNITURE),
        echoes=directions * echo_lengths[:, None],
        echo_gains=_ECHO_AMPLITUDE * echo_lengths * complex_normal(rng, _ECHOES),
    )


def complex_normal(rng: np.random.Generator, *shape: int) -> NDArray[np.complex128]:
    """Random complex numbers of mean power 1."""
    return rng.normal(0, np.sqrt(0.5), (*shape, 2)).view(np.complex128)[..., 0]
