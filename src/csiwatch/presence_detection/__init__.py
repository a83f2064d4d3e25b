"""Is somebody there, even while they keep still?"""

from csiwatch.presence_detection.detector import PresenceDetector, PresenceReading, PresenceState
from csiwatch.presence_detection.spans import PresenceSpan

__all__ = ["PresenceDetector", "PresenceReading", "PresenceSpan", "PresenceState"]
