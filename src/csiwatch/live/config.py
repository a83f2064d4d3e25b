"""The monitor's settings, from options or a TOML file."""

from __future__ import annotations

import re
import sys
import tomllib
from collections.abc import Mapping, Sequence
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec
from msgspec import Meta, Struct

from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.home.house import ENTRY_DELAY_S, EXIT_DELAY_S
from csiwatch.live.addresses import expanded, name_and_source, within
from csiwatch.live.environment import secret
from csiwatch.methods import Mode
from csiwatch.recording import GAP_S

MAX_LINKS = 64

_Settings = TypeVar("_Settings", bound=Struct)
_Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
_Seconds = Annotated[float, Meta(ge=0, le=86_400)]
# Names go into MQTT topics and file names. Home Assistant takes no other characters.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,47}")


class LinkConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """One radio link: where its data comes from, and how to judge it."""

    name: str
    """That of its table: up to 48 letters, digits, `_` and `-`."""
    source: Annotated[str, Meta(min_length=1)]
    """A serial port, `udp://`, `tcp://` or `http://` address, `follow:FILE`, file, or `-`."""
    baud: Annotated[int, Meta(gt=0)] | None = None
    """A serial port's speed. By default 921600, 115200, 2000000 and 1552000 are tried."""
    rate: _Positive | None = None
    """Packets a second, for a source without a usable clock."""
    sender: str | None = None
    """The MAC address of the sender to use, instead of the busiest."""
    address: str | None = None
    """The IP address of the board, where several send to one UDP port."""
    node: int | None = None
    """The number of the board, where several send to one UDP port."""
    variable: str | None = None
    """The name of the CSI in a file of arrays or a table."""
    axes: str | None = None
    """The axes of such an array, as in `subcarrier,time`."""
    sensitivity: _Positive | None = None
    """2 finds motion half as strong; 0.5 needs twice as much. By default its room's, or 1."""
    hold_s: _Seconds | None = None
    """As for a room, which takes the longest of its own and its links'."""
    silence_s: Annotated[float, Meta(ge=GAP_S, le=sys.float_info.max)] = 3.0
    """Without new CSI for this long, the signal is lost."""
    speed: _Positive | None = None
    """The pace of a replay, where 1 is real time. By default it is played at once."""
    verdicts: bool = True
    """Off for a link whose walks are not to be judged."""

    def __post_init__(self) -> None:
        _check_name(self.name, "link")
        if self.address is not None:
            ip_address(self.address)

    @property
    def reading(self) -> ReadOptions:
        return cast(ReadOptions, {key: getattr(self, key) for key in ReadOptions.__annotations__})


