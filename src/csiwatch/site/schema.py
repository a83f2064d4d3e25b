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
    "DROP TABLE models",
    # 0.1.0 took spellings of one name for several people. The first spelling stays.
    """CREATE TEMP TABLE spellings AS SELECT id, name,
        (SELECT min(id) FROM people WHERE name_key(name) = name_key(other.name)) AS first_id
        FROM people AS other""",
    """UPDATE events SET person = (
        SELECT people.name FROM spellings JOIN people ON people.id = first_id
        WHERE spellings.name = person)
        WHERE person IN (SELECT name FROM spellings WHERE id != first_id)""",
    "ALTER TABLE walks RENAME TO enrolled",
    # A walk teaches the site once it has a `label`; `source` says who gave it. A judged walk has
    # its `event`; once corrected, whom the verdict named and its `uncorrected` details; until it is
    # weighed, who was alone at home; and who was known with the room as it was then. It is
    # `at_door` if the lone resident had just come or was about to leave.
    """CREATE TABLE walks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        visit TEXT NOT NULL,
        seconds REAL NOT NULL,
        label TEXT,
        person_id INTEGER REFERENCES people ON DELETE CASCADE,
        source TEXT,
        event TEXT UNIQUE,
        unix REAL,
        room TEXT,
        named_id INTEGER REFERENCES people ON DELETE SET NULL,
        uncorrected TEXT,
        alone_id INTEGER REFERENCES people ON DELETE SET NULL,
        known_id INTEGER REFERENCES people ON DELETE SET NULL,
        at_door INTEGER NOT NULL DEFAULT 0)""",
    # The long columns come last, so that the others are read without them.
    """CREATE TABLE views (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        walk_id INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE,
        link TEXT NOT NULL,
        digest TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        features_version INTEGER,
        features BLOB,
        arrays BLOB NOT NULL)""",
    "CREATE INDEX walks_by_person ON walks (person_id)",
    "CREATE INDEX views_by_walk ON views (walk_id, digest, bytes)",
    """INSERT INTO walks (id, visit, seconds, label, person_id, source)
        SELECT enrolled.id, visit, seconds, 'resident', first_id, 'enrolment'
        FROM enrolled JOIN spellings ON spellings.id = person_id""",
    """INSERT INTO views (id, walk_id, link, digest, bytes, arrays)
        SELECT id, id, '', digest, length(arrays), arrays FROM enrolled""",
    "DROP TABLE enrolled",
    "DELETE FROM people WHERE id NOT IN (SELECT first_id FROM spellings)",
    "DROP TABLE spellings",
    "ALTER TABLE people ADD COLUMN is_home INTEGER",
    "ALTER TABLE people ADD COLUMN came_unix REAL",
    "CREATE TABLE household (has_guests INTEGER NOT NULL, told_unix REAL)",
    "INSERT INTO household VALUES (0, NULL)",
    # What a monitor needs after a restart, as JSON, under its name. It holds no resident's name.
    "CREATE TABLE monitors (key TEXT PRIMARY KEY, state TEXT NOT NULL)",
    # Walks that are enrolled together from a monitor. Until they are saved they have no label, and
    # the batch has its `name`; a walk's `named_id` is then another resident whom it looked like.
    """CREATE TABLE batches (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        monitor TEXT NOT NULL,
        room TEXT NOT NULL,
        name TEXT,
        saved_unix REAL,
        added_person INTEGER)""",
    "ALTER TABLE walks ADD COLUMN batch_id INTEGER REFERENCES batches ON DELETE CASCADE",
    "CREATE INDEX walks_by_batch ON walks (batch_id) WHERE batch_id IS NOT NULL",
    # One for each topic of the history, whose page then costs the same however much is stored.
    "CREATE INDEX history_all ON events (unix) WHERE event != 'presence'",
    "CREATE INDEX history_walks ON events (unix) WHERE event = 'walk'",
    """CREATE INDEX history_alerts ON events (unix)
        WHERE event = 'alarm' OR json_extract(details, '$.verdict') = 'stranger'""",
    """CREATE INDEX history_gaps ON events (unix)
        WHERE event IN ('not_watching', 'blind', 'watched')""",
)

MIGRATIONS = (_VERSION_1, _VERSION_2)
FORMAT_VERSION = len(MIGRATIONS)
