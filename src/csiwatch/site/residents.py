"""Residents as a user sees them: names, what is enrolled, and advice."""

import unicodedata
from dataclasses import dataclass

from csiwatch.errors import InputError
from csiwatch.identity.prospects import prospects
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import FEWEST_WALKS

ENOUGH_WALKS = 10
_ENOUGH_S = 60.0
_LONGEST_NAME = 64
_RESERVED = ("stranger", "undecided", "none", "unknown", "unavailable")  # also in Home Assistant


@dataclass(frozen=True)
class Resident:
    name: str
    walks: int
    seconds: float
    visits: int

    @property
    def enough(self) -> bool:
        """Whether there are ten walks, or a minute of walking."""
        return self.walks >= ENOUGH_WALKS or self.seconds >= _ENOUGH_S


def check_name(name: str) -> str:
    """The name as it is stored. Any text on one line will do."""
    name = unicodedata.normalize("NFC", name).strip()
    if len(name) > _LONGEST_NAME or all(unicodedata.category(c)[0] in "CZ" for c in name):
        raise InputError(f"a name has 1 to {_LONGEST_NAME} visible characters")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise InputError(f"a name is one line of text without control characters, unlike {name!a}")
    if name.casefold() in _RESERVED:
        raise InputError(f"{name!r} is a verdict or means no data, so it cannot be a name")
    return name


def advice(person: Resident, recogniser: Recogniser | None) -> list[str]:
    """What to do next about somebody who was just enrolled."""
    notes = []
    if not person.enough:
        notes.append(f"{person.name} needs more: {ENOUGH_WALKS} walks, or a minute of walking")
    if not recogniser:
        return [*notes, f"walks are undecided until somebody has {FEWEST_WALKS} enrolled"]
    if person.visits == 1:
        notes.append(
            f"enroll {person.name} on other days too: one visit teaches the state of the room "
            "along with the person"
        )
    return [*notes, *prospects(recogniser)]
