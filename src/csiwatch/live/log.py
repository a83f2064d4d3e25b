"""Events in the site's database, and which alerts still await which receiver."""

import json
import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from csiwatch.errors import CsiwatchError
from csiwatch.identity.database import transaction
from csiwatch.live.events import Event
from csiwatch.live.trouble import Trouble

MOST_STORED = 1_000_000
MOST_UNSTORED = 10_000
_WAIT_S = 0.5
_PRUNE_EVERY_S = 3600.0
_PAGE = 2000
_SELECT = "SELECT id, uid, unix, link, event, person, details FROM events"

# The name is looked up, so that one forgotten a moment ago does not come back.
_INSERT = """INSERT OR IGNORE INTO events (uid, unix, link, event, person, details)
    VALUES (?, ?, ?, ?, (SELECT name FROM people WHERE name = ?), ?)"""
_AWAIT = "INSERT OR IGNORE INTO undelivered (uid, receiver) VALUES (?, ?)"
_DELIVER = "DELETE FROM undelivered WHERE uid = ? AND receiver = ?"
_PRUNE = """DELETE FROM events WHERE unix < ? - 86400 * (SELECT days FROM retention)
    OR id <= (SELECT max(id) FROM events) - ?"""

_Statement = tuple[str, tuple[Any, ...]]


class EventLog:
    """Stores each event at once. While the disk is full or the site busy, they wait in memory."""

    def __init__(self, site: Path, *, keep_days: float | None = None) -> None:
        self.trouble = Trouble("event log")
        self._site = site
        self._unstored: deque[list[_Statement]] = deque(maxlen=MOST_UNSTORED)
        self._lock = Lock()
        self._pruned_at = -math.inf
        with transaction(site, write=True) as database:
            if keep_days:
                database.execute("UPDATE retention SET days = ? WHERE days != ?", (keep_days,) * 2)

    @property
    def unstored(self) -> int:
        return len(self._unstored)

    def add(self, event: Event, awaited_by: Sequence[str] = ()) -> None:
        details = json.dumps({"time_s": event.time_s, **event.details})
        row = (event.id, event.unix, event.link, event.kind, event.person, details)
        self._store([(_INSERT, row), *((_AWAIT, (event.id, name)) for name in awaited_by)])

    def mark_delivered(self, event: Event, receiver: str) -> None:
        self._store([(_DELIVER, (event.id, receiver))])

    def undelivered(self, receiver: str) -> list[Event]:
        query = f"{_SELECT} JOIN undelivered USING (uid) WHERE receiver = ? ORDER BY id"
        with transaction(self._site) as database:
            return [_event(row) for row in database.execute(query, (receiver,))]

    def maintain(self) -> None:
        """Store what could not be stored before, and delete what is past the retention limit."""
        with self._lock:
            self._flush()
        if not self.trouble.message and time.monotonic() - self._pruned_at > _PRUNE_EVERY_S:
            self._pruned_at = time.monotonic()
            self._store([(_PRUNE, (time.time(), MOST_STORED))])

    def _store(self, statements: list[_Statement]) -> None:
        with self._lock:
            self._unstored.append(statements)
            if not self.trouble.message:
                self._flush()

    def _flush(self) -> None:
        if not self._unstored:
            return
        try:
            with transaction(self._site, write=True, wait_s=_WAIT_S) as database:
                for statements in self._unstored:
                    for statement in statements:
                        database.execute(*statement)
        except (CsiwatchError, OSError) as error:
            self.trouble.report(error)
        else:
            self._unstored.clear()
            self.trouble.clear()


def stored_events(
    site: Path,
    *,
    since: float | None = None,
    link: str | None = None,
    kind: str | None = None,
    verdict: str | None = None,
    last: int | None = None,
) -> Iterator[Event]:
    """A site's events that match, oldest first. `since` is in Unix seconds."""
    tests = {
        "unix >= ?": since,
        "link = ?": link,
        "event = ?": kind,
        "json_extract(details, '$.verdict') = ?": verdict,
    }
    where = " AND ".join([*(test for test, value in tests.items() if value is not None), "id > ?"])
    values = [value for value in tests.values() if value is not None]
    after = 0
    with transaction(site) as database:
        if last is not None:
            query = f"SELECT id FROM events WHERE {where} ORDER BY id DESC LIMIT 1 OFFSET ?"
            (after,) = database.execute(query, (*values, 0, last)).fetchone() or (0,)

    def pages(after: int) -> Iterator[Event]:
        # A reader blocks writers, so no transaction stays open while the caller works.
        query = f"{_SELECT} WHERE {where} ORDER BY id LIMIT {_PAGE}"
        while True:
            with transaction(site) as database:
                rows = database.execute(query, (*values, after)).fetchall()
            yield from map(_event, rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1][0]

    return pages(after)


def _event(row: Sequence[Any]) -> Event:
    _, uid, unix, link, kind, person, text = row
    details = json.loads(text)
    return Event(kind, link, details.pop("time_s"), details, person, unix, uid)
