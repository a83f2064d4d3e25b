"""Motion and intruder sensing from Wi-Fi Channel State Information."""

from importlib import import_module
from typing import TYPE_CHECKING

from csiwatch.errors import CsiwatchError, InputError

if TYPE_CHECKING:
    from csiwatch.collection.clip_set import dataset
    from csiwatch.formats import read, stream
    from csiwatch.formats.labels import read_labels
    from csiwatch.identity.verdict import Verdict
    from csiwatch.intervals import Interval
    from csiwatch.motion import Segmenter
    from csiwatch.offline import presence, segment
    from csiwatch.pipeline import Pipeline
    from csiwatch.recording import Recording
    from csiwatch.site.site import Site

__version__ = "0.2.0"
__all__ = [
    "CsiwatchError",
    "InputError",
    "Interval",
    "Pipeline",
    "Recording",
    "Segmenter",
    "Site",
    "Verdict",
    "dataset",
    "presence",
    "read",
    "read_labels",
    "segment",
    "stream",
]

# Imported on first use, so that `csiwatch --help` loads neither NumPy nor Numba.
_HOMES = {
    "Interval": "intervals",
    "Pipeline": "pipeline",
    "Recording": "recording",
    "Segmenter": "motion",
    "Site": "site.site",
    "Verdict": "identity.verdict",
    "dataset": "collection.clip_set",
    "presence": "offline",
    "read": "formats",
    "read_labels": "formats.labels",
    "segment": "offline",
    "stream": "formats",
}
_PACKAGES = ("batch", "evaluation", "formats", "motion", "plots", "signal", "simulation")


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return import_module(f"csiwatch.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'csiwatch' has no attribute {name!r}")
    return getattr(import_module(f"csiwatch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
