"""Storing events in the site as they happen, whatever the state of its disk."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from sqlite3 import Connection
from threading import Lock

from csiwatch.errors import CsiwatchError
from csiwatch.events import Event
from csiwatch.live.trouble import Trouble
from csiwatch.site import events, monitors
from csiwatch.site.database import transaction
from csiwatch.site.monitors import SavedMonitor

MOST_UNSTORED = 10_000
_WAIT_S = 0.5
_PRUNE_EVERY_S = 3600.0

_Change = Callable[[Connection], None]


class EventLog:
    """Stores each event at once. While the disk is full or the site busy, they wait in memory."""

    def __init__(self, site: Path, *, keep_days: float | None = None) -> None:
        self.trouble = Trouble("event log")
        self._site = site
        self._unstored: deque[_Change] = deque(maxlen=MOST_UNSTORED)
        self._lock = Lock()
        self._pruned_at = -math.inf
        with transaction(site, write=True) as database:
            if keep_days:
                events.keep_for(database, keep_days)

    @property
    def unstored(self) -> int:
        return len(self._unstored)

    def add(self, event: Event) -> None:
        self.add_together([(event, ())])

    def add_together(
        self,
        batch: Sequence[tuple[Event, Sequence[str]]],
        state: tuple[str, SavedMonitor] | None = None,
    ) -> None:
        """In one transaction, so that a crash cannot part an alarm from its state."""

        def change(database: Connection) -> None:
            for event, awaited_by in batch:
                events.store(database, event, awaited_by)
            if state:
                monitors.save(database, *state)

        self._store(change)

    def mark_delivered(self, event: Event, receiver: str) -> None:
        self._store(lambda database: events.mark_delivered(database, event, receiver))

    def undelivered(self, receiver: str) -> list[Event]:
        with transaction(self._site) as database:
            return events.undelivered(database, receiver)

    def maintain(self) -> None:
        """Store what could not be stored before, and delete what is past the retention limit."""
        with self._lock:
            self._flush()
        if not self.trouble.message and time.monotonic() - self._pruned_at > _PRUNE_EVERY_S:
            self._pruned_at = time.monotonic()
            self._store(lambda database: events.prune(database, time.time()))

    def _store(self, change: _Change) -> None:
        with self._lock:
            self._unstored.append(change)
            if not self.trouble.message:
                self._flush()

    def _flush(self) -> None:
        if not self._unstored:
            return
        try:
            with transaction(self._site, write=True, wait_s=_WAIT_S) as database:
                for change in self._unstored:
                    change(database)
        except (CsiwatchError, OSError) as error:
            self.trouble.report(error)
        else:
            self._unstored.clear()
            self.trouble.clear()
