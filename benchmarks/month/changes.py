"""How far a link's mean amplitudes move between visits: python -m benchmarks.month.changes"""

import argparse
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.accuracy.page import table
from benchmarks.realism import spread
from csiwatch import Recording, read
from csiwatch.evaluation.identity.subjects import read_entries
from csiwatch.identity.walks import make_walk
from csiwatch.simulation import Home, Month
from csiwatch.simulation.month import Episode

HOMES, DAYS = 20, 13


def decibels(walk: Recording) -> np.ndarray:
    profile = make_walk(walk).profile.ravel()
    levels = 20 * np.log10(profile / profile.mean() + 0.05)
    return levels - levels.mean()


def change(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.sqrt(np.mean((one - other) ** 2)))


def between(days: list[list[np.ndarray]]) -> dict[str, list[float]]:
    """From one walk of each visit, on each day."""
    first = [visits[0] for visits in days]
    return {
        "Visits of one day": [change(*pair) for day in days for pair in combinations(day, 2)],
        "Any two days": [change(*pair) for pair in combinations(first, 2)],
        "Likest earlier day": [
            min(change(first[day], earlier) for earlier in first[:day])
            for day in range(1, len(first))
        ],
    }


def real(data: Path, subset: str) -> dict[str, list[float]]:
    days: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for entry in read_entries(data / "walks.csv", subset=subset):
        if entry.person not in days[entry.visit]:
            days[entry.visit][entry.person] = decibels(read(entry.file, rate=entry.rate))
    return between([list(days[day].values()) for day in sorted(days)])


def simulated(radio: str) -> dict[str, list[float]]:
    changes = defaultdict(list)
    for seed in range(HOMES):
        month, days = Month(Home(seed, radio=radio), seed=seed), []
        for day in (day for day in range(DAYS) if not month.rearrangements(day)):
            walks = [
                it for it in month.day(day) if isinstance(it, Episode) and it.doing == "walking"
            ]
            days.append([decibels(walk.scene.record()) for walk in (walks[0], walks[-1])])
        for name, values in between(days).items():
            changes[name] += values
    return changes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    columns = {f"`{name}`, real": real(data, name) for name in ("many-walkers", "pacing")}
    columns |= {f"{radio}, simulated": simulated(radio.lower()) for radio in ("ESP32", "Intel")}
    names = next(iter(columns.values()))
    rows = [[name, *(spread(column[name]) for column in columns.values())] for name in names]
    print(table(["dB RMS, median (10 % to 90 %)", *columns], rows))


if __name__ == "__main__":
    main()
