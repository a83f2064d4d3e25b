"""Residents and their walks, as rows of the site's database."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from csiwatch.errors import InputError
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import PacketShape, Walk
from csiwatch.site.database import SiteError
from csiwatch.site.residents import Resident

MOST_PEOPLE = 50
MOST_WALKS = 2000


def people(database: Connection) -> list[Resident]:
    rows = database.execute(
        "SELECT name, count(*), sum(seconds), count(DISTINCT visit)"
        " FROM people JOIN walks ON person_id = people.id GROUP BY people.id ORDER BY people.id"
    )
    return [Resident(*row) for row in rows]


def state(database: Connection) -> str:
    """A fingerprint of who is enrolled with which walks."""
    rows = database.execute("SELECT person_id, visit, digest FROM walks ORDER BY id").fetchall()
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def packet_shape(database: Connection) -> PacketShape | None:
    row = database.execute("SELECT arrays FROM walks LIMIT 1").fetchone()
    return _decoded(row[0]).packet_shape if row else None


def roster(database: Connection) -> Roster[Walk]:
    walks, names, visits = [], [], []
    for name, visit, packed in database.execute(
        "SELECT name, visit, arrays FROM walks JOIN people ON person_id = people.id"
        " ORDER BY walks.id"
    ):
        walks.append(_decoded(packed))
        names.append(name)
        visits.append(visit)
    return Roster(walks, names, visits)


def add_walks(database: Connection, name: str, walks: Sequence[tuple[Walk, str]]) -> int:
    """Store `(walk, visit)` pairs; returns how many were new."""
    for (other,) in database.execute("SELECT name FROM people WHERE name != ?", (name,)).fetchall():
        if other.casefold() == name.casefold():
            raise InputError(f"the site has {other!r}: use that spelling, or another name")
    database.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (name,))
    (person,) = database.execute("SELECT id FROM people WHERE name = ?", (name,)).fetchone()
    known = dict(database.execute("SELECT digest, person_id FROM walks"))
    before, site_shape = len(known), packet_shape(database)
    for walk, visit in walks:
        if walk.packet_shape != (site_shape or walk.packet_shape):
            raise InputError(f"the radio gives {walk.packet_shape}, but the site has {site_shape}")
        digest = hashlib.sha256(walk.relative.astype(np.float16).tobytes()).hexdigest()
        if digest in known:
            if known[digest] != person:
                raise InputError("one of these walks is already enrolled under another name")
            continue
        known[digest] = person
        database.execute(
            "INSERT INTO walks (person_id, visit, digest, seconds, arrays) VALUES (?, ?, ?, ?, ?)",
            (person, visit, digest, walk.duration, _encoded(walk)),
        )
    if len(known) > MOST_WALKS or len(set(known.values())) > MOST_PEOPLE:
        raise InputError(f"a site holds at most {MOST_PEOPLE} people and {MOST_WALKS} walks")
    return len(known) - before


def erase(database: Connection, name: str) -> None:
    """Delete a person, all that was fitted with them, and their name in past events."""
    if not database.execute("DELETE FROM people WHERE name = ?", (name,)).rowcount:
        known = ", ".join(person.name for person in people(database)) or "nobody"
        raise InputError(f"{name!r} is not enrolled; the site has {known}")
    database.execute("DELETE FROM models")
    database.execute("UPDATE events SET person = NULL WHERE person = ?", (name,))


def _encoded(walk: Walk) -> bytes:
    """The stored form of a walk. Its names and types are part of the site's format."""
    shape, file = walk.packet_shape, io.BytesIO()
    np.savez(
        file,
        json=json.dumps({"layout.subcarriers": shape.subcarriers, "layout.links": shape.links}),
        times=walk.times,
        relative=walk.relative.astype(np.float16),
        profile=walk.profile,
    )
    return file.getvalue()


def _decoded(stored: bytes) -> Walk:
    try:
        arrays = np.load(io.BytesIO(stored), allow_pickle=False)
        plain = json.loads(arrays["json"].item())
        shape = PacketShape(plain["layout.subcarriers"], tuple(map(tuple, plain["layout.links"])))
        return Walk(
            arrays["times"], arrays["relative"].astype(np.float32), arrays["profile"], shape
        )
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
        raise SiteError(f"the site's database is damaged ({error})") from error
