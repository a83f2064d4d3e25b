"""Who is at home, as the site was told by a person or by their phones."""

from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection

BELIEVED_S = 86_400.0
"""Whatever tells the site may have stopped, so older word teaches nothing."""
_LATE_S = 600.0  # a phone joins the network, or a person thinks of the switch, this much later
_DOOR_S = 900.0  # so soon after coming or before leaving, the resident is surely up and about


@dataclass(frozen=True)
class AtHome:
    names: tuple[str, ...]
    """The residents who are at home."""
    untold: tuple[str, ...]
    """Those of whom the site was told nothing, who may be at home too."""
    guests: bool
    unix: float | None
    """When the site was last told."""

    def alone(self, unix: float) -> str | None:
        """The resident who has the home to themselves at that time, if that is known."""
        is_fresh = self.unix is not None and abs(unix - self.unix) <= BELIEVED_S
        is_alone = len(self.names) == 1 and not (self.untold or self.guests)
        return self.names[0] if is_fresh and is_alone else None


def read(database: Connection) -> AtHome:
    rows = database.execute("SELECT name, is_home FROM people ORDER BY id").fetchall()
    guests, unix = database.execute("SELECT has_guests, told_unix FROM household").fetchone()
    names = tuple(name for name, is_home in rows if is_home)
    return AtHome(
        names, tuple(name for name, is_home in rows if is_home is None), bool(guests), unix
    )


def has_just_come(database: Connection, name: str, unix: float) -> bool:
    (came,) = database.execute("SELECT came_unix FROM people WHERE name = ?", (name,)).fetchone()
    return came is not None and abs(unix - came) <= _DOOR_S


def tell(
    database: Connection, people: Mapping[int, bool | None], guests: bool | None, unix: float
) -> None:
    """Store what is said of some people, and of guests unless that is None."""
    for person, is_home in people.items():
        database.execute(
            "UPDATE people SET is_home = :is_home,"
            " came_unix = CASE WHEN :is_home AND is_home = 0 THEN :unix ELSE came_unix END"
            " WHERE id = :person",
            {"is_home": is_home, "unix": unix, "person": person},
        )
        if is_home is False:
            query = "UPDATE walks SET at_door = 1 WHERE alone_id = ? AND unix > ?"
            database.execute(query, (person, unix - _DOOR_S))
    database.execute(
        "UPDATE household SET has_guests = coalesce(?, has_guests), told_unix = ?", (guests, unix)
    )
    # The last minutes' walks may be those of somebody who is only now said to have come.
    database.execute(
        "UPDATE walks SET (alone_id, label, person_id, source) = (NULL, NULL, NULL, NULL)"
        " WHERE (alone_id OR source = 'at home') AND unix > ?"
        " AND ((SELECT has_guests FROM household) OR EXISTS"
        " (SELECT 1 FROM people WHERE is_home AND id != coalesce(alone_id, person_id)))",
        (unix - _LATE_S,),
    )
