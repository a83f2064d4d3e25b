"""Judged walks, which are kept for a while so that they can still become lessons."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from csiwatch.site import at_home, people, walks

KEPT_DAYS = 14
KEPT_BYTES = 250_000_000
MOST_LESSONS = 2000
MOST_LESSONS_OF_A_KIND = 300
"""For each resident, room and source, so that one busy hall does not push out the rest."""
_BYTES = "(SELECT total(bytes) FROM views WHERE walk_id = walks.id)"
_IS_JUDGED = "label IS NULL AND batch_id IS NULL"
_IS_LESSON = "source != 'enrolment'"


class JudgedWalk(NamedTuple):
    views: walks.Examined
    named: str | None
    event: str
    unix: float
    room: str


def keep(database: Connection, judged: Sequence[JudgedWalk]) -> None:
    """Store each under its event's id, with whom it was taken for and who was alone at home."""
    for views, named, event, unix, room in judged:
        alone = at_home.read(database).alone(unix)
        known_id, alone_id = (name and people.find(database, name) for name in (named, alone))
        place = {"visit": walks.day_of(unix), "unix": unix, "room": room}
        place["at_door"] = bool(alone and at_home.has_just_come(database, alone, unix))
        walks.insert(database, views, event=event, known_id=known_id, alone_id=alone_id, **place)
    prune(database, judged[-1].unix)


def prune(database: Connection, now: float) -> None:
    """Delete the judged walks that are past the limits and have taught nothing."""
    database.execute(
        f"DELETE FROM walks WHERE {_IS_JUDGED}"
        " AND abs(unix - ?) > 86400 * min(?, (SELECT days FROM retention))",
        (now, KEPT_DAYS),
    )
    _delete_past(database, KEPT_BYTES, _IS_JUDGED, _BYTES, "ORDER BY id DESC")


def prune_lessons(database: Connection) -> None:
    """The oldest make way, and corrections last. Enrolled walks are never deleted."""
    of_a_kind = "PARTITION BY label, person_id, room, source ORDER BY id DESC"
    _delete_past(database, MOST_LESSONS_OF_A_KIND, _IS_LESSON, "1", of_a_kind)
    _delete_past(database, MOST_LESSONS, _IS_LESSON, "1", "ORDER BY source = 'at home', id DESC")


def _delete_past(database: Connection, limit: int, which: str, size: str, order: str) -> None:
    running = f"SELECT id, sum({size}) OVER ({order}) AS so_far FROM walks WHERE {which}"
    database.execute(
        f"DELETE FROM walks WHERE id IN (SELECT id FROM ({running}) WHERE so_far > ?)", (limit,)
    )
