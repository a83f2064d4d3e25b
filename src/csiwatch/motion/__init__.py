"""When did somebody move?"""

from importlib import import_module

from csiwatch.motion.explanation import Explanation, explain
from csiwatch.motion.segmenter import Segmenter

__all__ = ["Explanation", "Segmenter", "explain"]


def __getattr__(name: str) -> object:
    # Imported on first use, since the default method needs none of it.
    if name != "paper":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
