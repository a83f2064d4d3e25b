"""Reading captures, arrays and tables, and writing recordings."""

from csiwatch.formats.archive import write
from csiwatch.formats.decoder import Decoder
from csiwatch.formats.files import read, stream

__all__ = ["Decoder", "read", "stream", "write"]
