"""The rooms and the alarm of one home: the events of links in, those of the home out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import Struct

from csiwatch.events import Event
from csiwatch.home.alarm import INTRUSION_ENDS_S, Alarm, AlarmState, Cause
from csiwatch.home.room import WatchedRoom
from csiwatch.methods import Mode

ENTRY_DELAY_S = 30.0
EXIT_DELAY_S = 60.0
GAIT_ACCUSATIONS = 3
"""Gait alone accuses a resident a few times a month, but seldom this often in one stay."""


class SavedRoom(Struct, frozen=True):
    moved_s_ago: float | None = None
    seen_s_ago: float | None = None
    last_walk: str | None = None
    """Its event's id. The walker's name is stored only there."""
    is_reported_blind: bool = False


class SavedHouse(Struct, frozen=True):
    """What outlasts a restart. Its fields are part of the site's format."""

    mode: Mode
    state: AlarmState
    remaining_s: float | None
    cause: Cause | None
    rooms: dict[str, SavedRoom]


class House:
    """Every method takes `now`, in seconds on any one clock, and returns events to publish.

    Args:
        rooms: The links of each room.
        pets: In `away`, only a pipeline's `walking` event counts, and not any motion.

    Attributes:
        has_guests: Strangers are expected, so in `home` they raise no alarm.
    """

    def __init__(
        self,
        rooms: Mapping[str, Sequence[str]],
        now: float = 0.0,
        *,
        mode: Mode = "home",
        entry_delay_s: float = ENTRY_DELAY_S,
        exit_delay_s: float = EXIT_DELAY_S,
        pets: bool = False,
    ) -> None:
        self.rooms = {name: WatchedRoom(name, links, now) for name, links in rooms.items()}
        self.room_of = {link: room for room in self.rooms.values() for link in room.links}
        self.alarm = Alarm(mode, entry_delay_s=entry_delay_s, exit_delay_s=exit_delay_s)
        self.has_guests, self._pets = False, pets
        self._is_walking: dict[str, bool] = {}
        self._accused_at: dict[str, list[float]] = {name: [] for name in rooms}

    def take(self, event: Event, now: float, *, age_s: float = 0.0) -> list[Event]:
        """An event of a link, which happened `age_s` ago; or a walk with its verdict.

        A walk without a verdict comes out of `due_walks`.
        """
        due = self.alarm.tick(now)
        events = self.room_of[event.link].take(self._marked(event) if self._pets else event, now)
        away = self.alarm.mode == "away"
        if away and event.kind == ("walking" if self._pets else "motion_start"):
            cause = Cause.of("walk" if self._pets else "motion", events[0])
            self.alarm.disturb(cause, now, since=now - age_s)
        elif (away or not self.has_guests) and self._shows_a_stranger(event, now):
            self.alarm.disturb(Cause.of("stranger", events[0]), now, since=now)
        return [*due, *(it for it in events if it.kind != "walking"), *self.alarm.tick(now)]

    def _marked(self, event: Event) -> Event:
        """A link's view of a walk says whether that link saw `walking` in the same motion."""
        if event.kind in ("motion_start", "walking"):
            self._is_walking[event.link] = event.kind == "walking"
        if event.view is None:
            return event
        is_walking = self._is_walking.get(event.link, False)
        return replace(event, details={**event.details, "walking": is_walking})

    def _shows_a_stranger(self, walk: Event, now: float) -> bool:
        if walk.verdict != "stranger" or not walk.details.get("by_gait"):
            return walk.verdict == "stranger"
        times = self._accused_at[self.room_of[walk.link].name]
        times[:] = [*(time for time in times if now - time < INTRUSION_ENDS_S), now]
        return len(times) >= GAIT_ACCUSATIONS

    def tick(self, now: float) -> list[Event]:
        """Call it a few times a second."""
        events = []
        for room in self.rooms.values():
            events += room.tick(now, is_armed=self.alarm.mode != "off")
            # Motion that began before the alarm was armed, and goes on, counts too.
            if self.alarm.mode == "away" and not self._pets:
                for start in room.moving.values():
                    self.alarm.disturb(Cause.of("motion", start), now, since=now)
        return events + self.alarm.tick(now)

    def due_walks(self, now: float) -> list[list[Event]]:
        """Each walk that awaits a verdict, as one `walk` event from each link that saw it."""
        return [views for room in self.rooms.values() for views in room.due_walks(now)]

    def set_mode(self, mode: Mode, now: float) -> list[Event]:
        return [Event("mode", "", 0.0, {"mode": mode})] if self.alarm.set_mode(mode, now) else []

    def saved(self, now: float) -> SavedHouse:
        rooms = {
            name: SavedRoom(
                _finite(now - room.occupancy.moved_at),
                _finite(now - room.occupancy.seen_at),
                room.last_walk.id if room.last_walk else None,
                room.is_reported_blind,
            )
            for name, room in self.rooms.items()
        }
        alarm = self.alarm
        return SavedHouse(alarm.mode, alarm.state, _finite(alarm.until - now), alarm.cause, rooms)

    def restore_alarm(self, saved: SavedHouse, saved_at: float) -> None:
        alarm = self.alarm
        alarm.mode, alarm.state, alarm.cause = saved.mode, saved.state, saved.cause
        alarm.until = saved_at + _or_never(saved.remaining_s)

    def restore_rooms(self, saved: SavedHouse, saved_at: float) -> None:
        """All but the last walks, which are stored as events."""
        for name in saved.rooms.keys() & self.rooms:
            occupancy, room = self.rooms[name].occupancy, saved.rooms[name]
            occupancy.moved_at = saved_at - _or_never(room.moved_s_ago)
            occupancy.seen_at = saved_at - _or_never(room.seen_s_ago)
            self.rooms[name].is_reported_blind = room.is_reported_blind


def _finite(seconds: float) -> float | None:
    return seconds if math.isfinite(seconds) else None


def _or_never(seconds: float | None) -> float:
    return math.inf if seconds is None else seconds
