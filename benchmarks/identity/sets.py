"""The protocols: who is enrolled with what, and what is tested."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

from benchmarks.identity import changes
from csiwatch.evaluation.identity.protocol import Draw, draws
from csiwatch.evaluation.identity.subjects import Subject, Subjects, read_entries, split
from csiwatch.simulation import Home

FIRST_SEED = 1_000_000  # nothing was chosen on these homes
HOMES = 5
ENROLLED_DAYS, WALKS_A_DAY, TESTED_DAYS = range(3), 5, range(3, 9)
_SAME_DAY = (("p04", "p05"), ("p05", "p04"), ("p12", "p13"), ("p13", "p12"))
_SECOND_DAY, _CAME_BACK = "2025-03-13", ("p10", "p17")


@dataclass(frozen=True)
class Protocol:
    set: str
    residents: int
    strangers: int | None = None
    visit: str | None = None
    test_visit: str | None = None
    change: Callable[[Subject], Subject] | None = None
    in_turn: bool = False
    """A trial is a stay of three clips."""


DOORWAY, MANY = Protocol("doorway", 5), Protocol("many-walkers", 5, 10)
PACING, SIMULATED = Protocol("pacing", 5, 10), Protocol("simulated", 5, 10)
ROOM_A, ROOM_B = (Protocol("two-rooms", 3, visit=room) for room in ("room-a", "room-b"))
ONE_DAY = replace(SIMULATED, visit="one day")
MAIN = {
    "doorway": DOORWAY,
    "many-walkers": MANY,
    "pacing": PACING,
    "room a": ROOM_A,
    "room b": ROOM_B,
}
SAME_DAY = MAIN | {
    "room b, one resident": replace(ROOM_B, residents=1),
    "room b, three walks": replace(ROOM_B, change=changes.three_walks),
    "same-day pairs": MANY,
    "pacing, enrolled in clips": replace(PACING, change=changes.in_clips),
    "pacing, third clip": replace(PACING, in_turn=True),
}
CHANGED = {
    "room a to b": replace(ROOM_A, test_visit="room-b"),
    "room b to a": replace(ROOM_B, test_visit="room-a"),
    "pacing, second day": replace(PACING, test_visit=_SECOND_DAY),
    "second batch": Protocol("two-batches", 2, visit="first", test_visit="second"),
    "room b to a, five confirmed": ROOM_B,
    "pacing, second day, five confirmed": PACING,
    "room b, after room a was added": ROOM_B,
}
SMALL = {
    f"{name}, {title}": replace(protocol, residents=count)
    for name, protocol in MAIN.items()
    for count, title in ((1, "one resident"), (2, "two residents"))
    if (name, count) != ("room b", 1)
}
_WHOLE = MAIN | {"simulated, one day": ONE_DAY}
NOT_WHOLE = {
    "not-walks": MANY,
    **{f"{name}, cut": replace(it, change=changes.cut_short) for name, it in _WHOLE.items()},
    **{f"{name}, two walkers": it for name, it in _WHOLE.items()},
}
SIMULATIONS = {
    "simulated": SIMULATED,
    "simulated, one resident": replace(SIMULATED, residents=1),
    "simulated, one day": ONE_DAY,
    "simulated, one day, third walk": replace(ONE_DAY, in_turn=True),
    "simulated, one day, one resident": replace(ONE_DAY, residents=1),
}
PROTOCOLS = SAME_DAY | CHANGED | SMALL | NOT_WHOLE | SIMULATIONS


def drawn(data: Path, name: str, number: int) -> tuple[Subjects, Draw]:
    protocol = PROTOCOLS[name]
    subjects = _subjects(data, name, number % HOMES if protocol.set == "simulated" else 0)
    strangers = protocol.strangers
    *_, draw = draws(subjects, residents=protocol.residents, strangers=strangers, count=number + 1)
    if name == "same-day pairs":
        resident, stranger = _SAME_DAY[number % len(_SAME_DAY)]
        others = [
            who for who in (*draw.residents, *draw.strangers) if who not in (resident, stranger)
        ]
        draw = Draw([resident, *others[:4]], [stranger])
    elif "second day" in name:
        others = [who for who in (*draw.residents, *draw.strangers) if who not in _CAME_BACK]
        draw = Draw([*_CAME_BACK, *others[:3]], others[3:13])
        # The other residents have no second day.
        subjects = Subjects(
            subjects | {who: Subject(subjects[who].enrolment) for who in others[:3]}
        )
    elif name.endswith("two walkers"):
        subjects = changes.two_walkers(subjects, draw)
    return subjects, draw


@cache
def _subjects(data: Path, name: str, home: int) -> Subjects:
    protocol = PROTOCOLS[name]
    if protocol.set == "simulated":
        subjects = _simulated(FIRST_SEED + home, protocol.visit is not None)
    elif "second day" in name:
        return _second_day(data, confirmed=5 * name.endswith("confirmed"))
    else:
        subjects = _real(data, protocol.set, protocol.visit, protocol.test_visit)
    people = subjects.items()
    if protocol.change:
        return Subjects({who: protocol.change(own) for who, own in people})
    if name == "not-walks":
        entries = read_entries(data / "walks.csv", subset=name)
        motions = split(entries, test_visits={entry.visit for entry in entries})
        return Subjects({who: replace(own, tests=motions[who].tests) for who, own in people})
    if name in ("room b to a, five confirmed", "room b, after room a was added"):
        room_a = _real(data, "two-rooms", "room-a", None)
        count, tested = (5, room_a) if name.endswith("confirmed") else (10, subjects)
        return Subjects(
            {
                who: Subject(own.enrolment + room_a[who].enrolment[:count], tested[who].tests)
                for who, own in people
            }
        )
    return subjects


def _second_day(data: Path, confirmed: int) -> Subjects:
    """Two residents come back. Strangers are those who were recorded on that day."""
    entries = read_entries(data / "walks.csv", subset="pacing")
    first, clips = _real(data, "pacing", None, None), split(entries, test_visits=[_SECOND_DAY])
    subjects = Subjects()
    for who, own in first.items():
        later = clips[who].tests if who in clips else []
        if who in _CAME_BACK:
            taught = [(walk, _SECOND_DAY) for walk in later[:confirmed] if walk]
            subjects[who] = Subject(own.enrolment + taught, later[confirmed:])
        else:
            subjects[who] = Subject(own.enrolment, later[-9:])
    return subjects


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
