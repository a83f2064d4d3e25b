"""When did somebody move?"""

from csiwatch.motion.methods import segment
from csiwatch.motion.segmenter import Segmenter

__all__ = ["Segmenter", "segment"]
