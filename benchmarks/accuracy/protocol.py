"""Simulated trials of paper 1's protocol, as it is and under changed conditions."""

from benchmarks.accuracy.page import event_table
from benchmarks.accuracy.run import Run
from csiwatch.evaluation import MotionScore
from csiwatch.simulation import ACTIONS

_TRIALS = 3000
_TRIALS_PER_CONDITION = 600
_CONDITIONS = {
    "ESP32, one antenna": {"radio": "esp32"},
    "Wall": {"wall": True},
    "Fan": {"fan": True},
    "Robot": {"robot": True},
    **{f"{rate} packets/s": {"rate": rate} for rate in (5, 10, 20, 50, 200)},
    **{f"Radios {metres} m apart": {"distance": metres} for metres in (1, 4)},
}


def by_action(run: Run) -> str:
    scores = dict.fromkeys([("**All**",), *zip(ACTIONS)], MotionScore())
    for seed, score in zip(run.seeds(_TRIALS), run.trials(_TRIALS), strict=True):
        for name in ("**All**", ACTIONS[seed % len(ACTIONS)]):
            scores[(name,)] += score
    return event_table(["Action"], scores)


def by_condition(run: Run) -> str:
    scores = {
        (condition,): sum(run.trials(_TRIALS_PER_CONDITION, **options), MotionScore())
        for condition, options in _CONDITIONS.items()
    }
    return event_table(["Condition"], scores)
