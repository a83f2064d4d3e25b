"""Why the paper's method misses its Table 1 on simulated trials: the causes, removed in turn."""

import argparse
from collections import defaultdict

import numpy as np

from csiwatch import Interval
from csiwatch.evaluation import MotionScore
from csiwatch.motion import paper
from csiwatch.simulation import trial

_FIRST_SEED = 1_000_000  # the open choices of the method were compared on lower seeds
_ALIKE = 1.25
_WIDENING_S = 0.4


def is_alike_before_and_after(analysis, moved):
    """Whether the two still periods of a trial have about the same density."""
    times = analysis.ratio.times
    before = np.median(analysis.image[:, times < moved.start - 1])
    after = np.median(analysis.image[:, times > moved.end + 1])
    return max(before, after) < _ALIKE * min(before, after)


def trimmed(intervals):
    return [
        Interval(found.start + _WIDENING_S, found.end - _WIDENING_S)
        for found in intervals
        if found.duration > 2 * _WIDENING_S
    ]


def score_trial(seed):
    faulty, clean = trial(seed), trial(seed, faults=False)
    analysis = paper.analyse(clean.record())
    found = {
        "As simulated": paper.analyse(faulty.record()).intervals,
        "No bad packets, hopping or quarter turns": analysis.intervals,
    }
    if is_alike_before_and_after(analysis, clean.truth[0]):
        found["And only trials whose two still periods are alike"] = analysis.intervals
        found[f"And {_WIDENING_S} s cut from both ends"] = trimmed(analysis.intervals)
    return {name: MotionScore.of(clean.truth, intervals) for name, intervals in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1200)
    totals = defaultdict(MotionScore)
    for seed in range(_FIRST_SEED, _FIRST_SEED + parser.parse_args().trials):
        for name, score in score_trial(seed).items():
            totals[name] += score

    print("| Trials | Events | E-FPR % | E-FNR % | MAE-S s | MAE-E s |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, score in totals.items():
        figures = score.figures()
        keys = ("e_fpr_percent", "e_fnr_percent", "mae_start_s", "mae_end_s")
        print(f"| {name} | {score.events} | {' | '.join(f'{figures[key]:.2f}' for key in keys)} |")


if __name__ == "__main__":
    main()
