"""When did somebody move?"""

from csiwatch.motion.methods import Explanation, explain, segment
from csiwatch.motion.segmenter import Segmenter

__all__ = ["Explanation", "Segmenter", "explain", "segment"]
