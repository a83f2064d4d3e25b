"""A guarded home for a month, with a fan and a cleaning robot: python -m benchmarks.alarm"""

import argparse
import math
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from benchmarks.accuracy.page import table
from csiwatch import Interval, Pipeline, Site
from csiwatch.events import Event
from csiwatch.home.house import ENTRY_DELAY_S, House
from csiwatch.simulation import Home, Month
from csiwatch.simulation.clutter import roaming_robot, running_fan
from csiwatch.simulation.month import DAY_S, Episode, Roll
from csiwatch.simulation.scenarios import random_stream
from csiwatch.simulation.scene import Scene

FIRST_SEED = 1_000_000  # nothing was chosen on these homes
NAMES = ("Ada", "Ben", "Cy")
ROOMS = ("hall", "kitchen", "lounge")
PARTS = ("intruders", "robot", "people")
IN_TIME_S = 3.0
_START = 1_800_057_600.0  # a midnight in UTC
_FAN_ROOM = "lounge"
_CLEANING_AT, _CLEANING_S = 11 * 3600.0, 600.0  # in each room in turn
_TURNING_S = (0.5, 2.0)
# A real link is always on. Here it starts with each scene, and first has to learn its background.
_LEAD_S, _SETTLING_S = 20.0, 12.0
_GUEST_MARGIN_S = 60.0
_FAN, _ROBOT = 21, 22  # random streams, after a Month's


class Happening(NamedTuple):
    """A scene on a room's link, whose second 0 is `time` seconds into the month."""

    time: float
    room: str
    scene: Scene
    who: str
    first_step: float | None = None
    """Of an intrusion, in the month."""


class Heard(NamedTuple):
    """The event that a link gave at `time`, or None once it has nothing more to give."""

    time: float
    event: Event | None
    happening: Happening


class Guests(NamedTuple):
    time: float
    expected: bool


class GuardedMonth:
    """What happens in three rooms. A stay is in one of them; the fan never stops."""

    def __init__(self, seed: int, radio: str, rate: float, parts: Collection[str]) -> None:
        self._seed, self._parts = seed, parts
        self._homes = [Home(seed, radio=radio, rate=rate, hall=n) for n in range(len(ROOMS))]
        self._months = [Month(home, seed=seed) for home in self._homes]
        self._fan = running_fan(
            self._homes[ROOMS.index(_FAN_ROOM)].room_on(0), random_stream(seed, _FAN)
        )

    def day(self, day: int) -> Iterator[Roll | Guests | Happening]:
        cleanings = [*self._cleanings(day)]
        if "robot" in self._parts:
            yield from map(self._with_fan, cleanings)
        intruded, visits = set(), {}
        for same in zip(*(month.day(day) for month in self._months), strict=True):
            if isinstance(same[0], Roll):
                yield same[0]
                continue
            number = int(same[0].stay.start) % len(ROOMS)
            episode, room = same[number], ROOMS[number]
            role, cleaning = episode.stay.role, cleanings[number].time
            if role == "intruder":
                # Whoever breaks in walks first, and only that walk may raise the alarm.
                is_first = episode.doing == "walking" and episode.stay not in intruded
                if is_first and "intruders" in self._parts:
                    intruded.add(episode.stay)
                    yield self._with_fan(self._intrusion(episode, room, day))
            elif "people" in self._parts and not -60 < episode.time - cleaning < _CLEANING_S + 60:
                yield self._with_fan(Happening(episode.time, room, episode.scene, role))
                if role == "guest":
                    visits.setdefault(episode.stay, []).append(episode.time)
        for times in visits.values():
            yield Guests(times[0] - _GUEST_MARGIN_S, True)
            yield Guests(times[-1] + _GUEST_MARGIN_S, False)

    def _cleanings(self, day: int) -> Iterator[Happening]:
        for number, (home, month) in enumerate(zip(self._homes, self._months, strict=True)):
            rng, room = random_stream(self._seed, _ROBOT, day, number), month.room_on(day)
            duration = _LEAD_S + _CLEANING_S
            robot = roaming_robot(room, duration, rng, rest_s=_TURNING_S)
            movers = [replace(robot, present=Interval(_LEAD_S, duration + 1))]
            scene = Scene(room, home.radio, movers, [], duration, int(rng.integers(2**63)))
            time = day * DAY_S + _CLEANING_AT + number * duration
            yield Happening(time, ROOMS[number], scene, "robot")

    def _intrusion(self, episode: Episode, room: str, day: int) -> Happening:
        """On every second day the robot is driving in that room."""
        scene, rng = episode.scene, random_stream(self._seed, _ROBOT, day, len(ROOMS))
        (walker,), (walk,) = scene.movers, scene.truth
        movers = [
            replace(
                walker,
                locate=lambda times: walker.locate(times - _LEAD_S),
                present=Interval(walk.start + _LEAD_S, walk.end + _LEAD_S),
            )
        ]
        duration = scene.duration + _LEAD_S
        if day % 2:
            movers.append(roaming_robot(scene.room, duration, rng, rest_s=_TURNING_S))
        scene = replace(scene, movers=movers, duration=duration)
        first_step = episode.time + walk.start
        return Happening(episode.time - _LEAD_S, room, scene, "intruder", first_step)

    def _with_fan(self, happening: Happening) -> Happening:
        if happening.room != _FAN_ROOM:
            return happening
        scene = happening.scene
        return happening._replace(scene=replace(scene, movers=[*scene.movers, self._fan]))