class RoomConfig(Struct, frozen=True, forbid_unknown_fields=True):
    links: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The names of its links. A link that no room lists is a room of its own."""
    sensitivity: _Positive | None = None
    """For those of its links that set none."""
    hold_s: _Seconds | None = None
    """The least time for which occupancy outlasts motion."""


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that `csiwatch live` can be told, except passwords and tokens."""

    links: Sequence[LinkConfig]
    """A table `[links.NAME]` for each link, up to 64."""
    rooms: Mapping[str, RoomConfig] = {}
    """A table `[rooms.NAME]` for each room."""
    name: str = "home"
    """Keeps monitors apart that share a broker or a site."""
    mode: Mode | None = None
    """What raises the alarm. By default as last set, and at first `home`."""
    entry_delay_s: _Seconds = ENTRY_DELAY_S
    """In `away`, the time from the start of a motion to the alarm."""
    exit_delay_s: _Seconds = EXIT_DELAY_S
    """The time from arming `away` until motion counts."""
    pets: bool = False
    """In `away`, only a walk or a stranger raises the alarm. Cats and dogs often still do."""
    site: Path | None = None
    """The folder of residents and stored events. It is made if it is missing."""
    keep_days: _Positive | None = None
    """How long events are kept, at first 90 days. The site remembers it for later runs."""
    record: Path | None = None
    """A folder in which to save each link's raw bytes."""
    record_limit_mb: _Positive | None = None
    """Beyond this a link's oldest recordings are deleted. Without it, none are."""
    dashboard: str | None = None
    """`[HOST:]PORT` or `off`. By default 127.0.0.1:8765 or a free port, unless all sources end."""
    dashboard_proxy: str | None = None
    """The IP address of a proxy that signs users in by itself, as Home Assistant's ingress does."""
    mqtt: str | None = None
    """The broker, as `mqtt://USER@HOST:PORT`, or `mqtts://` for TLS."""
    mqtt_ca: Path | None = None
    """A PEM file to trust instead of the system's authorities."""
    discovery_prefix: str = "homeassistant"
    """As set in Home Assistant's MQTT integration."""
    birth_topic: str = "homeassistant/status"
    """Where Home Assistant announces that it has started."""
    occupancy_hold_s: _Seconds = 0.0
    """The `hold_s` of rooms that set none."""
    breathing_rate: bool = False
    """Publish it over MQTT. It is health data, so that is off by default."""
    webhook: str | None = None
    """A URL to POST events to. A secret one goes in `CSIWATCH_WEBHOOK_URL`."""
    webhook_format: Literal["json", "ntfy"] = "json"
    """`json` sends every event; `ntfy` sends alarms and blind rooms as sentences."""

    def __post_init__(self) -> None:
        if not self.links:
            raise InputError("name a source, such as /dev/ttyUSB0, or a settings file with links")
        if len(self.links) > MAX_LINKS:
            raise InputError(f"one monitor watches at most {MAX_LINKS} links")
        names = [link.name for link in self.links]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two links are called {twice[0]}")
        if sum(link.source == "-" for link in self.links) > 1:
            raise InputError("only one link can read standard input")
        _check_name(self.name, "monitor")
        placed = [link for room in self.rooms.values() for link in room.links]
        for name, room in self.rooms.items():
            _check_name(name, "room")
            if unknown := [link for link in room.links if link not in names]:
                raise InputError(f"room {name}: there is no link {unknown[0]!r}")
            if name in names and name not in placed:
                raise InputError(f"room {name}: the link of that name must be in a room too")
        if twice := [link for link in placed if placed.count(link) > 1]:
            raise InputError(f"the link {twice[0]} is listed twice, but is in one room")

    def __repr__(self) -> str:
        """The webhook's URL may be a secret."""
        return f"<Config of {', '.join(link.name for link in self.links)}>"

    def all_rooms(self) -> dict[str, RoomConfig]:
        """A link that no room lists is a room of its own."""
        placed = {link for room in self.rooms.values() for link in room.links}
        lone = {it.name: RoomConfig((it.name,)) for it in self.links if it.name not in placed}
        return {**self.rooms, **lone}

    def adjustable(self) -> dict[str, float]:
        """The settings that may change while it runs: `sensitivity/LINK` and `hold_s/ROOM`."""
        values = {}
        for name, room in self.all_rooms().items():
            links = [self.link(link) for link in room.links]
            holds = [it for it in (room.hold_s, *(k.hold_s for k in links)) if it is not None]
            values[f"hold_s/{name}"] = max(holds, default=self.occupancy_hold_s)
            for link in links:
                values[f"sensitivity/{link.name}"] = link.sensitivity or room.sensitivity or 1.0
        return values

    def taught_as(self, name: str) -> str:
        """A link's name in the site: none if it is only that of a file or of the one source.

        Such a name is another in the next run, where what was learnt must still count.
        """
        source = self.link(name).source
        is_listed = any(name in room.links for room in self.rooms.values())
        is_made_up = name == name_and_source(source, taken=set())[0] and not is_listed
        return "" if is_made_up and (len(self.links) == 1 or Path(source).is_file()) else name

    def link(self, name: str) -> LinkConfig:
        return next(link for link in self.links if link.name == name)


def load_config(sources: Sequence[str] = (), file: Path | None = None, **options: Any) -> Config:
    """The settings in `file`, with `[NAME=]SOURCE` links added and `options` overriding.

    An option that is `None` was not given. A link's option applies to every link.
    """
    settings = _read_toml(Path(file)) if file else {}
    links: list[dict[str, Any]] = settings.pop("links", [])
    for text in sources:
        name, source = name_and_source(text, taken={link["name"] for link in links})
        links.append({"name": name, "source": source})
    given = {key: value for key, value in options.items() if value is not None}
    link_keys = {*LinkConfig.__struct_fields__} - {*Config.__struct_fields__}
    of_links = {key: given.pop(key) for key in link_keys & given.keys()}
    checked = [_checked(link | of_links, LinkConfig, f"link {link['name']}: ") for link in links]
    settings = {"webhook": secret("WEBHOOK_URL")} | settings | given | {"links": checked}
    if isinstance(rooms := settings.get("rooms"), dict):
        settings["rooms"] = {it: _checked(rooms[it], RoomConfig, f"room {it}: ") for it in rooms}
    return _checked(settings, Config, "")


def _check_name(name: str, kind: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a {kind}: use up to 48 of A-Z, a-z, 0-9, _ and -")


def _read_toml(file: Path) -> dict[str, Any]:
    """The file's keys, with its links as a list and its paths made relative to it."""
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
        links = msgspec.convert(settings.get("links", {}), dict[str, dict[str, Any]])
    except msgspec.ValidationError:
        raise InputError(f"{file}: each link needs a table of its own, as [links.hall]") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error
    for key in ("site", "record", "mqtt_ca"):
        if isinstance(settings.get(key), str):
            settings[key] = file.parent / expanded(settings[key])
    for link in links.values():
        if isinstance(source := link.get("source"), str):
            link["source"] = within(file.parent, source)
    return settings | {"links": [link | {"name": name} for name, link in links.items()]}


def _checked(table: dict[str, Any], kind: type[_Settings], where: str) -> _Settings:
    """No message shows a value, since it may be a secret."""
    try:
        return msgspec.convert(table, kind, dec_hook=lambda _, path: Path(path))
    except msgspec.ValidationError as error:
        message = str(error).replace("$.", "")
        if re.search("unknown field .*(password|token)", message):
            message += ": passwords and tokens come from the environment"
        elif "unknown field" in message:
            message += f": the keys are {', '.join(kind.__struct_fields__)}"
        raise InputError(where + message) from None
