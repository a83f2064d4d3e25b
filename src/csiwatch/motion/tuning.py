"""The constants of the default method. One set serves every radio and rate."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Distances are mean squared differences between amplitudes whose own mean is 1."""

    frame_s: float = 0.045
    """Packets within this time are averaged into one frame."""
    same_state_spread: float = 3.0
    """A packet joins its frame if it is within this multiple of the closest pair's distance..."""
    same_state_smoothness: float = 4.0
    """...and that distance is within this multiple of its own noise."""

    frames_back: int = 32
    frames_ahead: int = 8
    exclusion_s: float = 0.18
    """Frames closer in time than this are no neighbours: a slow body has not moved yet."""
    neighbour_share: float = 0.07
    """Which neighbour counts: K as a share of the candidates."""
    packet_noise_margin: float = 2.0

    least_change: float = 3e-4
    """The threshold on a radio without noise."""
    noise_share: float = 0.35
    """How much of the noise is added to the threshold."""

    evidence_limit: float = 1.0
    """No frame counts for more than this natural logarithm of its score, either way."""
    longest_frame_s: float = 0.12
    """No frame counts for more time than this, so slow links need several frames."""
    start_evidence: float = 0.4
    hold_score: float = 0.5
    """Motion that has started goes on while the score stays above this."""
    end_evidence: float = 1.2
    edge_share: float = 0.1
    longest_doubt_s: float = 4.0
    """A start or an end that is not settled after this long is decided."""


DEFAULT = Tuning()
