"""ESP32 logs that have been through a spreadsheet or pandas, and were rearranged there."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.captures import esp32
from csiwatch.formats.framing import Framer
from csiwatch.formats.records import CLOCK

_BLOCK_BYTES = 1 << 20
_HEADER = re.compile(rb'(?<![a-z_])mac"? *[,;\t|][^\r\n]*')
_BETWEEN_NAMES = re.compile(rb'[ "]*[,;\t|][ "]*')
# How many columns after the address the reader of logs takes these from.
_USUAL_PLACES = {b"rssi": (1,), b"local_timestamp": (7, 16), b"secondary_channel": (15,)}


def clocks_in(head: bytes) -> NDArray[np.float64]:
    """Those of the lines that fit. There are none if columns were added, removed or moved."""
    above = head.partition(b"CSI_DATA")[0].lower()
    names = _BETWEEN_NAMES.split(header[0]) if (header := _HEADER.search(above)) else []
    for name, places in _USUAL_PLACES.items() if names else ():
        is_named = re.search(rb'[,;\t|] *"?%b"? *[,;\t|]' % name, above)
        if is_named and not any(names[place : place + 1] == [name] for place in places):
            return np.empty(0)
    return Framer(esp32.FORMAT, head).push(head, final=True).rows[:, CLOCK].astype(float)


def lines_reversed(file: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    for end in range(file.seek(0, 2), 0, -_BLOCK_BYTES):
        start = file.seek(max(end - _BLOCK_BYTES, 0))
        lines = (file.read(end - start) + rest[:_BLOCK_BYTES]).splitlines()
        rest = lines.pop(0) + b"\n" if start else b""
        yield b"\n".join(lines[::-1]) + b"\n"
