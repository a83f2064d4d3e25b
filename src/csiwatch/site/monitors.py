"""What each monitor of a site remembers between runs. These fields are part of the format."""

from sqlite3 import Connection

import msgspec

from csiwatch.home.house import SavedHouse
from csiwatch.methods import Mode
from csiwatch.site.database import SiteError

OF_REPLAYS = "/replays"
"""Ends the key of a monitor that only plays files, which must not arm or disarm the radios'."""


class BrokerAddress(msgspec.Struct, frozen=True):
    """Where names were published, so that `forget` can clear them. It holds no password."""

    url: str
    ca: str | None
    discovery_prefix: str
    links: tuple[str, ...]


class SavedMonitor(msgspec.Struct, frozen=True):
    unix: float
    """When it was last known to run."""
    house: SavedHouse
    configured_mode: Mode | None
    configured: dict[str, float]
    """As the settings had them: one that differs now was edited, and wins."""
    adjusted: dict[str, float]
    broker: BrokerAddress | None


def load(database: Connection) -> dict[str, SavedMonitor]:
    rows = database.execute("SELECT key, state FROM monitors")
    try:
        return {name: msgspec.json.decode(state, type=SavedMonitor) for name, state in rows}
    except msgspec.MsgspecError as error:
        raise SiteError(f"the site's database is damaged ({error})") from error


def save(database: Connection, name: str, state: SavedMonitor) -> None:
    row = name, msgspec.json.encode(state).decode()
    database.execute("INSERT OR REPLACE INTO monitors VALUES (?, ?)", row)
