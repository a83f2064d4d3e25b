"""The protocols: who is enrolled with what, and what is tested."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

from csiwatch.evaluation.identity.protocol import Draw, draws
from csiwatch.evaluation.identity.subjects import Subjects, read_entries, split
from csiwatch.simulation import Home

FIRST_SEED = 1_000_000  # nothing was chosen on these homes
HOMES = 10
ENROLLED_DAYS, WALKS_A_DAY, TESTED_DAYS = range(3), 5, range(3, 9)


@dataclass(frozen=True)
class Protocol:
    set: str
    residents: int
    strangers: int | None = None
    visit: str | None = None
    test_visit: str | None = None
    one_day: bool = False


PROTOCOLS = {
    "doorway": Protocol("doorway", 5),
    "pacing": Protocol("pacing", 5, 10),
    "room a": Protocol("two-rooms", 3, visit="room-a"),
    "room b": Protocol("two-rooms", 3, visit="room-b"),
    "room a to b": Protocol("two-rooms", 3, visit="room-a", test_visit="room-b"),
    "room b to a": Protocol("two-rooms", 3, visit="room-b", test_visit="room-a"),
    "pacing, second day": Protocol("pacing", 5, visit="2025-03-11", test_visit="2025-03-13"),
    "simulated": Protocol("simulated", 5, 10),
    "simulated, one day": Protocol("simulated", 5, 10, one_day=True),
    "doorway, one resident": Protocol("doorway", 1),
    "pacing, one resident": Protocol("pacing", 1, 10),
    "room a, one resident": Protocol("two-rooms", 1, visit="room-a"),
    "simulated, one resident": Protocol("simulated", 1, 10),
}


def drawn(data: Path, name: str, number: int) -> tuple[Subjects, Draw]:
    protocol = PROTOCOLS[name]
    if protocol.set == "simulated":
        subjects = _simulated(FIRST_SEED + number % HOMES, protocol.one_day)
    else:
        subjects = _real(data, protocol.set, protocol.visit, protocol.test_visit)
    *_, draw = draws(
        subjects, residents=protocol.residents, strangers=protocol.strangers, count=number + 1
    )
    return subjects, draw


@cache
def _real(data: Path, subset: str, visit: str | None, test_visit: str | None) -> Subjects:
    entries = read_entries(data / "walks.csv", subset=subset)
    visits, test_visits = ([label] if label else [] for label in (visit, test_visit))
    return split(entries, visits=visits, test_visits=test_visits)


@cache
def _simulated(seed: int, one_day: bool) -> Subjects:
    home, subjects = Home(seed), Subjects()
    enrolled = list(product(ENROLLED_DAYS, range(WALKS_A_DAY)))
    passes = enrolled + [(day, 0) for day in TESTED_DAYS]
    for person, (number, (day, take)) in product(range(15), enumerate(passes)):
        day, take = (0, number) if one_day else (day, take)
        recording = home.walk(person, day=day, take=take).record()
        if number < len(enrolled):
            subjects.enrol(str(person), recording, str(day))
        else:
            subjects.test(str(person), recording)
    return subjects
