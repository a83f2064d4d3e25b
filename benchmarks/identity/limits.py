"""Choosing the limits with each real set left out in turn."""

from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.identity.runs import decided, weighed
from benchmarks.identity.sets import CHANGED, PROTOCOLS, SAME_DAY, SMALL
from csiwatch.evaluation.identity.protocol import mean_figures
from csiwatch.identity.weighing import Limits

REAL = [*SAME_DAY, *CHANGED, *SMALL]
NAMING = [
    Limits(near, widest, share)
    for near, widest, share in product((0.28, 0.33, 0.38), (0.5, 0.7), (0.6, 0.7, 0.8))
]
ACCUSING = [Limits(far=far) for far in (0.6, 0.7, 0.75, 0.8, 0.9)]
_MOST_ADMITTED, _MOST_ACCUSED = 0.08, 0.05  # on any protocol that is in view


class Grid:
    """The figures of every real protocol under every candidate."""

    def __init__(self, data: Path, draws: int) -> None:
        self._evidence = {it: [weighed(data, it, number) for number in range(draws)] for it in REAL}
        self._figures = {}
        self.sets = list(dict.fromkeys(PROTOCOLS[it].set for it in REAL))

    def figures(self, protocol: str, limits: Limits) -> dict:
        if (protocol, limits) not in self._figures:
            runs = [decided(stays, limits) for stays in self._evidence[protocol]]
            self._figures[protocol, limits] = mean_figures(runs)
        return self._figures[protocol, limits]

    def choose(self, without: str | None) -> Limits:
        """The most right verdicts within the error limits; of equals, the fewest errors."""
        seen = [it for it in REAL if PROTOCOLS[it].set != without]

        def best(candidates, right, wrong, most):
            def merit(limits):
                rights, wrongs = (
                    [self.figures(it, limits)[name] or 0 for it in seen] for name in (right, wrong)
                )
                return -max(max(wrongs) - most, 0), round(np.mean(rights), 2), -np.mean(wrongs)

            return max(candidates, key=merit)

        naming = best(NAMING, "named", "false_accepts", _MOST_ADMITTED)
        far = best(ACCUSING, "caught", "false_alarms", _MOST_ACCUSED).far
        return Limits(naming.near, naming.widest, naming.share, far)
