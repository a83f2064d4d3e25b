"""How much likelier a gait is to be a resident's than anybody's: a two-covariance model (PLDA)."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats, Indices
from csiwatch.identity.features import Features
from csiwatch.identity.gait import TRAITS
from csiwatch.identity.walks import PIECE_S
from csiwatch.signal.spectra import LOWEST_DOPPLER_RATE

SURE_OF_LENGTH = 3
"""So many walks are not all cut short, or drawn out by a second walker."""

_DURATION, _CADENCE = TRAITS.index("duration"), TRAITS.index("cadence")
# How adults differ, as relative deviations of each trait: by their speed, by the length of their
# steps, and in ways that touch one trait only.
_CAUSES = np.vstack(
    [[-0.13, 0.065, 0, 0, 0.05], [0, 0.055, 0, 0, 0], np.diag([0, 0, 0.1, 0.2, 0.02])]
)
_ADULTS = _CAUSES.T @ _CAUSES
# One person differs between days by a third of that, and furniture changes the echo.
_DAYS, _ROOMS = _ADULTS / 9, np.diag(np.square([0, 0, 0.1, 0.3, 0.02]))
_WALKS = _ADULTS / 9 + np.diag(np.square([0.02, 0.02, 0.15, 0.2, 0.03]))
_PRIOR_WEIGHT = 3  # each of these counts as so many observations
_STEADY = 0.06  # deviation of a trait among one person's walks; a guessed cadence has 0.1
_FEWEST_REPEATS = 8
_OTHER_ROUTE = 0.4  # three deviations among adults
_OUTLIER = 3.0  # deviations
_FREEDOM = 6  # Student's t, because steps are miscounted now and then


@dataclass(frozen=True, eq=False)
class GaitModel:
    names: tuple[str, ...]
    sees_steps: bool
    """The cadence has proved steady. Otherwise gait can only withhold a name."""
    used: Indices
    """The traits that can be measured on this link."""
    usual: Floats
    """`[person, trait]`"""
    walks: Floats
    visits: Floats
    """`[person]`: how many each was learnt from."""
    between_walks: Floats
    between_visits: Floats
    between_people: Floats
    """`[trait, trait]`: covariances."""

    @classmethod
    def fit(cls, people: Mapping[str, Sequence[tuple[Features, str]]]) -> GaitModel | None:
        """From each person's walks and their visits; None if no trait is steady."""
        traits = np.array([walk.traits for own in people.values() for walk, _ in own], float)
        rate = np.median([walk.rate for own in people.values() for walk, _ in own])
        rows = [(who, visit) for who, own in enumerate(people.values()) for _, visit in own]
        numbers = {row: number for number, row in enumerate(dict.fromkeys(rows))}
        visit = np.array([numbers[row] for row in rows])
        visitor = np.array([who for who, _ in numbers])
        person = visitor[visit]
        sees_steps, used = _steady_traits(traits, person, visit, float(rate))
        if not used.any():
            return None
        middles = _each(np.median, traits, person)[person]
        typical = 1.48 * np.median(np.abs(traits - middles), axis=0)
        reach = _OUTLIER * np.maximum(typical, np.sqrt(np.diag(_WALKS)) / 2)
        traits = np.clip(traits, middles - reach, middles + reach)
        usual, visits = _each(np.mean, traits, person), _each(np.mean, traits, visit)
        return cls(
            tuple(people),
            sees_steps,
            np.flatnonzero(used),
            usual,
            np.bincount(person).astype(float),
            np.bincount(visitor).astype(float),
            _blend(_WALKS, traits - visits[visit], len(traits) - len(visits)),
            _blend(_DAYS / 9 + _ROOMS, visits - usual[visitor], len(visits) - len(usual)),
            _blend(_ADULTS, usual - usual.mean(axis=0), len(usual) - 1),
        )

    def is_other_route(self, walk: Features) -> bool:
        """Whether no walker would take so long or so little for the learnt route."""
        offset = walk.traits[_DURATION] - self.usual[:, _DURATION].mean()
        return _DURATION in self.used and (walk.is_piece or abs(offset) > _OTHER_ROUTE)

    def log_odds(self, traits: Floats, *, lenient: bool = False) -> dict[str, float]:
        """For each person, that `[walk, trait]` of one stay are theirs and not a stranger's.

        `lenient` gives them the benefit of the doubt: it may be a day unlike the learnt ones, and
        the length of a walk or two may mislead.
        """
        mean = _middle_weights(len(traits)) @ np.sort(traits.astype(float), axis=0)
        visit = self.between_visits
        if lenient:
            visit = visit + _DAYS * _PRIOR_WEIGHT / (_PRIOR_WEIGHT + np.sum(self.visits - 1))
        stay = self.between_walks / len(traits) + visit
        anybody = stay + self.between_people * (1 + 1 / len(self.names))
        used = self.used
        if lenient and len(traits) < SURE_OF_LENGTH:
            used = used[used != _DURATION]
        walks, visits = self.walks[:, None, None], self.visits[:, None, None]
        own = stay + self.between_walks / walks + visit / visits
        densities = _log_density(mean - self._centres, np.concatenate([own, [anybody]]), used)
        return dict(zip(self.names, (densities[:-1] - densities[-1]).tolist(), strict=True))

    @cached_property
    def _centres(self) -> Floats:
        """Each person's, and then anybody's."""
        return np.vstack([self.usual, self.usual.mean(axis=0)])


