"""Identification accuracy as Markdown: python -m benchmarks.identity [SECTION...] [--write]"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import torch

from benchmarks.accuracy.page import rewrite, table
from benchmarks.identity import PAGE, oracle
from benchmarks.identity.runs import ABLATIONS, FROM_ONE_NETWORK, UNTRAINED, Runs
from benchmarks.identity.sets import drawn
from csiwatch import read
from csiwatch.evaluation.identity.protocol import FIGURES, mean_figures, shown
from csiwatch.identity.recogniser import Recogniser
from csiwatch.offline import find_walks

DRAWS, NETWORK_DRAWS = 20, 5
MAIN = ("doorway", "pacing", "room a", "room b", "simulated")
OPEN_SET = ("balanced_accuracy", "auroc", "named", "false_accepts", "undecided")
PAPER = ("accuracy", "precision", "recall", "f1")


def figure_table(runs: Runs, protocols, methods, figures) -> str:
    rows = []
    for protocol in protocols:
        for method in methods:
            count = DRAWS if method in UNTRAINED else NETWORK_DRAWS
            means = mean_figures(runs.trials(protocol, method, count))
            rows.append([protocol, method, count, *(shown(name, means[name]) for name in figures)])
    return table(["Protocol", "Method", "Draws", *(FIGURES[name] for name in figures)], rows)


def light(runs):
    return figure_table(runs, [*MAIN, "simulated, one day"], UNTRAINED, OPEN_SET)


def alone(runs):
    protocols = [f"{name}, one resident" for name in MAIN if name != "room b"]
    return figure_table(runs, protocols, ["light"], OPEN_SET)


def network(runs):
    return figure_table(runs, MAIN, FROM_ONE_NETWORK, OPEN_SET)


def elsewhere(runs):
    protocols = ("room a to b", "room b to a", "pacing, second day")
    methods = ("light", "mean amplitude", *FROM_ONE_NETWORK)
    return figure_table(runs, protocols, methods, ("wrong_name", "named", "undecided"))


def empty(runs):
    (path,) = runs.data.glob("walks/pacing/empty*")
    whole = read(path, rate=10)
    clips = [whole[start : start + 50] for start in range(0, len(whole) - 49, 50)]
    motions = [motion for clip in clips for motion in find_walks(clip)]
    verdicts = Counter()
    for number in range(DRAWS):
        subjects, draw = drawn(runs.data, "pacing", number)
        recogniser = Recogniser.fit(draw.roster(subjects))
        verdicts.update(recogniser.judge(motion).verdict for motion in motions)
    kinds = ("undecided", "stranger", "resident")
    row = [len(clips), len(motions), DRAWS, *(verdicts[kind] for kind in kinds)]
    return table(["5 s clips", "Motion intervals", "Draws", *kinds], [row])


def paper(runs):
    return figure_table(runs, ["pacing"], ("light", "TFF-IID"), PAPER)


def strangers(runs):
    def first(trials, count):
        kept = list(dict.fromkeys(t.walker for t in trials if not t.is_resident))[:count]
        return [trial for trial in trials if trial.is_resident or trial.walker in kept]

    rows = []
    for method, count in (("light", DRAWS), ("TFF-IID", NETWORK_DRAWS)):
        each = runs.trials("pacing", method, count)
        means = [mean_figures([first(trials, n) for trials in each]) for n in range(1, 11)]
        for name in ("accuracy", "balanced_accuracy"):
            rows.append([method, FIGURES[name], *(f"{100 * m[name]:.0f}" for m in means)])
    return table(["Method", "Figure, %", *range(1, 11)], rows)


def ablations(runs):
    return figure_table(
        runs, ["pacing"], ["TFF-IID", *ABLATIONS], (*OPEN_SET[:2], "accuracy", "f1")
    )


def chosen(runs):
    rows = []
    for protocol in MAIN:
        picks = sum(runs.choice(protocol, number) == "TFF-IID" for number in range(NETWORK_DRAWS))
        means = (
            mean_figures(runs.trials(protocol, method, NETWORK_DRAWS))["balanced_accuracy"]
            for method in ("light", "chosen")
        )
        rows.append([protocol, f"{picks} of {NETWORK_DRAWS}", *(shown("", m) for m in means)])
    return table(["Protocol", "TFF-IID chosen", "Before `train`", "After `train`"], rows)


def ceiling(_):
    best = {known: oracle.ceiling(traits) for known, traits in oracle.KNOWN.items()}
    rows = [
        [known, shown("", share), shown("auroc", area)] for known, (share, area) in best.items()
    ]
    return table(["True traits that are known", "Balanced accuracy", "AUROC"], rows)


SECTIONS = {
    section.__name__: section
    for section in (
        light,
        alone,
        empty,
        ceiling,
        network,
        elsewhere,
        paper,
        strangers,
        ablations,
        chosen,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, help="keep finished runs here, and resume from them")
    parser.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(arguments.data, arguments.cache or Path(scratch))
        for name in arguments.sections or SECTIONS:
            text = SECTIONS[name](runs)
            print(f"## {name}\n\n{text}\n", flush=True)
            if arguments.write:
                rewrite(name, text, PAGE)


if __name__ == "__main__":
    main()
