"""Whether real guests become residents: python -m benchmarks.month.guests

A resident is enrolled with half of their walks, and is then alone at home on three days. On each
of these a stranger walks too, just as the host comes home, which is the worst time. No public
set has that, so the days are parts of one visit.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.accuracy.page import table
from benchmarks.identity.sets import MAIN, drawn
from csiwatch.evaluation.identity.protocol import Draw
from csiwatch.evaluation.identity.subjects import Subjects
from csiwatch.identity.features import describe
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.site.lone_stays import MISSED_DAYS, LoneWalk, choose_walks

DRAWS = 20


def visit(subjects: Subjects, draw: Draw, *, host_walks: bool) -> Counter:
    host, guest, counts = draw.residents[0], draw.strangers[0], Counter()
    walks = {
        name: [walk.derived(describe) for walk, _ in subjects[name].enrolment]
        for name in (*draw.residents, guest)
    }
    half = (len(walks[host]) + 1) // 2
    later = {guest: walks[guest], host: walks[host][half:] * host_walks}
    walks[host] = walks[host][:half]
    rows = [(walk, name, "enrolment") for name in draw.residents for walk in walks[name]]

    def fitted() -> Recogniser:
        return Recogniser.fit(Roster(*zip(*rows, strict=True)))

    def score(when: str) -> None:
        recogniser = fitted()
        for role, name in {"host": host, "guest": guest}.items():
            for walk in subjects[name].tests:
                counts[role, "tests", when] += 1
                person = walk and recogniser.weigh_walk(walk).verdict.person
                counts[role, "named", when] += person == host

    score("before")
    waiting, walkers, known_on = [], [], Counter()
    for day in map(str, range(MISSED_DAYS)):
        for name, own in later.items():
            stay = []
            for walk in own[int(day) :: MISSED_DAYS]:
                stay.append(LoneWalk(len(walkers), 0, day, [walk], at_door=True))
                walkers.append("host" if name == host else "guest")
            waiting.append(stay)
            sorting = choose_walks(fitted(), host, waiting, dict(known_on))
            for walk in (walk for stay in waiting for walk in stay):
                if walk.id in sorting.known | sorting.learnt:
                    known_on[walk.day] += walk.id in sorting.learnt
                if walk.id in sorting.learnt:
                    rows.append((walk.views[0], host, walk.day))
                    counts[walkers[walk.id], "learnt"] += 1
            settled = sorting.learnt | sorting.refused
            waiting = [[it for it in stay if it.id not in settled] for stay in waiting]
    counts.update((role, "offered") for role in walkers)
    score("after")
    return counts


def cells(counts: Counter, role: str) -> list[str]:
    named = (
        counts[role, "named", when] / counts[role, "tests", when] for when in ("before", "after")
    )
    learnt = counts[role, "learnt"] / max(counts[role, "offered"], 1)
    return [f"{learnt:.0%}", "{:.0%} to {:.0%}".format(*named)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data, rows = parser.parse_args().data, []
    for name in MAIN:
        draws = [drawn(data, name, number) for number in range(DRAWS)]
        both, only = (
            sum((visit(*draw, host_walks=seen) for draw in draws), Counter())
            for seen in (True, False)
        )
        rows.append([name, *cells(both, "host"), *cells(both, "guest"), *cells(only, "guest")])
    titles = [
        f"{who}: {it}" for who in ("Host", "Guest", "Only guest seen") for it in ("learnt", "named")
    ]
    print(table(["Set", *titles], rows))


if __name__ == "__main__":
    main()
