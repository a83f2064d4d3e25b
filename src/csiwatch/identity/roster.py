"""The enrolled walks in memory, and how they are held out for validation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats, Indices
from csiwatch.identity.walks import Walk

FOLDS = 5
_LARGEST_VISIT = 0.75
FEWEST_WALKS = 3
"""With fewer, holding one of a person's walks out leaves too little to learn from."""


class Model(Protocol):
    @classmethod
    def fit(cls, people: Sequence[Sequence[Walk]]) -> Self: ...

    def squared_distances(self, walk: Walk) -> Floats: ...


@dataclass(frozen=True)
class Roster:
    """Walks in the order of enrolment, with the person and the visit of each."""

    walks: Sequence[Walk]
    people: Sequence[str]
    visits: Sequence[str]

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

    @cached_property
    def daily_folds(self) -> Indices:
        """Like `folds`, but each holds out a run of walks from every visit."""
        folds = self.folds.copy()
        for label in np.unique(self.labels[folds >= 0]):
            own = np.flatnonzero(self.labels == label)
            visits = self._visit_numbers(own)
            for visit in range(visits.max() + 1):
                walks = own[visits == visit]
                folds[walks] = (np.arange(len(walks)) * FOLDS // len(walks) + visit) % FOLDS
        return folds

    def spans_visits(self, label: int) -> bool:
        """Whether a person can be learnt without their largest visit."""
        sizes = np.bincount(self._visit_numbers(np.flatnonzero(self.labels == label)))
        return bool(sizes.max() <= _LARGEST_VISIT * sizes.sum())

    def by_person(self, kept: NDArray[np.bool_] | bool = True) -> list[list[Walk]]:
        """The `kept` walks of each of `names`."""
        return [
            list(compress(self.walks, (self.labels == label) & kept))
            for label in range(len(self.names))
        ]

    def held_out(self, model: Model, folds: Indices) -> Floats:
        """`[validated walk, person]`: squared distances, its own person learnt without its fold.

        The others are as `model` learnt them from all walks, which is how a stranger meets them.
        """
        squares = np.array([model.squared_distances(walk) for walk in self.walks])
        for fold in range(folds.max() + 1):
            without = model.fit(self.by_person(folds != fold))
            for index in np.flatnonzero(folds == fold).tolist():
                label = self.labels[index]
                squares[index, label] = without.squared_distances(self.walks[index])[label]
        return np.asarray(squares[folds >= 0])

    def __getitem__(self, kept: NDArray[np.bool_]) -> Roster:
        return Roster(
            list(compress(self.walks, kept)),
            list(compress(self.people, kept)),
            list(compress(self.visits, kept)),
        )

    def _visit_numbers(self, walks: Indices) -> Indices:
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(self.visits[i], len(numbers)) for i in walks], np.intp)
