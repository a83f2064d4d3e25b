"""The settings of one run, and scoring many simulated trials on all cores."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.accuracy.methods import Method, find
from csiwatch import Interval, Recording
from csiwatch.evaluation import MotionScore
from csiwatch.simulation import ACTIONS, trial

FIRST_SEED = 1_000_000
"""Constants are chosen on lower seeds only."""

Scores = dict[str, MotionScore]


@dataclass(frozen=True)
class Run:
    pool: Executor
    data: Path
    scale: float = 1.0
    first_seed: int = FIRST_SEED
    _done: dict[str, list[Scores]] = field(default_factory=dict)

    def seeds(self, count: int) -> range:
        """About `count` seeds at full scale, with every action equally often."""
        rounds = max(1, round(count * self.scale / len(ACTIONS)))
        return range(self.first_seed, self.first_seed + rounds * len(ACTIONS))

    def trials(self, count: int, methods: Mapping[str, Method], **options: object) -> list[Scores]:
        """Every method's score on each trial, in the order of `seeds`."""
        key = repr((count, methods, options))
        if key not in self._done:
            job = partial(_score_trial, methods=methods, options=options)
            self._done[key] = list(self.pool.map(job, self.seeds(count), chunksize=6))
        return self._done[key]


def score_methods(
    methods: Mapping[str, Method], recording: Recording, moved: Interval, still: Recording
) -> Scores:
    return {
        name: MotionScore.of([moved], find(method, recording, still))
        for name, method in methods.items()
    }


def totals(trials: Iterable[Scores]) -> Scores:
    total: Scores = {}
    for scores in trials:
        total = {name: total.get(name, MotionScore()) + score for name, score in scores.items()}
    return total


def _score_trial(seed: int, methods: Mapping[str, Method], options: dict) -> Scores:
    scene = trial(seed, **options)
    recording, (moved,) = scene.record(), scene.truth
    return score_methods(methods, recording, moved, recording.between(0, moved.start))
