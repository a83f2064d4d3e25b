"""Events on their way to a receiver that may be slow or away."""

import time
from contextlib import suppress
from threading import Condition

from csiwatch.events import Event
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.retrying import RETRY_S

CAPACITY = 2000
RESIDENT_FRESH_S = 60.0
"""Late news of a resident is withheld: an automation might open a door on it."""

_WORTH = {"alarm": 4, "blind": 3, "stranger": 2, "undecided": 1}


class Outbox:
    """A bounded queue that gives up alerts last. With a `log`, they also outlive the process."""

    def __init__(self, receiver: str, log: EventLog | None) -> None:
        self.receiver = receiver
        self._log = log
        self._events = log.undelivered(receiver)[-CAPACITY:] if log else []
        self._retry_at: dict[str, float] = {}
        self._changed = Condition()

    def __len__(self) -> int:
        return len(self._events)

    def __contains__(self, event: Event) -> bool:
        return event in self._events

    def add(self, event: Event) -> None:
        with self._changed:
            self._events.append(event)
            if len(self._events) > CAPACITY:
                self._events.remove(
                    min(self._events, key=lambda old: _WORTH.get(old.verdict or old.kind, 0))
                )
            self._changed.notify()

    def first(self, wait_s: float = 0) -> Event | None:
        """The next event to send. It stays until `done` is called."""
        with self._changed:
            while event := self._changed.wait_for(self._next, wait_s):
                if event.verdict != "resident" or time.time() - event.unix < RESIDENT_FRESH_S:
                    return event
                self._events.remove(event)
        return None

    def done(self, event: Event, *, was_heard: bool = True) -> None:
        """An alert that nobody heard is sent again by the next run."""
        if self._log and event.is_alert and was_heard:
            self._log.mark_delivered(event, self.receiver)
        with self._changed, suppress(ValueError):
            self._events.remove(event)

    def postpone(self, event: Event) -> None:
        """Try it again later, and let all others go first."""
        with self._changed:
            waiting = {other.id for other in self._events}
            self._retry_at = {id: at for id, at in self._retry_at.items() if id in waiting}
            self._retry_at[event.id] = time.monotonic() + RETRY_S

    def _next(self) -> Event | None:
        event = min(self._events, key=lambda it: self._retry_at.get(it.id, 0), default=None)
        return event if event and self._retry_at.get(event.id, 0) <= time.monotonic() else None
