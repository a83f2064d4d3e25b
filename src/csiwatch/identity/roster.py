"""The learnt walks in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Indices

FOLDS = 5
_LARGEST_VISIT = 0.75
FEWEST_WALKS = 3
"""With fewer, holding one of a person's walks out leaves too little to learn from."""

_Walk = TypeVar("_Walk")
_Other = TypeVar("_Other")


@dataclass(frozen=True)
class Roster(Generic[_Walk]):
    """Walks, or their features, oldest first, with the person and the visit of each."""

    walks: Sequence[_Walk]
    people: Sequence[str]
    visits: Sequence[str]
    strangers: Sequence[_Walk] = ()
    not_walks: Sequence[_Walk] = ()
    """What a user has corrected to these."""

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.people))

    @cached_property
    def labels(self) -> Indices:
        """`[walk]`: the person's place in `names`."""
        return np.array([self.names.index(person) for person in self.people], np.intp)

    @cached_property
    def folds(self) -> Indices:
        """`[walk]`: the fold that holds it out, or -1 if its person has too few walks.

        Walks of one visit resemble each other more than later walks will, so a person's visits
        are held out whole. With one visit, folds are runs of consecutive walks.
        """
        folds = np.full(len(self.walks), -1, np.intp)
        for label in range(len(self.names)):
            own = np.flatnonzero(self.labels == label)
            if len(own) >= FEWEST_WALKS:
                by_visit = self.spans_visits(label)
                groups = self._visit_numbers(own) if by_visit else np.arange(len(own))
                count = int(groups.max()) + 1
                folds[own] = groups * min(count, FOLDS) // count
        return folds

    def spans_visits(self, label: int) -> bool:
        """Whether a person can be learnt without their largest visit."""
        sizes = np.bincount(self._visit_numbers(np.flatnonzero(self.labels == label)))
        return bool(sizes.max() <= _LARGEST_VISIT * sizes.sum())

    def by_person(self, kept: NDArray[np.bool_] | bool = True) -> list[list[_Walk]]:
        """The `kept` walks of each of `names`."""
        return [
            list(compress(self.walks, (self.labels == label) & kept))
            for label in range(len(self.names))
        ]

    def with_visits(self) -> dict[str, list[tuple[_Walk, str]]]:
        people: dict[str, list[tuple[_Walk, str]]] = {}
        for walk, person, visit in zip(self.walks, self.people, self.visits, strict=True):
            people.setdefault(person, []).append((walk, visit))
        return people

    def latest(self, share: float, *, most: int, leave: int = FEWEST_WALKS) -> NDArray[np.bool_]:
        """`[walk]`: the last `share` of each person's, but `most` at most, and not `leave`."""
        flags = np.zeros(len(self.walks), bool)
        for label in range(len(self.names)):
            own = np.flatnonzero(self.labels == label)
            flags[own[max(len(own) - min(int(np.ceil(share * len(own))), most), leave) :]] = True
        return flags

    def map(self, convert: Callable[[_Walk], _Other]) -> Roster[_Other]:
        walks, strangers, not_walks = (
            [convert(walk) for walk in group]
            for group in (self.walks, self.strangers, self.not_walks)
        )
        return Roster(walks, self.people, self.visits, strangers, not_walks)

    def where(self, keep: Callable[[_Walk], bool]) -> Roster[_Walk]:
        own = self[np.array([keep(walk) for walk in self.walks], bool)]
        corrected = (list(filter(keep, group)) for group in (self.strangers, self.not_walks))
        return Roster(own.walks, own.people, own.visits, *corrected)

    def __getitem__(self, kept: NDArray[np.bool_]) -> Roster[_Walk]:
        return Roster(
            list(compress(self.walks, kept)),
            list(compress(self.people, kept)),
            list(compress(self.visits, kept)),
            self.strangers,
            self.not_walks,
        )

    def _visit_numbers(self, walks: Indices) -> Indices:
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(self.visits[i], len(numbers)) for i in walks], np.intp)
