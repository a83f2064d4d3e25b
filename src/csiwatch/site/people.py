"""Residents as rows of the site's database: finding, adding, renaming and erasing them."""

from dataclasses import dataclass
from sqlite3 import Connection

from csiwatch.errors import InputError
from csiwatch.site.names import check_name, name_key

MOST_PEOPLE = 50
ENOUGH_WALKS = 10
_ENOUGH_S = 60.0


class NoResidentError(InputError):
    """Nobody in the site has a name."""


@dataclass(frozen=True)
class Resident:
    """Somebody with the walks that they were enrolled with, and those learnt since."""

    name: str
    walks: int
    seconds: float
    visits: int

    @property
    def enough(self) -> bool:
        """Whether there are ten walks, or a minute of walking. It promises no names."""
        return self.walks >= ENOUGH_WALKS or self.seconds >= _ENOUGH_S

    @property
    def advice(self) -> list[str]:
        """What to do next about somebody who was just enrolled."""
        if not self.enough:
            return [f"{self.name} needs more: {ENOUGH_WALKS} walks, or a minute of walking"]
        later = (
            f"enroll {self.name} on other days too, or tell the site who is at home: one visit "
            "teaches the state of the room along with the person"
        )
        return [later] if self.visits == 1 else []


def residents(database: Connection) -> dict[int, Resident]:
    """Everybody by id, in the order in which they were added."""
    rows = database.execute(
        "SELECT people.id, name, count(walks.id), total(seconds), count(DISTINCT visit)"
        " FROM people LEFT JOIN walks ON person_id = people.id AND seconds"
        " GROUP BY people.id ORDER BY 1"
    )
    return {person: Resident(*row) for person, *row in rows}


def find(database: Connection, name: str) -> int | None:
    """The id of whoever has that name, in any spelling."""
    key = name_key(check_name(name))
    return next((id for id, known in names(database).items() if name_key(known) == key), None)


def require(database: Connection, name: str) -> int:
    if (person := find(database, name)) is None:
        known = ", ".join(names(database).values()) or "nobody"
        raise NoResidentError(f"{name!r} is not enrolled; the site has {known}")
    return person


def find_or_add(database: Connection, name: str) -> int:
    if (person := find(database, name)) is not None:
        return person
    check_room_for_one_more(database)
    database.execute("INSERT INTO people (name) VALUES (?)", (check_name(name),))
    return require(database, name)


def check_room_for_one_more(database: Connection) -> None:
    if len(names(database)) >= MOST_PEOPLE:
        raise InputError(f"a site holds at most {MOST_PEOPLE} people")


def rename(database: Connection, old: str, new: str) -> bool:
    """Returns whether `new` was another resident, who now has the walks of both."""
    person, other = require(database, old), find(database, new)
    known = names(database)
    if other is None or other == person:
        new = check_name(new)
        database.execute("UPDATE people SET name = ? WHERE id = ?", (new, person))
    else:
        new = known[other]
        for column in ("person_id", "named_id", "alone_id", "known_id"):
            database.execute(f"UPDATE walks SET {column} = ? WHERE {column} = ?", (other, person))
        database.execute(
            "UPDATE people SET is_home = (SELECT max(is_home) FROM people WHERE id IN (?, ?))"
            " WHERE id = ?",
            (person, other, other),
        )
        database.execute("DELETE FROM people WHERE id = ?", (person,))
    database.execute("UPDATE events SET person = ? WHERE person = ?", (new, known[person]))
    for batch in _unsaved_batches(database, old):
        database.execute("UPDATE batches SET name = ? WHERE id = ?", (new, batch))
    return other not in (None, person)


def erase(database: Connection, name: str) -> None:
    """Delete a person, every walk that may be theirs, and their name in past events."""
    person = require(database, name)
    database.execute("UPDATE events SET person = NULL WHERE person = ?", (names(database)[person],))
    database.execute("DELETE FROM people WHERE id = ?", (person,))
    for batch in _unsaved_batches(database, name):
        database.execute("DELETE FROM batches WHERE id = ?", (batch,))
    database.execute("DELETE FROM walks WHERE label IS NULL OR label = 'not-a-walk'")


def names(database: Connection) -> dict[int, str]:
    return dict(database.execute("SELECT id, name FROM people ORDER BY id"))


def _unsaved_batches(database: Connection, name: str) -> list[int]:
    rows = database.execute("SELECT id, name FROM batches WHERE name IS NOT NULL")
    return [batch for batch, walker in rows if name_key(walker) == name_key(name)]
