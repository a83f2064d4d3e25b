"""What a monitor's threads share, and the way that every event takes."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Event as Flag
from threading import Lock
from typing import TYPE_CHECKING, Protocol

from csiwatch.events import Event
from csiwatch.identity.walks import View
from csiwatch.live.config import Config
from csiwatch.live.dashboard.waterfall import Waterfall
from csiwatch.live.link import Link
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.trouble import Trouble

if TYPE_CHECKING:
    from csiwatch.identity.verdict import Verdict
    from csiwatch.live.residents import Residents

RECENT_EVENTS = 200
_IN_ORDER_S = 2.0  # a file or a pipe loses nothing by waiting for a verdict, and keeps its order


class Output(Protocol):
    outbox: Outbox
    trouble: Trouble

    def offer(self, event: Event) -> bool:
        """Note an event, and say whether to queue it."""

    def run(self, stop: Flag) -> None: ...


class Hub:
    """Any thread may call this. `deliver` gets each event last."""

    def __init__(self, config: Config, deliver: Callable[[Event], None]) -> None:
        self.config, self.run_id = config, secrets.token_hex(4)
        self.links: dict[str, Link] = {}
        self.waterfalls = {link.name: Waterfall() for link in config.links}
        self.residents: Residents | None = None
        self.recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self._log: EventLog | None = None
        self._receivers: list[Output] = []
        self._deliver, self._publishing = deliver, Lock()

    def names(self) -> frozenset[str]:
        """The residents, as of a second ago."""
        return self.residents.names if self.residents else frozenset()

    def problems(self) -> list[str]:
        """What is wrong with the event log and the receivers."""
        parts = [self._log, *self._receivers]
        return [part.trouble.message for part in parts if part and part.trouble.message]

    def take(self, event: Event) -> None:
        """An event of a link's pipeline. A walk is published once it has a verdict."""
        self.waterfalls[event.link].note(event)
        if event.packets is None:
            self.publish(event)
        elif self.residents:
            announce = partial(self._publish_walk, event)
            judged = self.residents.submit(
                [View.of(event)],
                event=event.id,
                unix=event.unix,
                room=event.link,
                on_verdict=announce,
            )
            if not self.links[event.link].source.lossy:
                judged.wait(_IN_ORDER_S)

    def _publish_walk(self, walk: Event, verdict: Verdict | None) -> None:
        if verdict:
            judged = {"verdict": verdict.verdict, "score": verdict.score, "reason": verdict.reason}
            details = {**walk.details, **judged}
            self.publish(
                replace(walk, details=details, person=verdict.person, packets=None, still=None)
            )

    def publish(self, event: Event) -> None:
        """An event is stored before anybody hears of it."""
        with self._publishing:
            outboxes = [receiver.outbox for receiver in self._receivers if receiver.offer(event)]
            if self._log:
                self._log.add(event, [box.receiver for box in outboxes if event.is_alert])
            for outbox in outboxes:
                outbox.add(event)
            self.recent.append(event)
        self._deliver(event)
