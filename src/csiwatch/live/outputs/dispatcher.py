"""The way that every event takes: to the site's log, to the receivers, and then to the caller."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event as Flag
from threading import Lock
from typing import Protocol

from csiwatch.events import Event
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.trouble import Trouble, logger
from csiwatch.site.monitors import SavedMonitor

RECENT_EVENTS = 200


class Output(Protocol):
    outbox: Outbox
    trouble: Trouble

    @property
    def unsent(self) -> int: ...

    def offer(self, event: Event) -> bool:
        """Note an event, and say whether to queue it."""

    def wake(self, event: Event) -> None:
        """An event has been stored and queued."""

    def run(self, stop: Flag) -> None: ...


class Dispatcher:
    """Any thread may call this. `deliver` gets each event last, and must not wait."""

    def __init__(self, deliver: Callable[[Event], None]) -> None:
        self.receivers: list[Output] = []
        self.log: EventLog | None = None
        self.recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self._deliver, self._publishing = deliver, Lock()
        self._saved_as = ""
        self._held: list[Event] = []
        self._held_state: SavedMonitor | None = None

    def store_in(self, log: EventLog, *, saved_as: str) -> None:
        """Store events from now on, and the monitor's state under the name `saved_as`."""
        self.log, self._saved_as = log, saved_as

    def troubles(self) -> list[Trouble]:
        return [part.trouble for part in (self.log, *self.receivers) if part]

    def hold(self, events: Sequence[Event], state: SavedMonitor | None) -> None:
        """The events of one batch share a transaction, which costs far more than an event."""
        with self._publishing:
            self._held += events
            self._held_state = state or self._held_state

    def flush(self) -> None:
        """Publish the events that are held. They are stored before anybody hears of them."""
        with self._publishing:
            events, state, self._held, self._held_state = self._held, self._held_state, [], None
            if not (events or state):
                return
            routes = [(it, [to.outbox for to in self.receivers if to.offer(it)]) for it in events]
            if self.log:
                self.log.add_together(
                    [(it, [box.receiver for box in boxes if it.is_alert]) for it, boxes in routes],
                    (self._saved_as, state) if state else None,
                )
            for event, outboxes in routes:
                for outbox in outboxes:
                    outbox.add(event)
                for receiver in self.receivers:
                    receiver.wake(event)
                self.recent.append(event)
                self._deliver(event)

    def wait_until_sent(self, most_s: float) -> None:
        deadline = time.monotonic() + most_s
        while any(it.unsent for it in self.receivers) and time.monotonic() < deadline:
            time.sleep(0.02)

    def close(self) -> None:
        """Once the receivers have stopped: store what is left, and say what is lost."""
        for receiver in self.receivers:
            if left := receiver.unsent:
                logger.warning(f"{receiver.outbox.receiver}: {left} events were not delivered")
        if self.log:
            self.log.maintain()
            if self.log.unstored:
                logger.warning(f"event log: {self.log.unstored} changes could not be stored")
