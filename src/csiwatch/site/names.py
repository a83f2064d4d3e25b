"""Residents' names: which are allowed, and which spellings are one name."""

import unicodedata

from csiwatch.errors import InputError

_LONGEST_NAME = 64
_RESERVED = ("stranger", "undecided", "none", "unknown", "unavailable")  # also in Home Assistant
_APOSTROPHES = dict.fromkeys(map(ord, "\u2018\u2019\u201b\u02bc\u2032\u00b4\uff07`"), "'")


def check_name(name: str) -> str:
    """The name as it is stored. Any text on one line will do."""
    name = unicodedata.normalize("NFC", name).strip()
    if len(name) > _LONGEST_NAME or all(unicodedata.category(c)[0] in "CZ" for c in name):
        raise InputError(f"a name has 1 to {_LONGEST_NAME} visible characters")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise InputError(f"a name is one line of text without control characters, unlike {name!a}")
    if name_key(name) in _RESERVED:
        raise InputError(f"{name!r} is a verdict or means no data, so it cannot be a name")
    return name


def name_key(name: str) -> str:
    """The same for spellings that differ only in case, apostrophes or spacing."""
    folded = unicodedata.normalize("NFD", name).translate(_APOSTROPHES).casefold()
    return " ".join(folded.split())
