"""What a site has learnt from judged walks: making lessons, listing them and undoing them."""

import json
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from csiwatch.errors import InputError
from csiwatch.site import walks
from csiwatch.site.lone_stays import WalkChoice

Label = Literal["resident", "stranger", "not-a-walk"]

_CORRECTED = {
    "resident": {"verdict": "resident", "score": 1.0, "reason": ""},
    "stranger": {"verdict": "stranger", "score": 0.0, "reason": "corrected: a stranger"},
    "not-a-walk": {"verdict": "undecided", "score": 0.0, "reason": "corrected: not a walk"},
}


class NoEventError(InputError):
    """No event, or no lesson, has an id."""


@dataclass(frozen=True)
class Lesson:
    """A judged walk whose truth the site was told, or inferred from who was at home."""

    event: str
    unix: float
    room: str
    label: Label
    person: str | None
    source: Literal["correction", "at home"]
    views: int
    """0 if only the verdict was corrected, since there was no whole walk to learn from."""


def listed(
    database: Connection, event: str | None = None, person: int | None = None
) -> list[Lesson]:
    """All lessons, oldest first, or those of one event or person."""
    rows = database.execute(
        "SELECT event, unix, room, label, name, source,"
        " (SELECT count(*) FROM views WHERE walk_id = walks.id)"
        " FROM walks LEFT JOIN people ON people.id = person_id"
        " WHERE source != 'enrolment' AND event = coalesce(?, event)"
        " AND person_id IS coalesce(?, person_id) ORDER BY unix",
        (event, person),
    )
    return [Lesson(*row) for row in rows]


def correct(database: Connection, event: str, label: Label, person: int | None) -> Lesson:
    """Rewrite a walk's stored event, and make a lesson of the walk."""
    query = "SELECT event, unix, link FROM events WHERE uid = ?"
    stored = database.execute(query, (event,)).fetchone()
    if stored and stored[0] != "walk":
        raise InputError(f"{event} is a {stored[0]} event: only a walk's verdict can be corrected")
    if not database.execute("SELECT 1 FROM walks WHERE event = ?", (event,)).fetchone():
        if not stored:
            raise NoEventError(f"the site has no event {event!r}")
        _, unix, link = stored
        walks.insert(database, [], visit=walks.day_of(unix), event=event, unix=unix, room=link)
    values = {"event": event, "label": label, "person": person}
    database.execute(
        "UPDATE walks SET (uncorrected, named_id) = (SELECT details, people.id FROM events"
        " LEFT JOIN people ON name = person WHERE uid = :event)"
        " WHERE event = :event AND uncorrected IS NULL",
        values,
    )
    database.execute(
        "UPDATE walks SET label = :label, person_id = :person, source = 'correction',"
        " alone_id = NULL WHERE event = :event",
        values,
    )
    database.execute(
        "UPDATE events SET person = (SELECT name FROM people WHERE id = :person),"
        " details = json_patch(details, :patch) WHERE uid = :event",
        values | {"patch": json.dumps(_CORRECTED[label] | {"corrected": True})},
    )
    return listed(database, event)[0]


def settle(database: Connection, choice: WalkChoice) -> int:
    """Make lessons of a lone resident's walks, unless who was at home has been put right since."""

    def update(changes: str, ids: set[int]) -> int:
        query = f"UPDATE walks SET {changes} WHERE id = ? AND alone_id"
        return sum(database.execute(query, (walk,)).rowcount for walk in ids)

    update("known_id = alone_id", choice.known | choice.learnt)
    count = update("label = 'resident', person_id = alone_id, source = 'at home'", choice.learnt)
    update("alone_id = NULL", choice.learnt | choice.refused)
    return count


def undo(database: Connection, event: str) -> None:
    """The walk is a judged one again, with its first verdict, and is not learnt a second time."""
    if not listed(database, event):
        raise NoEventError(f"nothing was learnt from {event!r}")
    database.execute(
        "UPDATE events SET (details, person) = (SELECT uncorrected, name FROM walks"
        " LEFT JOIN people ON people.id = named_id WHERE walks.event = uid)"
        " WHERE uid = (SELECT event FROM walks WHERE event = ? AND uncorrected IS NOT NULL)",
        (event,),
    )
    database.execute(
        "UPDATE walks SET (label, person_id, source, named_id, uncorrected)"
        " = (NULL, NULL, NULL, NULL, NULL) WHERE event = ?",
        (event,),
    )
