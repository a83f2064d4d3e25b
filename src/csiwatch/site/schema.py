"""The database's tables, as the steps from each format version to the next.

A released step never changes: a new site and an old one go through the same statements.
"""

# A name is stored only in columns called `person` or `name`, so that `forget` finds every copy.
_VERSION_1 = (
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
)

_VERSION_2 = (
    # The last time of day that was believed, and when the clock leapt ahead of it.
    "ALTER TABLE retention ADD COLUMN trusted_unix REAL",
    "ALTER TABLE retention ADD COLUMN leapt_unix REAL",
    """UPDATE retention SET trusted_unix = coalesce(
        (SELECT unix FROM events ORDER BY id DESC LIMIT 1), strftime('%s', 'now'))""",
    "DELETE FROM models",
)

MIGRATIONS = (_VERSION_1, _VERSION_2)
FORMAT_VERSION = len(MIGRATIONS)
