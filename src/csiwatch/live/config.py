"""The monitor's settings, from options or a TOML file, and its secrets."""

from __future__ import annotations

import math
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, get_args, get_type_hints
from urllib.parse import urlsplit

from csiwatch.errors import InputError
from csiwatch.recording import GAP_S

MAX_LINKS = 64

# Names go into MQTT topics and file names. Home Assistant takes no other characters.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,47}")


@dataclass(frozen=True)
class LinkConfig:
    """One radio link: where its data comes from, and how to judge it."""

    name: str
    source: str
    baud: int | None = None
    rate: float | None = None
    sender: str | None = None
    variable: str | None = None
    axes: str | None = None
    sensitivity: float = 1.0
    silence_s: float = 3.0
    speed: float | None = None
    verdicts: bool = True
    """Off for a link in another room than the one that the site knows."""

    def __post_init__(self) -> None:
        _require_positive(self)
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f"{self.name!r} cannot name a link: use up to 48 of A-Z, a-z, 0-9, _ and -"
            )
        if self.silence_s < GAP_S:
            raise InputError(f"silence_s must be at least {GAP_S}, not {self.silence_s}")

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `csiwatch.read`."""
        return {key: getattr(self, key) for key in ("rate", "sender", "variable", "axes")}


@dataclass(frozen=True)
class Config:
    """Everything that `csiwatch live` can be told, except passwords and tokens."""

    links: Sequence[LinkConfig]
    site: Path | None = None
    keep_days: float | None = None
    """The site remembers it, so that a run without it does not shorten the history."""
    record: Path | None = None
    record_limit_mb: float | None = None
    dashboard: str | None = None
    """`[HOST:]PORT` or `off`. By default there is one on loopback unless all sources end."""
    mqtt: str | None = None
    mqtt_ca: Path | None = None
    discovery_prefix: str = "homeassistant"
    birth_topic: str = "homeassistant/status"
    occupancy_hold_s: float = 300.0
    webhook: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        _require_positive(self)
        if not self.links:
            raise InputError("name a source, such as /dev/ttyUSB0, or give a --config with links")
        if len(self.links) > MAX_LINKS:
            raise InputError(f"one monitor watches at most {MAX_LINKS} links")
        names = [link.name for link in self.links]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two links are called {twice[0]}")
        if sum(link.source == "-" for link in self.links) > 1:
            raise InputError("only one link can read standard input")


def load_config(sources: Sequence[str] = (), file: Path | None = None, **options: Any) -> Config:
    """The settings in `file`, with `[NAME=]SOURCE` links added and `options` overriding.

    An option that is `None` was not given. A link's option applies to every link.
    """
    settings = _read_toml(file) if file else {}
    links: list[LinkConfig] = settings.pop("links", [])
    for text in sources:
        links.append(_link_from(text, taken={link.name for link in links}))
    given = {key: value for key, value in options.items() if value is not None}
    of_links = {f.name: given.pop(f.name) for f in fields(LinkConfig) if f.name in given}
    settings = {"webhook": secret("WEBHOOK_URL")} | settings | given
    return Config([replace(link, **of_links) for link in links], **settings)


def secret(name: str) -> str | None:
    """The environment variable `CSIWATCH_<name>`, or the file that `CSIWATCH_<name>_FILE` names."""
    if path := os.environ.get(f"CSIWATCH_{name}_FILE"):
        return Path(path).read_text("utf-8-sig", errors="replace").strip() or None
    return os.environ.get(f"CSIWATCH_{name}") or None


def host_and_port(address: str, *, example: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port is not None and not parts.path and not parts.username:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"{address!r} must be an address and a port, as in {example}")


def expanded(path: str) -> Path:
    """Unlike `Path.expanduser`, this leaves a `~` alone where no home is known."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _link_from(text: str, *, taken: set[str]) -> LinkConfig:
    name, equals, source = text.partition("=")
    if equals and "/" not in name and not Path(text).exists():
        return LinkConfig(name, source)
    words = re.findall("[A-Za-z0-9]+", text if "://" in text else Path(text).stem)
    stem = "stdin" if text == "-" else "-".join(words)[:44] or "link"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return LinkConfig(next(name for name in names if name not in taken), text)


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
        links = table.pop("links", {})
        if not isinstance(links, dict) or not all(isinstance(v, dict) for v in links.values()):
            raise InputError("each link needs a table of its own, such as [links.hall]")
        return {
            **_checked(table, Config, file.parent, "the top of the file"),
            "links": [_link_in(name, link, file.parent) for name, link in links.items()],
        }
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error


def _link_in(name: str, table: Mapping[str, Any], folder: Path) -> LinkConfig:
    settings = _checked(table, LinkConfig, folder, f"[links.{name}]")
    if not (source := settings.pop("source", None)):
        raise InputError(f"[links.{name}] needs a source")
    if not re.fullmatch(r"-|COM\d+|\w+://.*", source):
        prefix = "follow:" if source.startswith("follow:") else ""
        source = prefix + str(folder / expanded(source.removeprefix(prefix)))
    return LinkConfig(name, source, **settings)


def _checked(table: Mapping[str, Any], kind: type, folder: Path, where: str) -> dict[str, Any]:
    """`table` as keywords for the dataclass `kind`. No message shows a value: it may be secret."""
    types = {
        key: (get_args(hint) or (hint,))[0]
        for key, hint in get_type_hints(kind).items()
        if key not in ("name", "links")
    }
    settings = {}
    for key, value in table.items():
        if key not in types:
            hint = f"the keys there are {', '.join(types)}"
            if "password" in key or "token" in key:
                hint = "passwords and tokens come from the environment"
            raise InputError(f"unknown key {key!r} at {where}: {hint}")
        accepted, wanted = {
            bool: ((bool,), "true or false"),
            int: ((int,), "a whole number"),
            float: ((int, float), "a number"),
        }.get(types[key], ((str,), "text in quotes"))
        if type(value) not in accepted:
            raise InputError(f"{key} at {where} must be {wanted}")
        settings[key] = folder / expanded(value) if types[key] is Path else value
    return settings


def _require_positive(settings: LinkConfig | Config) -> None:
    for key, value in vars(settings).items():
        if (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and not 0 < value < math.inf
        ):
            raise InputError(f"{key} must be a positive number, not {value}")