def listen(happening: Happening, *, judged: bool) -> Iterator[Heard]:
    """An intruder's packets arrive as they would live, since there the delay counts."""
    pipeline = Pipeline(happening.room, walking=True, walks=judged)
    whole = happening.scene.record()
    settled = len(whole.between(0, _SETTLING_S))
    step = math.ceil(whole.rate * (10 if happening.first_step is None else 0.1))
    cuts = [0, *range(settled, len(whole), step), len(whole)]
    for event in pipeline.run(whole[a:b] for a, b in pairwise(cuts)):
        if event.kind != "walking" or pipeline.last_time > _SETTLING_S:
            yield Heard(happening.time + pipeline.last_time, event, happening)
    yield Heard(happening.time + happening.scene.duration + 5, None, happening)


@dataclass
class Guard:
    """Plays the monitor's part: it joins the house and the site, and counts the alarms."""

    house: House
    site: Site
    counts: Counter
    at_home: frozenset[int] = frozenset()
    blamed: Happening | None = None

    def take(self, item: Roll | Guests | Heard) -> None:
        house, now = self.house, item.time
        while (due := house.alarm.until) <= now:
            self._count(house.tick(due), due)
        if isinstance(item, Heard):
            self._hear(item)
            return
        if isinstance(item, Guests):
            house.has_guests = item.expected
        elif bool(item.residents) != bool(self.at_home):
            house.set_mode("home" if item.residents else "away", now)
        self.at_home = item.residents if isinstance(item, Roll) else self.at_home
        names = [NAMES[number] for number in self.at_home]
        self.site.set_at_home(names, guests=house.has_guests, unix=_START + now)

    def _hear(self, heard: Heard) -> None:
        now, event, happening = heard
        if event:
            self._tell(event, heard, age_s=now - happening.time - event.time_s)
            if event.kind == "walking" and (first_step := happening.first_step) is not None:
                self.counts["told in time"] += 0 < now - first_step <= IN_TIME_S
        for (walk,) in self.house.due_walks(now):
            verdict = self.site.observe(walk.view, event=walk.id, unix=_START + now, room=walk.link)
            details = {**walk.details, "verdict": verdict.verdict, "by_gait": verdict.by_gait}
            self._tell(replace(walk, view=None, details=details), heard)
            self.counts[happening.who, verdict.verdict] += 1
        if not event:
            self.site.learn(unix=_START + now)

    def _tell(self, event: Event, heard: Heard, age_s: float = 0.0) -> None:
        was_armed = self.house.alarm.cause is None
        events = self.house.take(event, heard.time, age_s=age_s)
        if was_armed and self.house.alarm.cause:
            first_step = heard.happening.first_step
            is_early = first_step is not None and heard.time <= first_step
            self.blamed = heard.happening._replace(who="robot") if is_early else heard.happening
        self._count(events, heard.time)

    def _count(self, events: list[Event], now: float) -> None:
        for alarm in (event for event in events if event.kind == "alarm"):
            if self.blamed.who == "intruder":
                self.counts["raised"] += 1
                self.counts["in time"] += now - self.blamed.first_step <= IN_TIME_S + ENTRY_DELAY_S
            else:
                self.counts["false", alarm.details["mode"]] += 1
                self.counts["false", self.blamed.who] += 1


def guard_a_month(seed: int, radio: str, rate: float, parts: Collection[str], days: int) -> Counter:
    month, counts = GuardedMonth(seed, radio, rate, parts), Counter()
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        site.add_residents(*NAMES)
        guard = Guard(House({room: [room] for room in ROOMS}, mode="away", pets=True), site, counts)
        for day in range(days):
            items = []
            for planned in month.day(day):
                if not isinstance(planned, Happening):
                    items.append(planned)
                    continue
                items += listen(planned, judged="people" in parts)
                counts["intrusions"] += planned.who == "intruder"
                counts["robot s"] += _CLEANING_S * (planned.who == "robot")
                counts["fan s"] += planned.scene.duration * (planned.room == _FAN_ROOM)
            for item in sorted(items, key=lambda item: item.time):
                guard.take(item)
    return counts


def report(homes: list[Counter]) -> str:
    total = sum(homes, Counter())
    rows = [
        ["Hours of robot, of fan", f"{total['robot s'] / 3600:.0f}, {total['fan s'] / 3600:.0f}"],
        ["Intrusions", total["intrusions"]],
    ]
    titles = {
        "raised": "Raised the alarm",
        "in time": "Within 3 s plus the delay",
        "told in time": "`walking` within 3 s",
    }
    for key, title in titles.items():
        rows.append([title, f"{total[key]} ({total[key] / max(total['intrusions'], 1):.1%})"])
    for cause in ("away", "home", "robot", "resident", "guest"):
        counts = Counter(home["false", cause] for home in homes)
        by_home = ", ".join(f"{count} in {n} homes" for count, n in sorted(counts.items()))
        rows.append([f"False alarms: {cause}", by_home])
    for who in ("resident", "guest", "robot"):
        verdicts = (total[who, verdict] for verdict in ("resident", "undecided", "stranger"))
        rows.append([f"Named, undecided, stranger: {who}", ", ".join(map(str, verdicts))])
    return table([f"{len(homes)} homes", "Count"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--radio", choices=("intel", "esp32"), default="esp32")
    parser.add_argument("--rate", type=float, default=100.0)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="to simulate")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    guard = partial(
        guard_a_month, radio=given.radio, rate=given.rate, parts=given.parts, days=given.days
    )
    seeds = range(given.first_seed, given.first_seed + given.homes)
    with ProcessPoolExecutor(given.jobs) as pool:
        print(report(list(pool.map(guard, seeds))))


if __name__ == "__main__":
    main()
