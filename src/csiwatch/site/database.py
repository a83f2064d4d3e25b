"""A site's SQLite database: its permissions, transactions and upgrades."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from csiwatch.errors import CsiwatchError
from csiwatch.site.names import name_key
from csiwatch.site.schema import FORMAT_VERSION, MIGRATIONS

FILE_NAME = "site.sqlite"
_APPLICATION_ID = int.from_bytes(b"CSIW")


class SiteError(CsiwatchError):
    """A site is missing, damaged, too new, or cannot do what was asked."""


class NoSiteError(SiteError):
    def __str__(self) -> str:
        return f"{self.args[0]} is not a site: enroll or add a resident to make one"


@contextmanager
def transaction(
    folder: Path,
    *,
    write: bool = False,
    create: bool = True,
    wait_s: float = 120,
    scrub: bool = False,
) -> Iterator[sqlite3.Connection]:
    """One transaction on the site in `folder`: all of it is stored, or none.

    An older format is upgraded first; that of a read-only site, in a copy.
    A writer waits `wait_s` for others, and with `create` makes the site if there is none. Every
    transaction has its own connection, so any thread or process may call this. `scrub` then
    rewrites the file, since SQLite can leave copies of deleted rows in unused parts of its pages.
    """
    path, create = folder / FILE_NAME, write and create
    if folder.is_file():
        raise SiteError(f"{folder} is a file, but a site is a folder")
    if not path.exists():
        if not create:
            raise NoSiteError(folder)
        _make_private(path)
    try:
        with ExitStack() as connections:
            database = connections.enter_context(_connect(path, wait_s))
            if (version := _version(database, path)) < FORMAT_VERSION:
                if not (version or create):
                    raise NoSiteError(folder)
                if not (write or (os.access(path, os.W_OK) and os.access(folder, os.W_OK))):
                    stored, database = database, connections.enter_context(_connect(":memory:", 0))
                    stored.backup(database)
                _migrate(database, path)
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")
            if scrub:
                database.execute("VACUUM")
    except sqlite3.Error as error:
        raise SiteError(f"{path}: {error}") from error


@contextmanager
def _connect(path: Path | str, wait_s: float) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=wait_s, isolation_level=None)) as database:
        # Deleted rows are overwritten, and no write-ahead log keeps copies of them.
        database.execute("PRAGMA secure_delete = ON")
        database.execute("PRAGMA synchronous = EXTRA")  # or a power cut can undo a commit
        database.execute("PRAGMA foreign_keys = ON")
        yield database


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    database.create_function("name_key", 1, name_key)
    database.execute("BEGIN IMMEDIATE")
    # Asked again under the lock: another process may have been first.
    for statements in MIGRATIONS[_version(database, path) :]:
        for statement in statements:
            database.execute(statement)
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    database.execute("COMMIT")


def _make_private(path: Path) -> None:
    folder = path.parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that holds other things keeps its permissions; the site's files are private anyway.
    if not any(folder.iterdir()):
        folder.chmod(0o700)
    path.touch(mode=0o600)


def _version(database: sqlite3.Connection, path: Path) -> int:
    """0 if nothing was ever committed. Refuses other programs' files and newer formats."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not (application or version or tables):
        return 0
    if application != _APPLICATION_ID:
        raise SiteError(f"{path} is not a csiwatch database")
    if version > FORMAT_VERSION:
        raise SiteError(
            f"{path} has format {version}, which is newer than this csiwatch reads "
            f"({FORMAT_VERSION}): upgrade csiwatch"
        )
    return int(version)
