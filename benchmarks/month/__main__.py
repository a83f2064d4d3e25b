"""A site that is taught only by who is at home: python -m benchmarks.month"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.accuracy.page import table
from csiwatch import Site
from csiwatch.offline import find_walks
from csiwatch.simulation import Home, Month
from csiwatch.simulation.month import DAY_S, PlannedStay, Roll

FIRST_SEED = 1_000_000  # nothing was chosen on these homes
NAMES = ("Ada", "Ben", "Cy")
DAYS, LAST_WEEK = 30, range(23, 30)
_START = 1_800_057_600.0  # a midnight in UTC
_FRIEND = "The friend"
_ROWS = {"resident": "Residents", "intruder": "Intruders", "guest": "Other guests"}


def live_a_month(seed: int, radio: str) -> Counter:
    """Counts by who walked and by what became of it."""
    month, counts = Month(Home(seed, radio=radio), seed=seed), Counter()
    walkers: dict[str, PlannedStay] = {}
    answers: dict[PlannedStay, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        site.add_residents(*NAMES)
        for happening in (it for day in range(DAYS) for it in month.day(day)):
            now, is_scored = _START + happening.time, happening.time // DAY_S in LAST_WEEK
            site.learn(unix=now)
            if isinstance(happening, Roll):
                at_home = [NAMES[number] for number in happening.residents]
                site.set_at_home(at_home, unix=now)
                continue
            if not is_scored and len(at_home) != 1:
                continue  # it could teach nothing
            stay = happening.stay
            found = []
            for walk in find_walks(happening.scene.record()):
                walkers[event := str(len(walkers))] = stay
                verdict = site.observe(walk, event=event, unix=now + walk.span[0], room="hall")
                found.append(verdict.person or verdict.verdict)
                counts[_row(stay), "alone"] += len(at_home) == 1
            if is_scored and happening.doing == "two-at-once":
                counts += _outcomes("Two at once", stay, found or ["undecided"], whole=False)
            elif is_scored:
                answers[stay] += found or ["undecided"]
        counts.update((_row(walkers[lesson.event]), "learnt") for lesson in site.lessons())
    return sum((_outcomes(_row(it), it, own) for it, own in answers.items()), counts)


def _row(stay: PlannedStay) -> str:
    return _FRIEND if stay.person == len(NAMES) else _ROWS[stay.role]


def _outcomes(row: str, stay: PlannedStay, answers: list[str], *, whole: bool = True) -> Counter:
    """A stay counts as called a stranger's, or as misnamed, if one of its movements is."""
    own = NAMES[stay.person] if stay.role == "resident" else None
    kinds = ["named" if it == own else "misnamed" if it in NAMES else it for it in answers]
    counts = Counter((row, f"motions {kind}") for kind in kinds)
    counts[row, "motions"] = len(kinds)
    if whole:
        spoilt = {"named"} if {"misnamed", "stranger"} & set(kinds) else set()
        counts.update([(row, "stays"), *((row, f"stays {it}") for it in set(kinds) - spoilt)])
    return counts


def report(counts: Counter) -> str:
    def shares(row: str, unit: str, kinds: Iterable[str]) -> list[object]:
        total = counts[row, unit]
        return [
            total,
            *(f"{counts[row, f'{unit} {it}'] / total:.1%}" if total else None for it in kinds),
        ]

    kinds = {"named": "Named", "misnamed": "Wrong name", "stranger": "`stranger`"}
    rows = [
        [
            row,
            *shares(row, "stays", kinds),
            *shares(row, "motions", kinds),
            f"{counts[row, 'learnt']} of {counts[row, 'alone']}" if counts[row, "alone"] else None,
        ]
        for row in (*_ROWS.values(), _FRIEND, "Two at once")
    ]
    return table(["Who", "Stays", *kinds.values(), "Motions", *kinds.values(), "Learnt"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=9)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--radio", choices=("intel", "esp32"), default="intel")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.homes)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        homes = list(pool.map(partial(live_a_month, radio=arguments.radio), seeds))
    print(report(sum(homes, Counter())))
    named = sorted(home["Residents", "stays named"] / home["Residents", "stays"] for home in homes)
    print("\nResidents' stays named, by home:", *(f"{share:.0%}" for share in named))


if __name__ == "__main__":
    main()
