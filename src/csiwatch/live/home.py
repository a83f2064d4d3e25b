"""The house at run time: its lock, its clock, its verdicts and what it remembers."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from msgspec import structs

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.events import Event
from csiwatch.home.house import House
from csiwatch.identity.verdict import Verdict
from csiwatch.live.clock import HomeClock
from csiwatch.live.config import Config
from csiwatch.live.trouble import Trouble, logger
from csiwatch.methods import Mode
from csiwatch.pipeline import Pipeline
from csiwatch.site.monitors import BrokerAddress, SavedMonitor

if TYPE_CHECKING:
    from csiwatch.live.residents import Residents

TICK_S = 0.25
SAVE_EVERY_S = 60.0
RANGES = {"sensitivity": (0.1, 10.0), "hold_s": (0.0, 3600.0)}
"""What a page or Home Assistant may set."""

Hold = Callable[[Sequence[Event], SavedMonitor | None], None]


class LiveHome:
    """Any thread may call this. Others may read `house`, but change it only through here.

    It gives events to `hold`, and calls `flush` for a user's change. Those of links, verdicts and
    ticks wait until their caller flushes.

    Attributes:
        values: The present `sensitivity/LINK` and `hold_s/ROOM`.
    """

    def __init__(
        self,
        config: Config,
        pipelines: Mapping[str, Pipeline],
        hold: Hold,
        flush: Callable[[], None],
    ) -> None:
        self.residents: Residents | None = None
        self.settings_trouble = Trouble("settings")
        self._clock, self._lock = HomeClock(), Lock()
        self.house = House(
            {name: room.links for name, room in config.all_rooms().items()},
            self.now(),
            mode=config.mode or "home",
            entry_delay_s=config.entry_delay_s,
            exit_delay_s=config.exit_delay_s,
            pets=config.pets,
        )
        self.values: dict[str, float] = {}
        self._pipelines, self._hold, self._flush = pipelines, hold, flush
        self._configured, self._configured_mode = config.adjustable(), config.mode
        self._taught_as = {link.name: config.taught_as(link.name) for link in config.links}
        self._broker = _address_of(config)
        self._saved: object = None
        self._saved_at = self._ticked_at = -math.inf
        self._set(self._configured)

    def now(self) -> float:
        return self._clock.now()

    def restore(self, saved: SavedMonitor) -> None:
        """Before any link starts. A setting that was edited since the last run wins."""
        saved_at = self.now() - max(time.time() - saved.unix, 0)
        self.house.restore_rooms(saved.house, saved_at)
        if self._configured_mode in (None, saved.configured_mode):
            self.house.restore_alarm(saved.house, saved_at)
            self._configured_mode = saved.configured_mode
            logger.info(f"mode: {saved.house.mode}, as it was last set")
        unedited = saved.configured.items() & self._configured.items()
        self._set({key: saved.adjusted[key] for key, _ in unedited})
        if saved.broker:  # it may still retain a name under a link that has gone
            broker = self._broker or saved.broker
            links = tuple(sorted({*broker.links, *saved.broker.links}))
            self._broker = structs.replace(broker, links=links)

    def recall(self, walks: Sequence[Event]) -> None:
        """The rooms' last walks as the site has them, where they may have been corrected."""
        with self._lock:
            for walk in walks:
                room = self.house.rooms.get(walk.details["room"])
                if room and (room.last_walk or walk).id == walk.id:
                    room.last_walk = walk

    def reload(self, read_settings: Callable[[], Config]) -> None:
        """Take the mode, sensitivities and hold times that were edited in the settings."""
        try:
            self._reconfigure(read_settings())
            self.settings_trouble.clear()
        except (CsiwatchError, OSError) as error:
            self.settings_trouble.report(error)

    def _reconfigure(self, config: Config) -> None:
        with self._changing() as events:
            edited = config.adjustable().items() - self._configured.items()
            known = {key: value for key, value in edited if key in self.values}
            self._set(known)
            self._configured |= known
            if config.mode and config.mode != self._configured_mode:
                self._configured_mode = config.mode
                events += self.house.set_mode(config.mode, self.now())
        self._flush()

    def set_mode(self, mode: Mode) -> None:
        with self._changing() as events:
            events += self.house.set_mode(mode, self.now())
        self._flush()

    def adjust(self, setting: str, name: str, value: float, *, of_room: bool = False) -> None:
        """Set a room's `hold_s`, or the `sensitivity` of a link or of all links `of_room`."""
        room = self.house.rooms.get(name) if of_room and setting == "sensitivity" else None
        keys = [f"{setting}/{it}" for it in (room.links if room else [name])]
        if not self.values.keys() >= set(keys):
            raise InputError(f"{name!r} has no setting {setting!r}")
        low, high = RANGES[setting]
        if not low <= value <= high:
            raise InputError(f"{setting} is from {low:g} to {high:g}")
        with self._changing():
            self._set(dict.fromkeys(keys, float(value)))
        self._flush()

    def take(self, event: Event) -> None:
        """An event of a link, from that link's thread."""
        with self._changing() as events:
            if event.kind == "signal_back":
                self._clock.release(event.link)
            late_s = self._clock.follow(event.link, event.time_s)
            age_s = min(late_s, max(self._pipelines[event.link].heard_until - event.time_s, 0))
            events += self.house.take(event, self.now(), age_s=age_s)

    def advance(self, link: str) -> None:
        """A link's pipeline has judged more, and all its events were taken."""
        pipeline = self._pipelines[link]
        is_watching = pipeline.state in ("still", "motion")
        with self._lock:
            self.house.room_of[link].set_watching(link, is_watching)
            if is_watching:
                self._clock.follow(link, pipeline.heard_until)
        if self.now() >= self._ticked_at + 2 * TICK_S:  # only in a quick replay
            self.tick()

    def tick(self, stalled: Sequence[str] = ()) -> None:
        with self._changing() as events:
            for link in stalled:
                self.house.room_of[link].set_watching(link, False)
            self._ticked_at = self.now()
            events += self.house.tick(self._ticked_at)

    def finish(self, *, for_good: bool) -> None:
        """Judge the last walks. If the input has ended `for_good`, nobody can disarm any more."""
        with self._lock:
            walks = self.house.due_walks(math.inf)
        self._submit(walks)
        if self.residents:
            self.residents.wait()
        with self._changing() as events:
            events += self.house.alarm.tick(self.now(), hurry=for_good)
            self._saved_at = -math.inf

    @contextmanager
    def _changing(self) -> Iterator[list[Event]]:
        """The events that the block adds are held in order, along with the new state."""
        events: list[Event] = []
        with self._lock:
            yield events
            state = self._state_to_save()
            if events or state:
                self._hold(events, state)
            walks = self.house.due_walks(self.now())
        self._submit(walks)

    def _state_to_save(self) -> SavedMonitor | None:
        house, now = self.house, self.now()
        rooms = [
            (it.presence, it.is_reported_blind, it.last_walk and it.last_walk.id)
            for it in house.rooms.values()
        ]
        essence = house.alarm.mode, house.alarm.state, rooms, {**self.values}, {**self._configured}
        if essence == self._saved and time.monotonic() < self._saved_at + SAVE_EVERY_S:
            return None
        self._saved, self._saved_at = essence, time.monotonic()
        settings = self._configured_mode, {**self._configured}, {**self.values}
        return SavedMonitor(time.time(), house.saved(now), *settings, self._broker)

    def _set(self, values: Mapping[str, float]) -> None:
        self.values = self.values | dict(values)
        for key, value in values.items():
            setting, _, name = key.partition("/")
            if setting == "sensitivity":
                self._pipelines[name].set_sensitivity(value)
            else:
                self.house.rooms[name].occupancy.hold_s = value

    def _submit(self, walks: list[list[Event]]) -> None:
        if not self.residents:
            return
        for seen in walks:
            details = {**seen[0].details, "links": sorted(it.link for it in seen)}
            details |= {"walking": True} if any(it.details.get("walking") for it in seen) else {}
            walk = Event("walk", seen[0].link, seen[0].time_s, details)
            self.residents.submit(
                [replace(it.view, link=self._taught_as[it.link]) for it in seen if it.view],
                event=walk.id,
                unix=walk.unix,
                room=details["room"],
                on_verdict=partial(self._announce, walk),
            )

    def _announce(self, walk: Event, verdict: Verdict | None) -> None:
        if not verdict:
            return
        judged = {"verdict": verdict.verdict, "score": verdict.score, "reason": verdict.reason}
        judged |= {"by_gait": True} if verdict.by_gait else {}
        walk = replace(walk, details={**walk.details, **judged}, person=verdict.person)
        # Not `_changing`: this is the judging thread, which must not wait for its own queue.
        with self._lock:
            self._hold(self.house.take(walk, self.now()), self._state_to_save())


def _address_of(config: Config) -> BrokerAddress | None:
    if not config.mqtt:
        return None
    authority = str(Path(config.mqtt_ca).absolute()) if config.mqtt_ca else None
    links = tuple(link.name for link in config.links)
    return BrokerAddress(config.mqtt, authority, config.discovery_prefix, links)
