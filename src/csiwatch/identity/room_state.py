"""States of the room: groups of walks during which a link's still channel was much the same.

Another link, another radio and another packet rate are other states too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from csiwatch.arrays import TINY, Floats, Indices
from csiwatch.identity.features import Features
from csiwatch.identity.roster import FEWEST_WALKS

_STATE_DB = 2.0  # as the root mean square over subcarriers
_STATE_SHARE = 0.7  # of the walks' swing, where that is less
_DISTINCT, _CLEARLY = 0.7, 2.0  # of that limit, and of the spread within each state
_RATE_FACTOR = 2.0
_WALKERS_SHARE = 0.55  # of a walk's swing: by so much can a walker shift the mean amplitudes
_STILL_DB = 0.5


def same_link(one: Features, other: Features) -> bool:
    """Whether two walks may have come from one link, at much the same packet rate."""
    return (
        one.packet_shape == other.packet_shape
        and (one.link == other.link or not one.link or not other.link)
        and 1 / _RATE_FACTOR <= one.rate / other.rate <= _RATE_FACTOR
    )


def same_state(one: Features, other: Features) -> bool:
    """Whether nothing but the walker seems to have changed between two walks."""
    return same_link(one, other) and RoomState([one]).is_as_before(other)


@dataclass(eq=False)
class RoomState:
    """One person's walks in one state of the room, oldest first."""

    walks: Sequence[Features]

    @cached_property
    def stir_db(self) -> float:
        return float(np.median([walk.stir_db for walk in self.walks]))

    @cached_property
    def _rooms(self) -> Floats:
        return np.array([walk.room_db for walk in self.walks])

    @cached_property
    def _stills(self) -> Floats:
        return np.array([walk.still_db for walk in self.walks if walk.still_db is not None])

    def change_db(self, walk: Features) -> float:
        """How far a walk's mean amplitudes are from those of the nearest learnt walk."""
        return _nearest(walk.room_db, self._rooms)

    def change(self, walk: Features) -> float:
        """Over 1, the channel differs by more than another walker would explain."""
        stir = min(walk.stir_db, self.stir_db)
        return self.change_db(walk) / (_WALKERS_SHARE * stir + TINY)

    def is_as_before(self, walk: Features) -> bool:
        """The still channel has no walker in it, so it shows far smaller changes."""
        if walk.still_db is None or not len(self._stills):
            return self.change(walk) <= 1
        return _nearest(walk.still_db, self._stills) <= _STILL_DB


def group_by_state(walks: Sequence[Features]) -> list[RoomState]:
    """The walks of one link, clustered by their mean amplitudes."""
    if len(walks) == 1:
        return [RoomState(walks)]
    rooms = np.array([walk.room_db for walk in walks], float)
    rooms /= np.sqrt(rooms.shape[1]) * min(
        _STATE_DB, _STATE_SHARE * RoomState(walks).stir_db + TINY
    )
    labels = fcluster(linkage(rooms, "centroid"), 1, "distance")
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    parts = (part for group in groups for part in _distinct(rooms, group))
    return [RoomState([walks[index] for index in part]) for part in parts]


def _distinct(rooms: Floats, group: Indices) -> list[Indices]:
    """Nearer states are still two if the earlier walks clearly lie apart from the later ones."""
    sizes = np.arange(FEWEST_WALKS, len(group) - FEWEST_WALKS + 1)
    if not len(sizes):
        return [group]
    offsets = rooms[group] - rooms[group].mean(axis=0)
    shares = sizes * (len(group) - sizes) / len(group)
    explained = np.square(offsets.cumsum(axis=0)[sizes - 1]).sum(axis=1) / shares
    best = int(explained.argmax())
    apart = np.sqrt(explained[best] / shares[best])
    spread = np.sqrt(max(np.square(offsets).sum() - explained[best], 0) / len(group))
    if apart < max(_DISTINCT, _CLEARLY * spread):
        return [group]
    return [part for half in np.split(group, [sizes[best]]) for part in _distinct(rooms, half)]


def _nearest(decibels: Floats, known: Floats) -> float:
    return float(np.sqrt(np.square(known - decibels).mean(axis=1).min()))
