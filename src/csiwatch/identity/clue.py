"""What one link measured of one walk, before any limit is applied."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from csiwatch.arrays import Floats
from csiwatch.identity.gait_model import GaitModel
from csiwatch.identity.signature import Excess


@dataclass(frozen=True)
class Match:
    """A walk against one resident's signature."""

    excess: Excess
    walks: int
    """How many the signature was learnt from."""
    stand_in: float
    """The excess of the likest other resident's walks; infinite if there is no other."""
    has_company: bool
    """Another resident was learnt in the very same room, so that the gap is not the room's."""
    same_room: bool
    """As when the signature was learnt."""


@dataclass(frozen=True)
class Clue:
    seconds: float
    matches: Mapping[str, Match]
    """For the residents who were learnt in a state of the room like this one."""
    unfit: Mapping[str, str]
    """Why the motion is no walk by the standard of a resident, for those by whose it is none."""
    gait: GaitModel | None
    traits: Floats
    incomplete: str | None
    """Why a resident may be behind it, however unlike them it is."""
    short: bool
    """It could be a part of a resident's walk."""
    unfamiliar: str | None
    """Why signatures cannot accuse in this state of the room."""
    corrected: bool = False
    """It is most like a walk that was corrected to a stranger's."""
    network: str | None = None
    """Whom TFF-IID names, or "" for nobody; None if it is in doubt or was not asked."""
