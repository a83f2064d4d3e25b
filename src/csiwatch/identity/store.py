"""Residents, their walks and the fitted light encoder, as rows of the site's database."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from csiwatch import __version__
from csiwatch.errors import InputError
from csiwatch.identity.database import SiteError
from csiwatch.identity.light import LightEncoder
from csiwatch.identity.packing import pack, unpack
from csiwatch.identity.people import Person
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import Layout, Walk

MOST_PEOPLE = 50
MOST_WALKS = 2000


def people(database: Connection) -> list[Person]:
    rows = database.execute(
        "SELECT name, count(*), sum(seconds), count(DISTINCT visit)"
        " FROM people JOIN walks ON person_id = people.id GROUP BY people.id ORDER BY people.id"
    )
    return [Person(*row) for row in rows]


def state(database: Connection) -> str:
    """A fingerprint of who is enrolled with which walks."""
    rows = database.execute("SELECT person_id, visit, digest FROM walks ORDER BY id").fetchall()
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def layout(database: Connection) -> Layout | None:
    row = database.execute("SELECT arrays FROM walks LIMIT 1").fetchone()
    return unpack(Walk, row[0]).layout if row else None


def roster(database: Connection) -> Roster:
    walks, names, visits = [], [], []
    for name, visit, packed in database.execute(
        "SELECT name, visit, arrays FROM walks JOIN people ON person_id = people.id"
        " ORDER BY walks.id"
    ):
        walk = unpack(Walk, packed)
        walks.append(replace(walk, relative=walk.relative.astype(np.float32)))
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
    before, site_layout = len(known), layout(database)
    for walk, visit in walks:
        if walk.layout != (site_layout or walk.layout):
            raise InputError(f"the radio gives {walk.layout}, but the site has {site_layout}")
        small = replace(walk, relative=walk.relative.astype(np.float16))
        digest = hashlib.sha256(small.relative.tobytes()).hexdigest()
        if digest in known:
            if known[digest] != person:
                raise InputError("one of these walks is already enrolled under another name")
            continue
        known[digest] = person
        database.execute(
            "INSERT INTO walks (person_id, visit, digest, seconds, arrays) VALUES (?, ?, ?, ?, ?)",
            (person, visit, digest, walk.duration, pack(small)),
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


def load_light(database: Connection, fitted_on: str) -> Recogniser | None:
    key = f"{__version__} {fitted_on}"
    row = database.execute("SELECT arrays FROM models WHERE key = ?", (key,)).fetchone()
    with suppress(SiteError):  # a damaged fit is made again from the walks
        return unpack(Recogniser, row[0], encoder=LightEncoder) if row else None
    return None


def save_light(database: Connection, fitted_on: str, recogniser: Recogniser) -> None:
    """Keep a fit, unless somebody was enrolled or forgotten while it ran."""
    if state(database) == fitted_on:
        database.execute("DELETE FROM models")
        key = f"{__version__} {fitted_on}"
        database.execute("INSERT INTO models VALUES (?, ?)", (key, pack(recogniser)))
