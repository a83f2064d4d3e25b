"""A room: what its links say together."""

import math
from collections.abc import Sequence
from dataclasses import replace

from csiwatch.events import Event
from csiwatch.home.occupancy import FALLBACK_HOLD_S, Occupancy
from csiwatch.home.sightings import Sightings

BLIND_S = 30.0
"""A room that no link has watched for this long is reported, if the alarm is armed."""


class WatchedRoom:
    """Any link's motion or presence counts, and the room is watched while any link is.

    Attributes:
        presence: `moving`, `still`, `empty` or `unknown`.
        moving: The `motion_start` of each link that sees motion now.
        last_walk: The latest walk that got a verdict.
        is_reported_blind: A `blind` event was its last word, so `watched` is due and no other.
    """

    def __init__(self, name: str, links: Sequence[str], now: float) -> None:
        self.name, self.links = name, tuple(links)
        self.presence, self.occupancy = "unknown", Occupancy()
        self.moving: dict[str, Event] = {}
        self.last_walk: Event | None = None
        self.spells = 0
        """How many unbroken motions there have been."""
        self._watching: set[str] = set()
        self._presences = dict.fromkeys(links, "unknown")
        self._doubted_until: dict[str, float] = {}  # links that were lost while they saw somebody
        self._sightings, self._still_since = Sightings(), now
        self._latest = Event("", links[0], 0.0)
        self._watched_at, self.is_reported_blind = now, False

    @property
    def is_watched(self) -> bool:
        return bool(self._watching)

    @property
    def down(self) -> list[str]:
        return [link for link in self.links if link not in self._watching]

    def set_watching(self, link: str, is_watching: bool) -> None:
        (self._watching.add if is_watching else self._watching.discard)(link)

    def take(self, event: Event, now: float) -> list[Event]:
        """An event of one of its links. Returns what is to be published."""
        event, link = replace(event, details={**event.details, "room": self.name}), event.link
        if event.view is not None:
            self._sightings.add(event, now, spell=self.spells, goes_on=link in self.moving)
            return []
        if event.kind == "walk":
            self.last_walk = event
            return [event]
        self._latest = event
        if event.kind == "presence":
            self._presences[link] = event.details["state"]
            self._watching |= set() if event.details["state"] == "unknown" else {link}
            return self._review_presence(now)
        if event.kind == "motion_start":
            self.spells += not self.moving
            self.moving[link] = event
        elif event.kind == "motion_end":
            self.moving.pop(link, None)
            self._still_since = now
        elif event.kind == "signal_lost" and self._presences[link] in ("moving", "still"):
            self._doubted_until[link] = now + FALLBACK_HOLD_S
        if event.kind in ("motion_start", "signal_back", "signal_lost"):
            self.set_watching(link, event.kind != "signal_lost")
        return [event]

    def tick(self, now: float, *, is_armed: bool) -> list[Event]:
        events = self._review_presence(now)
        if self._watching:
            self._watched_at = now
            if self.is_reported_blind:
                events.append(self._event("watched"))
            self.is_reported_blind = False
        elif is_armed and not self.is_reported_blind and now >= self._watched_at + BLIND_S:
            self.is_reported_blind = True
            events.append(self._event("blind"))
        return events

    def due_walks(self, now: float) -> list[list[Event]]:
        still_since = math.inf if self.moving else self._still_since
        return self._sightings.due(
            now, spell=self.spells, still_since=still_since, watching=self._watching
        )

    def _review_presence(self, now: float) -> list[Event]:
        seen = {self._presences[link] for link in self._watching}
        if any(now < self._doubted_until.get(link, now) for link in self.down):
            seen.add("unknown")  # the others may never have seen that person
        states = (state for state in ("moving", "still", "unknown", "empty") if state in seen)
        before, self.presence = self.presence, next(states, "unknown")
        self.occupancy.note(self.presence, now)
        return [] if self.presence == before else [self._event("presence", state=self.presence)]

    def _event(self, kind: str, **details: str) -> Event:
        latest = self._latest
        if "capture_time" in latest.details:
            details["capture_time"] = latest.details["capture_time"]
        return Event(kind, latest.link, latest.time_s, {**details, "room": self.name})
