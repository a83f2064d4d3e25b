"""The limits, and the sums over links and walks that both naming and accusing need."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from csiwatch.identity.clue import Clue

Clues = Sequence[Clue]
"""Of one walk, by each link that saw it."""

SLACK = 0.25
"""Of excess, for one part of a walk and for its pattern alone."""
LEADING_ODDS = math.log(2)
"""Of a gait, over the next resident's. It is also all that a duration alone can give."""
TWO_WALKERS = "its parts disagree: there may be two walkers"
_MOST_CARRIED = 0.2  # from earlier walks, so that nobody slips in behind a resident


@dataclass(frozen=True)
class Limits:
    """On a walk's excess. `python -m benchmarks.identity limits` measures others."""

    near: float = 0.33
    """Up to here a walk is named, if no other resident shows that more is safe."""
    widest: float = 0.7
    share: float = 0.7
    """Of the way to the likest other resident, who stands in for a stranger."""
    far: float = 0.7
    """Beyond this from everybody, it is a stranger's."""


def excesses(clues: Clues) -> dict[str, float]:
    """Each resident's, as the mean over the links that know them in this state of the room."""
    return means({name: match.excess.whole for name, match in it.matches.items()} for it in clues)


def gait_odds(
    clues: Clues, earlier: Sequence[Clues], *, steps: bool = False, lenient: bool = False
) -> dict[str, float]:
    """Log odds for each resident. Links see the same steps, so theirs are averaged, not added."""
    whole = [clue for walk in earlier for clue in walk if not clue.incomplete]
    return means(
        clue.gait.log_odds(
            np.array([clue.traits, *(it.traits for it in whole if it.gait is clue.gait)]),
            lenient=lenient,
        )
        for clue in clues
        if clue.gait and (clue.gait.sees_steps or not steps)
    )


def carried_over(margins: Iterable[float | None]) -> float:
    """What the margins of earlier walks add to that of the latest, or take from it."""
    return min(max(sum(filter(None, margins)), -_MOST_CARRIED), _MOST_CARRIED)


def means(tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for table in tables:
        for name, value in table.items():
            values.setdefault(name, []).append(value)
    return {name: fmean(own) for name, own in values.items()}
