"""A site's SQLite database: its schema, version, permissions and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from csiwatch.errors import CsiwatchError

FILE_NAME = "site.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"CSIW")

# A name is stored only in columns called `person` or `name`, so that `forget` finds every copy.
_SCHEMA = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE walks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        visit TEXT NOT NULL,
        digest TEXT NOT NULL UNIQUE,
        seconds REAL NOT NULL,
        arrays BLOB NOT NULL)""",
    "CREATE TABLE models (key TEXT PRIMARY KEY, arrays BLOB NOT NULL)",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        unix REAL NOT NULL,
        link TEXT NOT NULL,
        event TEXT NOT NULL,
        person TEXT,
        details TEXT NOT NULL)""",
    "CREATE INDEX events_by_time ON events (unix)",
    """CREATE TABLE undelivered (
        uid TEXT NOT NULL REFERENCES events (uid) ON DELETE CASCADE,
        receiver TEXT NOT NULL,
        PRIMARY KEY (uid, receiver))""",
    "CREATE TABLE retention (days REAL NOT NULL)",
    "INSERT INTO retention VALUES (90)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class SiteError(CsiwatchError):
    """A site is missing, damaged, too new, or cannot do what was asked."""


class NoSiteError(SiteError):
    def __str__(self) -> str:
        return f"{self.args[0]} is not a site: `csiwatch enroll` makes one"


@contextmanager
def transaction(
    folder: Path, *, write: bool = False, wait_s: float = 120, scrub: bool = False
) -> Iterator[sqlite3.Connection]:
    """One transaction on the site in `folder`: all of it is stored, or none.

    A writer makes the site if there is none and waits `wait_s` for others. Every transaction has
    its own connection, so any thread or process may call this. `scrub` then rewrites the
    file, since SQLite can leave copies of deleted rows in the unused parts of its pages.
    """
    path = folder / FILE_NAME
    if folder.is_file():
        raise SiteError(f"{folder} is a file, but a site is a folder")
    if not path.exists():
        if not write:
            raise NoSiteError(folder)
        _make_private(path)
    try:
        with closing(sqlite3.connect(path, timeout=wait_s, isolation_level=None)) as database:
            # Deleted rows are overwritten, and no write-ahead log keeps copies of them.
            database.execute("PRAGMA secure_delete = ON")
            database.execute("PRAGMA synchronous = EXTRA")  # or a power cut can undo a commit
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if _is_blank(database, path):
                if not write:
                    raise NoSiteError(folder)
                for statement in _SCHEMA:
                    database.execute(statement)
            yield database
            database.execute("COMMIT")
            if scrub:
                database.execute("VACUUM")
    except sqlite3.Error as error:
        raise SiteError(f"{path}: {error}") from error


def _make_private(path: Path) -> None:
    folder = path.parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that holds other things keeps its permissions; the site's files are private anyway.
    if not any(folder.iterdir()):
        folder.chmod(0o700)
    path.touch(mode=0o600)


def _is_blank(database: sqlite3.Connection, path: Path) -> bool:
    """Whether nothing was ever committed. Refuses other programs' files and newer formats."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not (application or version or tables):
        return True
    if application != _APPLICATION_ID:
        raise SiteError(f"{path} is not a csiwatch database")
    if version > FORMAT_VERSION:
        raise SiteError(
            f"{path} has format {version}, which is newer than this csiwatch reads "
            f"({FORMAT_VERSION}): upgrade csiwatch"
        )
    return False
