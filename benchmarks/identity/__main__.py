"""Identification accuracy as Markdown: python -m benchmarks.identity [SECTION...] [--write]"""

import argparse
from dataclasses import astuple, fields
from functools import partial
from pathlib import Path

from benchmarks.accuracy.page import rewrite, table
from benchmarks.identity import RESULTS, oracle, sets
from benchmarks.identity.limits import Grid
from benchmarks.identity.runs import decided, weighed
from csiwatch.evaluation.identity.protocol import FIGURES, mean_figures, shown
from csiwatch.identity.weighing import Limits

DRAWS = 20
SHARES = ("named", "false_alarms", "false_accepts", "caught")
TITLES = [FIGURES[name] for name in SHARES]


def shares(data: Path, protocol: str, method: str = "light") -> list[str]:
    runs = [decided(weighed(data, protocol, n, method), Limits()) for n in range(DRAWS)]
    means = mean_figures(runs)
    return [shown(name, means[name]) for name in SHARES]


def protocols(names, data: Path) -> str:
    return table(["Protocol", *TITLES], [[name, *shares(data, name)] for name in names])


def controls(data: Path) -> str:
    rows = [
        [name, method, *shares(data, name, method)]
        for name in (*sets.MAIN, "simulated, one day")
        for method in ("mean amplitude", "no walk")
    ]
    return table(["Protocol", "Control", *TITLES], rows)


def limits(data: Path) -> str:
    grid = Grid(data, DRAWS)
    chosen = {name: grid.choose(without=name) for name in (*grid.sets, None)}
    rows = []
    for name, protocol in (sets.SAME_DAY | sets.CHANGED).items():
        means = grid.figures(name, chosen[protocol.set])
        rows.append([name, *(shown(share, means[share]) for share in SHARES)])
    choices = [[name or "none", *map(str, astuple(it))] for name, it in chosen.items()]
    header = ["Left out", *(f"`{field.name}`" for field in fields(Limits))]
    return f"{table(['Protocol', *TITLES], rows)}\n\n{table(header, choices)}"


def ceiling(_: Path) -> str:
    best = {known: oracle.ceiling(traits) for known, traits in oracle.KNOWN.items()}
    rows = [
        [known, shown("", share), shown("auroc", area)] for known, (share, area) in best.items()
    ]
    return table(["True traits that are known", "Balanced accuracy", "AUROC"], rows)


SECTIONS = {
    "limits": limits,
    "simulated": partial(protocols, sets.SIMULATIONS),
    "defaults": partial(protocols, sets.SAME_DAY | sets.CHANGED | sets.SMALL),
    "parts": partial(protocols, sets.NOT_WHOLE),
    "controls": controls,
    "ceiling": ceiling,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--write", action="store_true", help=f"put the tables in {RESULTS.name}")
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        text = SECTIONS[name](arguments.data)
        print(f"## {name}\n\n{text}\n", flush=True)
        if arguments.write:
            rewrite(name, text, RESULTS)


if __name__ == "__main__":
    main()
