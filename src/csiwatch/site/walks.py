"""Walks as rows of the site's database: each has a view from every link that saw it."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from datetime import date
from sqlite3 import Connection
from typing import Any

import numpy as np

from csiwatch.errors import InputError
from csiwatch.identity.features import FEATURES_VERSION, Features
from csiwatch.identity.walks import PacketShape, Walk
from csiwatch.site.database import SiteError

MOST_ENROLLED = 2000

Examined = Sequence[tuple[Walk, Features]]
"""The views of one walk that show a whole walk."""


def enrol(database: Connection, person: int, walks: Sequence[tuple[Examined, str]]) -> int:
    """Store `(views, visit)` pairs; returns how many were new."""
    known = dict(
        database.execute(
            "SELECT digest, person_id FROM views JOIN walks ON walks.id = walk_id"
            " WHERE source = 'enrolment'"
        )
    )
    added = 0
    for views, visit in walks:
        digests = [_digest(walk, features.link) for walk, features in views]
        if owners := {known[digest] for digest in digests if digest in known}:
            if owners != {person}:
                raise InputError("one of these walks is already enrolled under another name")
            continue
        known |= dict.fromkeys(digests, person)
        insert(database, views, visit=visit, label="resident", person_id=person, source="enrolment")
        added += 1
    check_enrolled_count(database)
    return added


def check_enrolled_count(database: Connection) -> None:
    (count,) = database.execute("SELECT count(*) FROM walks WHERE source = 'enrolment'").fetchone()
    if count > MOST_ENROLLED:
        raise InputError(f"a site holds at most {MOST_ENROLLED} enrolled walks")


def insert(database: Connection, views: Examined, **columns: Any) -> None:
    columns["seconds"] = max((walk.duration for walk, _ in views), default=0)
    walk_id = database.execute(
        f"INSERT INTO walks ({', '.join(columns)}) VALUES (:{', :'.join(columns)})", columns
    ).lastrowid
    for walk, features in views:
        brief, arrays = features.to_bytes(), _encoded(walk)
        about = walk_id, features.link, _digest(walk, features.link), len(brief) + len(arrays)
        database.execute(
            "INSERT INTO views (walk_id, link, digest, bytes, features_version, features, arrays)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*about, FEATURES_VERSION, brief, arrays),
        )


def amplitudes(database: Connection, view: int) -> Walk:
    (stored,) = database.execute("SELECT arrays FROM views WHERE id = ?", (view,)).fetchone()
    try:
        arrays = np.load(io.BytesIO(stored), allow_pickle=False)
        plain = json.loads(arrays["json"].item())
        shape = PacketShape(plain["layout.subcarriers"], tuple(map(tuple, plain["layout.links"])))
        relative = arrays["relative"].astype(np.float32)
        since_version_2 = arrays.get("still"), bool(arrays.get("is_piece"))
        return Walk(arrays["times"], relative, arrays["profile"], shape, *since_version_2)
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
        raise SiteError(f"the site's database is damaged ({error})") from error


def day_of(unix: float) -> str:
    """The visit that a walk belongs to unless it is given one."""
    return str(date.fromtimestamp(unix))


def _digest(walk: Walk, link: str) -> str:
    return hashlib.sha256(walk.relative.astype(np.float16).tobytes() + link.encode()).hexdigest()


def _encoded(walk: Walk) -> bytes:
    """The stored form of a walk. Its names and types are part of the site's format."""
    shape, file = walk.packet_shape, io.BytesIO()
    still: dict[str, Any] = {} if walk.still is None else {"still": walk.still}
    np.savez(
        file,
        json=json.dumps(
            {"layout.subcarriers": shape.subcarriers, "layout.links": shape.antenna_pairs}
        ),
        times=walk.times,
        relative=walk.relative.astype(np.float16),
        profile=walk.profile,
        is_piece=walk.is_piece,
        **still,
    )
    return file.getvalue()
