"""The constants of the default method. One set serves every radio and rate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Tuning(NamedTuple):
    """A distance is a mean squared difference between bands whose own mean is 1.

    A level is the natural logarithm of a score.
    """

    # Frames
    bands_per_root: float = 1.1
    """N subcarriers are pooled into this many bands times the square root of N."""
    frame_s: float = 0.045
    """Packets within this time are averaged into one frame..."""
    same_state: float = 16.0
    """...if they are within this multiple of the jitter, the least distance of recent packets."""
    jitter_rise: float = 1.3
    """The jitter falls at once, and rises by at most this factor a frame."""

    # Novelty
    frames_back: int = 56
    frames_ahead: int = 6
    exclusion_s: float = 0.11
    """Frames closer in time than this are no neighbours: a slow body has not moved yet."""
    state_leap: float = 22.0
    """A neighbour this many times farther than the nearest is in another channel state."""
    neighbour_share: float = 0.1
    """K as a share of the neighbours in a frame's own state."""
    drift_limit: float = 2.5
    """Change is at most this multiple of the distance from a straight line through time."""

    # Score
    twin_limit: float = 10.0
    """Beyond this multiple of the least recent change, a frame has no state of its own."""
    erratic_gain: float = 25.0
    """Where packets show no order in time, noise is this multiple of their jitter."""
    noise_discount: float = 0.87
    """The multiple of the noise that is taken off the change."""
    least_change: float = 4e-6
    """The threshold on a perfect link. The rest add to it."""
    noise_share: float = 0.09
    lone_packet_noise: float = 1.4
    """A lone packet, which nothing vouches for, adds this multiple of its noise..."""
    lone_packet_change: float = 3e-4
    """...up to this. Both fall with more packets in a frame."""
    spread_share: float = 0.004
    """Of the mean distance to all neighbours, which is large where a link hops. Likewise."""
    background_gain: float = 17.0
    """A multiple of the least change of one to two times `background_frames`..."""
    most_raised: float = 9.6e-5
    """...up to this, so that a long walk is no background..."""
    jitter_share: float = 0.7
    """...plus this share of the least jitter, which a fan raises."""
    background_frames: int = 220

    # CUSUM
    strongest_level: float = 2.3
    """No frame counts for more than this level, so that a few bad ones start nothing."""
    start_frames: float = 7.5
    """A start needs the evidence of this many frames at the strongest level..."""
    end_frames: float = 32.0
    """...and an end that of this many still ones."""
    hold_score: float = 0.9
    """Motion that has started goes on while the score stays above this."""
    hold_power: float = 0.3
    """Its end moves on only above `hold_score` times the interval's score to this power."""
    edge_depth: float = 0.39
    """Where an edge lies, as a share of the way from the moving level down to the still one."""
    trim_s: float = 0.55
    """The most that is cut from an end, where a body settles after its movement."""
    border_s: float = 0.44
    """An edge this close to where the data start or stop moves there."""

    # Blindness
    walk_change: float = 2e-3
    """The change that a distant walker makes. A link with more noise cannot see one."""
    walk_s: float = 3.6
    """The time to cross a room. A link must bring `start_frames` within it."""


DEFAULT = Tuning()


@lru_cache(8)
def as_record(tuning: Tuning) -> NDArray[np.void]:
    """For kernels, which take an array of one record much faster than so long a tuple."""
    return np.array([tuning], [*Tuning.__annotations__.items()])
