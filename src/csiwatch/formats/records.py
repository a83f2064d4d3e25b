"""What the reader of a capture format provides.

A reader works in two compiled steps. `scan` follows a chain of records and writes one row of
integers for each, without touching the CSI. Once the rows have shown which sender and subcarriers
to use, `unpack` writes just those values straight into the result.
"""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import helper

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]
Parts = NDArray[np.float32]
"""CSI as `[packet, subcarrier, rx, 2 * tx]`: real and imaginary parts in turn."""

# The columns of a row. The first four are its kind.
SENDER = 0  # an address and a node, as below; 0 if the format has neither
LAYOUT = 1  # a code for `Format.layout`
RX = 2  # how many antenna slots and streams the record needs
TX = 3
START = 4  # offsets of the record, of its CSI, and of its end
VALUES = 5
END = 6
CLOCK = 7  # microseconds, as recorded
RSSI = 8  # hundredths of a dBm; 0 if unknown
DETAIL = 9  # whatever else `unpack` needs
JOINS = 10  # 1 if the record is a further antenna or stream of the packet before it
TIME = 11  # microseconds since the first packet; set after the scan
PACKET = 12  # where in the result it belongs; set before unpacking
SEQUENCE = 13  # the board's count of its packets, in `bursty` formats; -1 if it has a clock
COLUMNS = 14

# A `SENDER` is an address, plus `NODE` times one more than the number of the board that heard it.
ADDRESS_BITS = (1 << 48) - 1
NODE = 1 << 48
HOST = 1 << 62  # the address is the board's own, in IPv4
MOST_NODES = HOST // NODE - 1

# A scan's state: three counts of what it passed over, two settings from the file's header, the
# Unix microseconds at which the bytes arrived (0 in a file), and what puts boards on one clock.
DAMAGED, WITHOUT_CSI, UNREADABLE, TICKS, BLOCKS, ARRIVAL, LATEST, DEVICES = range(8)
STATE_SIZE = DEVICES + 2 * 32

# The causes in `Source.skipped` that count whole packets.
REPEATS = "repeated packets"
OTHER_SUBCARRIERS = "packets on other subcarriers"
MISSING_VALUES = "packets with missing values"

SMALLEST_RECORD = 64
LONGEST_HEADER = 128
"""This many bytes are enough for `Format.find` to tell that a record starts."""

Unpack = Callable[[Bytes, Integers, Integers, Parts], None]
"""`unpack(data, rows, positions, parts)` copies the values at `positions` of each record."""


@dataclass(frozen=True)
class Layout:
    """Which values of a record carry signal.

    Attributes:
        subcarriers: Their numbers, ascending; `None` if those are not known.
        positions: Where each of them is in the record.
        grid: Equal for layouts in which the same number means the same frequency.
    """

    unpack: Unpack
    subcarriers: Integers | None
    positions: Integers
    grid: Hashable = None


@dataclass(frozen=True)
class Format:
    """The functions that read one capture format.

    Attributes:
        find: `find(data, start)` is the offset of the next record's header, or -1.
        scan: `scan(data, at, rows, count, state)` adds rows from `count` on. It returns the new
            `at` and `count`, and whether it lost the chain rather than ran out of bytes.
        wraps: Its clock has 32 bits.
        text: A record ends with its line. Otherwise only the next record shows that it was whole.
        one_shape: All layouts are read as one, because they have the same size.
        fills: `unpack` writes the whole of each packet, and so needs no zeros.
        bursty: Its times are those of arrival over Wi-Fi, and its rows have a `SEQUENCE`.
        proof: What must occur in the bytes, where one header could be chance.
        preamble: The file's header, given its first bytes. It may fill the settings of a state.
        wall_clock: The Unix time of a row, if the record has it.
        megahertz: The channel's frequency, from the first record's header or the chosen layout.
        unreadable: What the records counted as `UNREADABLE` are.
    """

    name: str
    find: Callable[[bytes, int], int]
    scan: Callable[[Bytes, int, Integers, int, Integers], tuple[int, int, bool]]
    layout: Callable[[int], Layout]
    wraps: bool = True
    text: bool = False
    one_shape: bool = False
    fills: bool = False
    bursty: bool = False
    proof: re.Pattern[bytes] | None = None
    preamble: Callable[[bytes, Integers], bytes] = lambda head, state: b""
    wall_clock: Callable[[bytes, Integers], float | None] = lambda data, row: None
    megahertz: Callable[[bytes, int], int] = lambda header, layout: 0
    unreadable: str = "records of an unknown layout"


def find_pattern(header: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = header.search(data, start)
    return match.start() if match else -1


def unix_clock(data: bytes, row: Integers) -> float:
    return int(row[CLOCK]) / 1e6


@helper
def next_arrival(state: Integers) -> int:
    """The `CLOCK` of a record that has none. Those that arrive together are a microsecond apart."""
    state[ARRIVAL] += state[ARRIVAL] > 0
    return int(state[ARRIVAL])


@helper
def make_room(parts: Parts, packet: int, pairs: int) -> int:
    """Where a packet begins in `parts.flat`. It is cleared unless `pairs` fill a subcarrier."""
    width: int = parts.shape[2] * parts.shape[3]
    size: int = parts.shape[1] * width
    if 2 * pairs < width:
        for at in range(packet * size, (packet + 1) * size):
            parts.flat[np.uint64(at)] = 0
    return packet * size


@helper
def u8(data: Bytes, at: int) -> int:
    # An unsigned index needs no test for its sign. `int()` would be one more thing to compile.
    return np.int64(data[np.uint64(at)])  # type: ignore[return-value]


@helper
def i8(data: Bytes, at: int) -> int:
    return (u8(data, at) ^ 0x80) - 0x80


@helper
def u16(data: Bytes, at: int) -> int:
    return u8(data, at) | u8(data, at + 1) << 8


@helper
def i16(data: Bytes, at: int) -> int:
    return int(np.int64(np.int16(u16(data, at))))


@helper
def u32(data: Bytes, at: int) -> int:
    return u16(data, at) | u16(data, at + 2) << 16


@helper
def u64(data: Bytes, at: int) -> int:
    return u32(data, at) | u32(data, at + 4) << 32


@helper
def big16(data: Bytes, at: int) -> int:
    return u8(data, at) << 8 | u8(data, at + 1)


@helper
def big32(data: Bytes, at: int) -> int:
    return big16(data, at) << 16 | big16(data, at + 2)


@helper
def address(data: Bytes, at: int) -> int:
    return big16(data, at) << 32 | big32(data, at + 2)
