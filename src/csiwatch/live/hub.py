"""What a monitor's threads share, and the way that every event takes."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event as Flag
from threading import Lock
from typing import TYPE_CHECKING, Protocol

from csiwatch.events import Event
from csiwatch.live.config import Config
from csiwatch.live.dashboard.waterfall import Waterfall
from csiwatch.live.home import LiveHome
from csiwatch.live.link import Link
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.sources.boards import SharedPort
from csiwatch.live.trouble import Trouble
from csiwatch.pipeline import Pipeline
from csiwatch.site.monitors import SavedMonitor

if TYPE_CHECKING:
    from csiwatch.live.residents import Residents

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


class Hub:
    """Any thread may call this. `deliver` gets each event last, and must not wait."""

    def __init__(self, config: Config, deliver: Callable[[Event], None]) -> None:
        self.config, self.run_id = config, secrets.token_hex(4)
        self.pipelines = {
            link.name: Pipeline(
                link.name,
                walks=bool(config.site and link.verdicts),
                presence=True,
                walking=config.pets,
            )
            for link in config.links
        }
        self.home = LiveHome(config, self.pipelines, self._hold, self.flush)
        self.links: dict[str, Link] = {}
        self.ports: dict[str, SharedPort] = {}
        self.waterfalls = {link.name: Waterfall() for link in config.links}
        self.recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self._log: EventLog | None = None
        self._saved_as = config.name
        self._receivers: list[Output] = []
        self._settings_trouble = Trouble("settings")
        self._deliver, self._publishing = deliver, Lock()
        self._held: list[Event] = []
        self._held_state: SavedMonitor | None = None

    @property
    def residents(self) -> Residents | None:
        return self.home.residents

    def names(self) -> frozenset[str]:
        """The residents, as of a second ago."""
        return self.residents.names if self.residents else frozenset()

    def problems(self) -> list[str]:
        """What is wrong with the event log, the receivers and the settings."""
        troubles = [part.trouble for part in (self._log, *self._receivers) if part]
        return [it.message for it in (*troubles, self._settings_trouble) if it.message]

    def publish(self, event: Event) -> None:
        """For an event that no room or alarm needs to hear of."""
        self._hold([event], None)
        self.flush()

    def _hold(self, events: Sequence[Event], state: SavedMonitor | None) -> None:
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
            routes = [(it, [to.outbox for to in self._receivers if to.offer(it)]) for it in events]
            if self._log:
                self._log.add_together(
                    [(it, [box.receiver for box in boxes if it.is_alert]) for it, boxes in routes],
                    (self._saved_as, state) if state else None,
                )
            for event, outboxes in routes:
                for outbox in outboxes:
                    outbox.add(event)
                for receiver in self._receivers:
                    receiver.wake(event)
                self.recent.append(event)
                self._deliver(event)
