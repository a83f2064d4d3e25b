"""Is somebody there, even while they keep still?"""

from csiwatch.presence_detection.detector import PresenceDetector, PresenceState, Reading
from csiwatch.presence_detection.spans import PresenceSpan

__all__ = ["PresenceDetector", "PresenceSpan", "PresenceState", "Reading"]
