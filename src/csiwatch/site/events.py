"""Events in the site's database, and which alerts still await which receiver."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection, connect
from typing import Any

from csiwatch.events import Event
from csiwatch.site.database import transaction

MOST_STORED = 1_000_000
_LEAP = 0.1  # of the time for which events are kept
_PAGE = 2000
# Each is the condition of an index, word for word.
TOPICS = {
    "all": "event != 'presence'",
    "walks": "event = 'walk'",
    "alerts": "event = 'alarm' OR json_extract(details, '$.verdict') = 'stranger'",
    "gaps": "event IN ('not_watching', 'blind', 'watched')",
}
_SELECT = "SELECT id, uid, unix, link, event, person, details FROM events"


def store(database: Connection, event: Event, awaited_by: Sequence[str] = ()) -> None:
    details = json.dumps({"time_s": event.time_s, **event.details})
    # The name is looked up, so that one forgotten a moment ago does not come back.
    database.execute(
        "INSERT OR IGNORE INTO events (uid, unix, link, event, person, details)"
        " VALUES (?, ?, ?, ?, (SELECT name FROM people WHERE name = ?), ?)",
        (event.id, event.unix, event.link, event.kind, event.person, details),
    )
    for receiver in awaited_by:
        database.execute("INSERT OR IGNORE INTO undelivered VALUES (?, ?)", (event.id, receiver))


def mark_delivered(database: Connection, event: Event, receiver: str) -> None:
    database.execute("DELETE FROM undelivered WHERE uid = ? AND receiver = ?", (event.id, receiver))


def undelivered(database: Connection, receiver: str) -> list[Event]:
    query = f"{_SELECT} JOIN undelivered USING (uid) WHERE receiver = ? ORDER BY id"
    return [_event(row) for row in database.execute(query, (receiver,))]


def find(database: Connection, ids: Iterable[str]) -> list[Event]:
    query = f"{_SELECT} WHERE uid IN (SELECT value FROM json_each(?))"
    return [_event(row) for row in database.execute(query, (json.dumps([*ids]),))]


def history(
    database: Connection, topic: str, *, since: float, before: tuple[float, int], most: int
) -> tuple[list[Event], tuple[float, int] | None]:
    """A page of one of the `TOPICS`, newest first, and the next page's `before` if there is one.

    `before` is a Unix time, and a row that parts the events of that very time.
    """
    rows = database.execute(
        f"{_SELECT} INDEXED BY history_{topic} WHERE ({TOPICS[topic]})"
        " AND unix BETWEEN :since AND :unix AND (unix < :unix OR id < :row)"
        " ORDER BY unix DESC, id DESC LIMIT :most + 1",
        {"since": since, "unix": before[0], "row": before[1], "most": most},
    ).fetchall()
    older = (rows[most - 1][2], rows[most - 1][0]) if len(rows) > most else None
    return [*map(_event, rows[:most])], older


def of_topic(events: Iterable[Event], topic: str) -> list[Event]:
    """Those that belong to one of the `TOPICS`, among events that no site has stored."""
    query = f"SELECT {TOPICS[topic]} FROM (SELECT ? AS event, ? AS details)"
    with closing(connect(":memory:")) as database:
        rows = ((it, database.execute(query, (it.kind, it.as_json()))) for it in events)
        return [event for event, row in rows if row.fetchone()[0]]


def keep_for(database: Connection, days: float) -> None:
    database.execute("UPDATE retention SET days = ? WHERE days != ?", (days, days))


def prune(database: Connection, now: float) -> None:
    """Delete what is past the limits. A wrong clock deletes nothing.

    A clock that leaps far ahead is believed only once it has run on from there for a while.
    """
    database.execute(
        "DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?", (MOST_STORED,)
    )
    days, trusted, leapt = database.execute("SELECT * FROM retention").fetchone()
    kept_s = 86_400 * days
    leap_s = _LEAP * kept_s
    if now <= trusted + leap_s or (leapt is not None and now >= leapt + leap_s):
        trusted, leapt = now, None
    elif leapt is None or now < leapt:
        leapt = now
    database.execute("UPDATE retention SET trusted_unix = ?, leapt_unix = ?", (trusted, leapt))
    # One that follows a recent event was stamped by a clock that had not been set yet.
    database.execute(
        "DELETE FROM events WHERE unix < :oldest AND id < coalesce("
        "(SELECT id FROM events WHERE +unix BETWEEN :oldest AND :now ORDER BY id LIMIT 1), 1e18)",
        {"oldest": trusted - kept_s, "now": trusted + leap_s},
    )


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
