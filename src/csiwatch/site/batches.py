"""Walks that are enrolled together: stored as they come, learnt once saved, and undone as one."""

from dataclasses import dataclass
from sqlite3 import Connection

from csiwatch.errors import InputError
from csiwatch.site import people, walks
from csiwatch.site.names import check_name


@dataclass(frozen=True)
class CollectedWalk:
    id: int
    unix: float
    seconds: float
    looks_like: str | None
    """Another resident, who may have passed just then."""


@dataclass(frozen=True)
class UnsavedBatch:
    id: int
    name: str
    room: str
    walks: list[CollectedWalk]


@dataclass(frozen=True)
class SavedBatch:
    id: int
    name: str
    room: str
    unix: float
    walks: int


def unsaved(database: Connection, monitor: str) -> UnsavedBatch | None:
    query = "SELECT id, name, room FROM batches WHERE monitor = ? AND saved_unix IS NULL"
    if not (batch := database.execute(query, (monitor,)).fetchone()):
        return None
    rows = database.execute(
        "SELECT walks.id, unix, seconds, name FROM walks LEFT JOIN people ON people.id = named_id"
        " WHERE batch_id = ? ORDER BY walks.id",
        batch[:1],
    )
    return UnsavedBatch(batch[0], batch[1], batch[2], [CollectedWalk(*row) for row in rows])


def saved(database: Connection) -> list[SavedBatch]:
    rows = database.execute(
        "SELECT batches.id, people.name, batches.room, saved_unix, count(*) FROM batches"
        " JOIN walks ON batch_id = batches.id JOIN people ON people.id = person_id"
        " GROUP BY batches.id ORDER BY batches.id DESC"
    )
    return [SavedBatch(*row) for row in rows]


def begin(database: Connection, monitor: str, name: str, room: str) -> None:
    """A resident's name in any spelling means that resident."""
    if other := unsaved(database, monitor):
        raise InputError(f"finish the enrolment of {other.name} first")
    if (person := people.find(database, name)) is None:
        people.check_room_for_one_more(database)
    name = check_name(name) if person is None else people.names(database)[person]
    row = monitor, room, name
    database.execute("INSERT INTO batches (monitor, room, name) VALUES (?, ?, ?)", row)


def add(
    database: Connection, batch: UnsavedBatch, views: walks.Examined, like: str | None, unix: float
) -> None:
    other = people.find(database, like) if like and like != batch.name else None
    place = {"visit": walks.day_of(unix), "unix": unix, "room": batch.room}
    walks.insert(database, views, batch_id=batch.id, named_id=other, **place)


def drop(database: Connection, batch: UnsavedBatch, walk: int) -> None:
    database.execute("DELETE FROM walks WHERE batch_id = ? AND id = ?", (batch.id, walk))


def save(database: Connection, batch: UnsavedBatch, unix: float) -> people.Resident:
    is_new = people.find(database, batch.name) is None
    person = people.find_or_add(database, batch.name)
    database.execute(
        "UPDATE walks SET (label, source, person_id, named_id) = ('resident', 'enrolment', ?, NULL)"
        " WHERE batch_id = ?",
        (person, batch.id),
    )
    walks.check_enrolled_count(database)
    database.execute(
        "UPDATE batches SET (name, saved_unix, added_person) = (NULL, ?, ?) WHERE id = ?",
        (unix, is_new, batch.id),
    )
    return people.residents(database)[person]


def delete(database: Connection, batch: int) -> None:
    database.execute("DELETE FROM batches WHERE id = ?", (batch,))


def undo(database: Connection, batch: int) -> str | None:
    """Delete a saved batch. Returns the name of somebody who was a resident by it alone."""
    if not (name := next((it.name for it in saved(database) if it.id == batch), None)):
        raise InputError("these walks are gone already")
    (added,) = database.execute("SELECT added_person FROM batches WHERE id = ?", [batch]).fetchone()
    delete(database, batch)
    has_walks = people.residents(database)[people.require(database, name)].walks
    return name if added and not has_walks else None
