"""When did somebody move?"""

from csiwatch.motion.explanation import Explanation, explain
from csiwatch.motion.segmenter import Segmenter

__all__ = ["Explanation", "Segmenter", "explain"]
