"""Paper 1's Table 1 on real and simulated data: python -m benchmarks.paper_comparison [--write]"""

import argparse
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

import csiwatch
from benchmarks.accuracy import real
from benchmarks.accuracy.page import rewrite, table
from csiwatch.evaluation import MotionScore
from csiwatch.motion.paper import analyse
from csiwatch.simulation import trial

PAGE = Path(__file__).with_name("paper_studies.md")
FIRST_SEED = 1_000_000  # the open choices of the methods were made on lower seeds
METHODS = {
    **{f"`{name}`": partial(csiwatch.segment, method=name) for name in ("default", "paper")},
    "`paper --keep-corrupt`": lambda recording: analyse(recording, drop_corrupt=False).intervals,
    **{
        f"`{name}`": partial(csiwatch.segment, method=name)
        for name in ("variance", "correlation", "envelope")
    },
}
_SIMULATED = {
    "E-FPR %": "e_fpr_percent",
    "E-FNR %": "e_fnr_percent",
    "MAE-S s": "mae_start_s",
    "MAE-E s": "mae_end_s",
}
_REAL = {
    "error %": "error %",
    "moving time missed %": "missed %",
    "still time flagged %": "flagged %",
    "`chair-walk` MAE-S s": "MAE-S s",
    "`chair-walk` MAE-E s": "MAE-E s",
}


def find(method, recording):
    """A method that refuses a recording has found nothing in it."""
    try:
        return method(recording)
    except csiwatch.CsiwatchError:
        return []


def simulated_rows(trials):
    scores, seconds = defaultdict(MotionScore), Counter()
    for method in METHODS.values():
        method(trial(0).record())  # loads its kernels
    for scene in map(trial, range(FIRST_SEED, FIRST_SEED + trials)):
        recording = scene.record()
        for name, method in METHODS.items():
            began = time.process_time()
            found = find(method, recording)
            seconds[name] += time.process_time() - began
            scores[name] += MotionScore.of(scene.truth, found)
    for title, figure in _SIMULATED.items():
        yield [f"Simulated, {title}", *(scores[name].figures()[figure] for name in METHODS)]
    yield ["Simulated, CPU ms a trial", *(1000 * seconds[name] / trials for name in METHODS)]


def real_rows(data):
    found = defaultdict(dict)
    for recording, rows in real.labelled_recordings(data):
        for name, method in METHODS.items():
            found[name][rows[0]["file"]] = find(method, recording)
    scores = [real.score(data, found[name]).values() for name in METHODS]
    for title, figure in _REAL.items():
        means = (fmean(each[figure] for each in sets if figure in each) for sets in scores)
        yield [f"Real, {title}", *means]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--trials", type=int, default=1200)
    parser.add_argument("--write", action="store_true", help=f"put the table in {PAGE.name}")
    options = parser.parse_args()
    rows = [*real_rows(options.data), *simulated_rows(options.trials)]
    print(text := table(["Figure", *METHODS], rows))
    if options.write:
        rewrite("comparison", text, PAGE)


if __name__ == "__main__":
    main()
