"""Reading captures, arrays and tables, and writing recordings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csiwatch.formats.archive import write
    from csiwatch.formats.decoder import Decoder
    from csiwatch.formats.files import read, stream

__all__ = ["Decoder", "read", "stream", "write"]

# Imported on first use, so that reading labels does not load Numba.
_HOMES = {"Decoder": "decoder", "read": "files", "stream": "files", "write": "archive"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
