"""Paper 1's ablations and parameter grids (its sections 5.4 and 5.5), on simulated trials.

The radio has no bad packets here, because they would hide the differences between the variants.
"""

from functools import partial

from benchmarks.accuracy.methods import paper
from benchmarks.accuracy.page import event_table
from benchmarks.accuracy.run import Run, totals
from csiwatch.evaluation import MotionScore

_TRIALS = 240
_RATE = 100
_SUBCARRIERS = 30


def density(run: Run) -> str:
    variants = {("Both", "N_index 55, K 110"): {}}
    for k in (10, 30, 110):
        variants["Spatial only", f"K {k}"] = {"constraint": "spatial", **_neighbourhood(55, k)}
    for n_index in (25, 45, 65):
        options = {"constraint": "temporal", "window_s": n_index / _RATE}
        variants["Temporal only", f"N_index {n_index}"] = options
    return event_table(["Constraint", "Setting"], _score(run, variants))


def fusion(run: Run) -> str:
    single = _score(run, {(f"{index}",): {"fusion": index} for index in range(_SUBCARRIERS)})
    best = min(single.values(), key=lambda score: score.false_events - score.matched)
    strategies = {
        ("All subcarriers",): {"fusion": "all"},
        ("Their mean",): {"fusion": "all-mean"},
        ("Asymmetric truncation",): {"fusion": "truncated"},
        ("Its mean",): {"fusion": "truncated-mean"},
    }
    return event_table(["Fusion"], {("Best single subcarrier",): best} | _score(run, strategies))


def window(run: Run) -> str:
    grid = {
        (str(n_index), str(k)): _neighbourhood(n_index, k)
        for n_index in (5, 15, 35, 55, 75)
        for k in (n_index // 2, n_index, 2 * n_index)
    }
    return event_table(["N_index", "K"], _score(run, grid))


def truncation(run: Run) -> str:
    counts = [(0, 20), (5, 15), (10, 10), (15, 5), (20, 0), (10, 5), (20, 5)]
    grid = {
        (str(low), str(top)): {"low": low / _SUBCARRIERS, "top": top / _SUBCARRIERS}
        for low, top in counts
    }
    return event_table(["N_low", "N_top"], _score(run, grid))


def _neighbourhood(n_index: int, k: int) -> dict[str, float]:
    return {"window_s": n_index / _RATE, "neighbours": k / (2 * n_index)}


def _score(run: Run, variants: dict[tuple[str, ...], dict]) -> dict[tuple[str, ...], MotionScore]:
    methods = {name: partial(paper, **options) for name, options in variants.items()}
    return totals(run.trials(_TRIALS, methods, faults=False))
