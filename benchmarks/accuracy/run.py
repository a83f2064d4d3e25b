"""The settings of one run, and scoring many simulated trials on all cores."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from csiwatch import CsiwatchError, Interval, Recording
from csiwatch.evaluation import MotionScore
from csiwatch.motion import explain
from csiwatch.simulation import ACTIONS, trial

FIRST_SEED = 1_000_000
"""Constants are chosen on lower seeds only."""


@dataclass(frozen=True)
class Run:
    pool: Executor
    data: Path
    scale: float = 1.0
    first_seed: int = FIRST_SEED

    def seeds(self, count: int) -> range:
        """About `count` seeds at full scale, with every action equally often."""
        rounds = max(1, round(count * self.scale / len(ACTIONS)))
        return range(self.first_seed, self.first_seed + rounds * len(ACTIONS))

    def trials(self, count: int, **options: object) -> list[MotionScore]:
        """The score of each trial, in the order of `seeds`."""
        return list(self.pool.map(partial(_score_trial, **options), self.seeds(count), chunksize=6))


def judge(recording: Recording) -> tuple[list[Interval], list[Interval]]:
    """The motion, and the time in which packets came but the link could not see."""
    try:
        seen = explain(recording)
    except CsiwatchError:
        return [], [Interval(*recording.times[[0, -1]])]
    return seen.intervals, [gap for gap in seen.gaps if gap.cause]


def seconds(spans: list[Interval]) -> float:
    return sum(span.duration for span in spans)


def _score_trial(seed: int, **options: object) -> MotionScore:
    scene = trial(seed, **options)
    return MotionScore.of(scene.truth, judge(scene.record())[0])
