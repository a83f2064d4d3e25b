"""The constants of presence. One set serves every radio and rate."""

from typing import NamedTuple

from csiwatch.signal.breathing_rhythm import CLEAR_STRENGTH


class PresenceTuning(NamedTuple):
    """Strength, coverage and noise are those of `signal.breathing_rhythm.Rhythm`."""

    # Breathing
    found_strength: float = 1.8
    """A rhythm this strong is somebody's breathing..."""
    kept_share: float = 0.65
    """...and stays so while it has this share of that."""
    recent_strength: float = 0.8
    """It has a rate, and renews the hold below, only while the last window shows it this well."""

    # Nobody arrives or leaves without moving
    unlikely_strength: float = CLEAR_STRENGTH
    """This strength is needed once the room has been empty..."""
    vacant_s: float = 90.0
    """...for this long, and to find again somebody whose breathing was..."""
    plain_strength: float = 6.0
    """...this strong before they moved."""
    longest_fidget_s: float = 2.0
    """After longer motion, breathing has to be found anew."""
    longest_stir_s: float = 4.5
    """Getting up and walking out takes longer than this, or has a..."""
    walking_fast_ratio: float = 0.5
    """...higher `traces.fast_ratio`. Any other motion leaves somebody who rests where they are."""
    after_motion_s: float = 20.0
    """Somebody who moved is taken to be there for this long..."""
    after_rest_s: float = 28.0
    """...or for this long, if they had been seen breathing."""
    hold_ratio: float = 2.0
    """Breathing that fades without motion is held for this multiple of the time it was seen..."""
    longest_hold_s: float = 3600.0
    """...up to this."""

    # Empty is a claim
    clearing_s: float = 28.0
    """It needs this much stillness without breathing, on a link that would show it."""
    least_coverage: float = 0.3
    most_noise: float = 0.018
    doubt_ratio: float = 2.0
    """When a hold runs out and nobody was seen to leave, doubt lasts this many times as long."""
    quickest_exit_s: float = 3.0
    """Fast motion that is shorter than this ends a hold, but not the doubt."""
    body_shift: float = 0.025
    """Motion in an empty room that leaves the amplitudes changed by this share..."""
    body_shift_in_wanders: float = 4.0
    """...and by this many times their own wander, has left a body there or moved a door..."""
    arriving_s: float = 120.0
    """...if it ended this soon after the room was last empty..."""
    arrival_doubt_s: float = 600.0
    """...and that is doubt for this long."""
    longest_bridged_gap_s: float = 4.0
    """During a longer gap anybody may have come or gone."""


DEFAULT = PresenceTuning()
