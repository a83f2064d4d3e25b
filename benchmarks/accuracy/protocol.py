"""Simulated trials of paper 1's protocol, as it is and under its changed conditions."""

from collections.abc import Mapping

from benchmarks.accuracy.methods import ALL, OURS, Method
from benchmarks.accuracy.page import event_table
from benchmarks.accuracy.run import Run, totals
from csiwatch.simulation import ACTIONS

_TRIALS = 3000
_TRIALS_PER_CONDITION = 600


def overall(run: Run) -> str:
    scores = totals(run.trials(_TRIALS, ALL))
    return event_table(["Method"], {(method,): score for method, score in scores.items()})


def by_action(run: Run) -> str:
    trials = list(zip(run.seeds(_TRIALS), run.trials(_TRIALS, ALL), strict=True))
    scores = {}
    for index, action in enumerate(ACTIONS):
        total = totals(score for seed, score in trials if seed % len(ACTIONS) == index)
        scores |= {(action, method): total[method] for method in OURS}
    return event_table(["Action", "Method"], scores)


def by_condition(run: Run) -> str:
    conditions = {
        "No bad packets or jumps": {"faults": False},
        "ESP32, one antenna": {"radio": "esp32"},
        "Wall": {"wall": True},
        "Fan": {"fan": True},
        "Robot": {"robot": True},
    }
    return _compare(run, "Condition", conditions, ALL)


def by_rate(run: Run) -> str:
    rates = {str(rate): {"rate": rate} for rate in (5, 10, 20, 50, 200)}
    return _compare(run, "Packets/s", rates, OURS)


def by_distance(run: Run) -> str:
    distances = {f"{metres} m": {"distance": metres} for metres in (1, 2, 3, 4)}
    return _compare(run, "Distance", distances, OURS)


def _compare(
    run: Run, title: str, conditions: Mapping[str, dict], methods: Mapping[str, Method]
) -> str:
    scores = {
        (condition, method): score
        for condition, options in conditions.items()
        for method, score in totals(run.trials(_TRIALS_PER_CONDITION, methods, **options)).items()
    }
    return event_table([title, "Method"], scores)
