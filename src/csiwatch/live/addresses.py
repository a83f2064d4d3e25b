"""How sources, addresses and paths are written in a monitor's settings."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from csiwatch.errors import InputError


def split_source(source: str) -> tuple[str, str]:
    """Its kind, which is `-`, `follow:`, `SCHEME://` or nothing for a path, and the rest."""
    kind = re.match(r"-\Z|follow:|[^/]*://", source)
    return (kind[0], source[kind.end() :]) if kind else ("", source)


def within(folder: Path, source: str) -> str:
    """The source, with any relative path in it taken from `folder`."""
    kind, path = split_source(source)
    is_path = kind in ("", "follow:") and not re.fullmatch(r"|COM\d+", source)
    return kind + str(folder / expanded(path)) if is_path else source


def name_and_source(text: str, *, taken: set[str]) -> tuple[str, str]:
    """Of `[NAME=]SOURCE`. A missing name is made from the source."""
    name, equals, source = text.partition("=")
    if equals and "/" not in name and not Path(text).exists():
        return name, source
    words = re.findall("[A-Za-z0-9]+", text if "://" in text else Path(text).stem)
    stem = "stdin" if text == "-" else "-".join(words)[:44] or "link"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken), text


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
