"""Paper 1's ablations and parameter grids (its sections 5.4 and 5.5), on simulated trials.

python -m benchmarks.paper_studies [--write]
"""

import argparse
from pathlib import Path

from benchmarks.accuracy.page import event_table, rewrite
from benchmarks.paper_comparison import FIRST_SEED
from csiwatch.evaluation import MotionScore
from csiwatch.motion.paper import analyse
from csiwatch.simulation import trial

RESULTS = Path(__file__).with_suffix(".md")
_RATE = 100
_SUBCARRIERS = 30


def density(trials):
    variants = {("Both", "N_index 55, K 110"): {}}
    for k in (10, 30, 110):
        variants["Spatial only", f"K {k}"] = {"constraint": "spatial", **_neighbourhood(55, k)}
    for n_index in (25, 45, 65):
        options = {"constraint": "temporal", "window_s": n_index / _RATE}
        variants["Temporal only", f"N_index {n_index}"] = options
    return event_table(["Constraint", "Setting"], _score(trials, variants))


def fusion(trials):
    single = _score(trials, {(f"{index}",): {"fusion": index} for index in range(_SUBCARRIERS)})
    best = min(single.values(), key=lambda score: score.false_events - score.matched)
    strategies = {
        ("All subcarriers",): {"fusion": "all"},
        ("Their mean",): {"fusion": "all-mean"},
        ("Asymmetric truncation",): {"fusion": "truncated"},
        ("Its mean",): {"fusion": "truncated-mean"},
    }
    return event_table(["Fusion"], {("Best single subcarrier",): best} | _score(trials, strategies))


def window(trials):
    grid = {
        (str(n_index), str(k)): _neighbourhood(n_index, k)
        for n_index in (5, 15, 35, 55, 75)
        for k in (n_index // 2, n_index, 2 * n_index)
    }
    return event_table(["N_index", "K"], _score(trials, grid))


def truncation(trials):
    counts = [(0, 20), (5, 15), (10, 10), (15, 5), (20, 0), (10, 5), (20, 5)]
    grid = {
        (str(low), str(top)): {"low": low / _SUBCARRIERS, "top": top / _SUBCARRIERS}
        for low, top in counts
    }
    return event_table(["N_low", "N_top"], _score(trials, grid))


def _neighbourhood(n_index, k):
    return {"window_s": n_index / _RATE, "neighbours": k / (2 * n_index)}


def _score(trials, variants):
    scores = dict.fromkeys(variants, MotionScore())
    for recording, truth in trials:
        for name, options in variants.items():
            scores[name] += MotionScore.of(truth, analyse(recording, **options).intervals)
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=120)
    parser.add_argument("--write", action="store_true", help=f"put the tables in {RESULTS.name}")
    options = parser.parse_args()
    scenes = map(trial, range(FIRST_SEED, FIRST_SEED + options.trials))
    trials = [(scene.record(), scene.truth) for scene in scenes]
    for study in (density, fusion, window, truncation):
        print(f"## {study.__name__}\n\n{(text := study(trials))}\n", flush=True)
        if options.write:
            rewrite(study.__name__, text, RESULTS)


if __name__ == "__main__":
    main()
