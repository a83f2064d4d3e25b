"""The constants of presence. One set serves every radio and rate."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """A strength is that of `signal.breathing.Rhythm`."""

    # Breathing
    found_strength: float = 2.0
    """A rhythm this strong is somebody's breathing..."""
    kept_strength: float = 1.3
    """...and stays so while it is above this."""
    arrival_strength: float = 3.0
    """Nobody arrives without moving: a room needs this strength once it has been empty..."""
    vacant_s: float = 90.0
    """...for this long."""
    moving_strength: float = 3.0
    """A rhythm during motion must be this strong to be given as a rate."""
    recent_strength: float = 0.5
    """A rate is given only while the last window shows it this well."""

    # Nobody leaves without moving
    leaving_s: float = 2.0
    """Shorter motion is a fidget. After longer motion, breathing has to be found anew."""
    after_motion_s: float = 20.0
    """Somebody who moved is taken to be there for this long..."""
    after_rest_s: float = 32.0
    """...or for this long, if they had been seen breathing."""
    hold_ratio: float = 2.0
    """Breathing that fades without motion is held for this multiple of the time it was seen..."""
    longest_hold_s: float = 300.0
    """...up to this."""

    # Empty is a claim
    clearing_s: float = 28.0
    """It needs this much stillness without breathing."""
    least_coverage: float = 0.3
    """The share of frames that must have a packet."""
    most_noise: float = 0.03
    longest_bridged_gap_s: float = 4.0
    """After a longer gap anybody may have come or gone."""


DEFAULT = Tuning()
