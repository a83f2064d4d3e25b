"""The figures of TFF-IID: python -m benchmarks.paper_identity [SECTION...] [--write]

Each draw trains networks for 5 to 60 s. With --cache a run can be stopped and resumed.
"""

import argparse
import json
import tempfile
from functools import cache
from pathlib import Path
from typing import get_args

import torch

from benchmarks.accuracy.page import rewrite, table
from benchmarks.identity.sets import FIRST_SEED, MAIN, drawn
from csiwatch.evaluation.identity.judges import judges_for
from csiwatch.evaluation.identity.protocol import FIGURES, Draw, Trial, mean_figures, shown
from csiwatch.evaluation.identity.subjects import Subjects
from csiwatch.methods import Variant
from csiwatch.simulation import Home
from csiwatch.simulation.month import Episode, Month

PAGE = Path(__file__).with_suffix(".md")
_LEARNT_DAYS, _TESTED_DAYS = range(8), range(8, 11)
_OPEN_SET = ("balanced_accuracy", "auroc", "named", "false_accepts")


def published(roster, seed):
    return judges_for(roster, published=["published"], seed=seed)


def variants(roster, seed):
    return judges_for(roster, published=["published", *get_args(Variant)], seed=seed)


def site(roster, seed):
    return judges_for(roster, network=True, seed=seed)


@cache
def month(number):
    """Three residents' walks of eight days under their true names; then three days of everybody."""
    seed, subjects = FIRST_SEED + number, Subjects()
    days = Month(Home(seed), seed=seed)
    for day in (*_LEARNT_DAYS, *_TESTED_DAYS):
        for it in days.day(day):
            if not (isinstance(it, Episode) and it.doing == "walking"):
                continue
            if it.stay.role != "resident" or day in _TESTED_DAYS:
                subjects.test(str(it.stay.person), it.scene.record())
            else:
                subjects.enrol(str(it.stay.person), it.scene.record(), str(day))
    residents = [name for name, subject in subjects.items() if subject.enrolment]
    print(f"month {number}: {sum(len(it.enrolment) for it in subjects.values())} walks learnt")
    return subjects, Draw(residents, [name for name in subjects if name not in residents])


SECTIONS = {
    "published": (published, ("many-walkers", "pacing"), ("accuracy", "f1", *_OPEN_SET)),
    "variants": (variants, ("pacing",), ("accuracy", "f1", *_OPEN_SET)),
    "site": (site, tuple(MAIN), (*_OPEN_SET, "caught")),
    "month": (site, ("simulated month",), (*_OPEN_SET, "caught")),
}


def trials(options, judges, protocol, number):
    """Each method's, on one draw."""
    path = options.cache / f"{judges.__name__}-{protocol}-{number}.json"
    if not path.exists():
        is_real = protocol in MAIN
        subjects, draw = drawn(options.data, protocol, number) if is_real else month(number)
        each = judges(draw.roster(subjects), number).items()
        path.write_text(json.dumps({name: draw.trials(judge, subjects) for name, judge in each}))
    stored = json.loads(path.read_text())
    return {name: [Trial(*row) for row in rows] for name, rows in stored.items()}


def section(options, name):
    judges, protocols, figures = SECTIONS[name]
    rows = []
    for protocol in protocols:
        runs = [trials(options, judges, protocol, number) for number in range(options.draws)]
        for method in runs[0]:
            means = mean_figures([run[method] for run in runs])
            rows.append([protocol, method, len(runs), *(shown(it, means[it]) for it in figures)])
    return table(["Protocol", "Method", "Draws", *(FIGURES[it] for it in figures)], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished draws")
    parser.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        options.cache = options.cache or Path(scratch)
        options.cache.mkdir(parents=True, exist_ok=True)
        for name in options.sections or SECTIONS:
            text = section(options, name)
            print(f"## {name}\n\n{text}\n", flush=True)
            if options.write:
                rewrite(name, text, PAGE)


if __name__ == "__main__":
    main()