@cache
def _middle_weights(count: int) -> Floats:
    """Those of sorted values in the mean of three middle quantiles."""
    places = np.multiply([0.3, 0.5, 0.7], count - 1)
    return np.asarray(np.maximum(1 - np.abs(np.arange(count) - places[:, None]), 0).mean(axis=0))


def _steady_traits(
    traits: Floats, person: Indices, visit: Indices, rate: float
) -> tuple[bool, NDArray[np.bool_]]:
    """Whether steps are surely seen, and `[trait]`: which repeat from walk to walk."""
    group = visit if len(traits) - visit.max() > _FEWEST_REPEATS else person
    repeats = len(traits) - group.max() - 1
    offsets = np.abs(traits - _each(np.median, traits, group)[group])
    # Each group's middle walk has no offset. A median, since a fast walker's steps are miscounted.
    spread = 1.48 * np.median(np.sort(offsets, axis=0)[-repeats:], axis=0)
    is_sure = bool(repeats >= _FEWEST_REPEATS)
    steps = bool(rate >= LOWEST_DOPPLER_RATE and spread[_CADENCE] < _STEADY * (1 if is_sure else 2))
    used = np.full(len(TRAITS), steps)
    # Long walks may be pieces of a longer capture, and their length then means nothing.
    timed = np.median(traits[:, _DURATION]) < np.log(0.8 * PIECE_S)
    used[_DURATION] = timed and (steps or spread[_DURATION] < 2 * _STEADY)
    return steps and is_sure, used


def _each(average: Callable[..., Floats], rows: Floats, groups: Indices) -> Floats:
    return np.array([average(rows[groups == group], axis=0) for group in range(groups.max() + 1)])


def _blend(prior: Floats, offsets: Floats, freedom: int) -> Floats:
    return np.asarray((_PRIOR_WEIGHT * prior + offsets.T @ offsets) / (_PRIOR_WEIGHT + freedom))


def _log_density(offset: Floats, covariance: Floats, used: Indices) -> Floats:
    """Of Student's t, without its constant, for each `[..., trait]`."""
    offset, covariance = offset[..., used], covariance[..., used[:, None], used]
    square = np.vecdot(offset, np.linalg.solve(covariance, offset[..., None])[..., 0])
    spread = np.linalg.slogdet(covariance)[1]
    return np.asarray(-(spread + (_FREEDOM + len(used)) * np.log1p(square / _FREEDOM)) / 2)
