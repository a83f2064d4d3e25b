"""Reading captures, arrays and tables, and writing recordings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csiwatch.formats.archive import write
    from csiwatch.formats.decoder import Decoder
    from csiwatch.formats.files import follow, read, stream

__all__ = ["Decoder", "follow", "read", "stream", "write"]

# Imported on first use, so that reading labels does not load Numba.
_HOMES = {"Decoder": "decoder", "write": "archive"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'files')}"), name)
