"""The constants of the default method. One set serves every radio and rate."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """A distance is a mean squared difference between amplitudes whose own mean is 1.

    A level is the natural logarithm of a score, and evidence is level times seconds.
    """

    # Frames
    frame_s: float = 0.045
    """Packets within this time are averaged into one frame."""
    same_state_spread: float = 3.0
    """A packet joins its frame if it is within this multiple of the closest pair's distance..."""
    same_state_smoothness: float = 4.0
    """...and of this multiple of the noise in that distance."""

    # Novelty
    bands_per_root: float = 1.1
    """N subcarriers are pooled into this many bands times the square root of N."""
    frames_back: int = 24
    frames_ahead: int = 7
    exclusion_s: float = 0.13
    """Frames closer in time than this are no neighbours: a slow body has not moved yet."""
    neighbour_share: float = 0.15
    """K as a share of the candidates."""
    state_leap: float = 20.0
    """A neighbour this many times farther than the one before is in another channel state."""
    packet_noise_margin: float = 2.0
    """Noise is at most this multiple of the distance between consecutive packets."""
    nearest_noise: float = 0.65
    """Noise alone puts the K-th nearest frame at about this share of the mean distance."""

    # Score
    least_change: float = 1e-5
    """The threshold on a fast link without noise or background."""
    lone_packet_change: float = 5e-4
    """Added for a frame of one packet, which nothing vouches for; less with more packets."""
    noise_share: float = 0.18
    background_gain: float = 12.0
    """The threshold grows by this multiple of the quietest recent change..."""
    most_raised: float = 2.4e-4
    """...up to this, where it starts. The limit keeps long motion from becoming background."""
    background_smoothing: int = 7
    """In frames, as is the next."""
    background_block: int = 220

    # Decision
    longest_frame_s: float = 0.06
    """No frame counts for more time than this, so that slow links need several frames."""
    strongest_level: float = 2.5
    """No frame counts for more than this level, so that a few bad ones start nothing."""
    start_evidence: float = 0.95
    hold_score: float = 0.8
    """Motion that has started goes on while the score stays above this."""
    hold_power: float = 0.3
    """Its end moves on only above `hold_score` times the interval's score to this power."""
    stillest_level: float = 1.2
    end_evidence: float = 1.5

    # Edges
    lowest_score: float = 0.004
    plateau_s: float = 3.0
    """The level on each side of an edge is a mean over at most this long."""
    start_depth: float = 0.42
    """Where a start lies, as a share of the way from the moving level down to the still one."""
    end_depth: float = 0.19
    trim_s: float = 0.7
    """The most that is cut from an end, where a body settles after its movement."""
    margin_s: float = 0.015
    """Added to each edge: a body has moved a little before it shows."""
    border_s: float = 0.4
    """An edge this close to where the data start or stop moves there."""


DEFAULT = Tuning()
