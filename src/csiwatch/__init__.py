"""Motion and intruder sensing from Wi-Fi Channel State Information."""

from importlib import import_module
from typing import TYPE_CHECKING

from csiwatch.errors import CsiwatchError

if TYPE_CHECKING:
    from csiwatch.formats import read, stream
    from csiwatch.identity.recogniser import Verdict
    from csiwatch.identity.site import Site
    from csiwatch.intervals import Interval
    from csiwatch.motion import Segmenter, segment
    from csiwatch.recording import Recording

__version__ = "0.1.0"
__all__ = [
    "CsiwatchError",
    "Interval",
    "Recording",
    "Segmenter",
    "Site",
    "Verdict",
    "read",
    "segment",
    "stream",
]

# Imported on first use, so that `csiwatch --help` loads neither NumPy nor Numba.
_HOMES = {
    "Interval": "intervals",
    "Recording": "recording",
    "Segmenter": "motion",
    "Site": "identity.site",
    "Verdict": "identity.recogniser",
    "read": "formats",
    "segment": "motion",
    "stream": "formats",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'csiwatch' has no attribute {name!r}")
    return getattr(import_module(f"csiwatch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
