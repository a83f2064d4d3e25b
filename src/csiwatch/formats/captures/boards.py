"""The datagrams of ESP32 boards that send over Wi-Fi: RuView and ESPectre.

Each is a header and an ESP32 buffer of signed bytes. They come joined end to end, or in a pcap.
"""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from csiwatch.compiled import kernel
from csiwatch.formats import records as r
from csiwatch.formats.captures import esp32_buffer, pcap
from csiwatch.formats.captures.esp32_buffer import EDGES, FIRST_WORD, FLAGS_END
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, i8, u8, u16, u32, u64

RUVIEW = re.compile(rb"\x01\x00\x11\xc5(.)[\x01-\x04].[\x00-\x02]..\0\0", re.DOTALL)
"""Its group is the node."""
ESPECTRE = re.compile(
    rb"SC[\0-\x06]..?\x40\0|(?:ESPR..\x3c\0.{52})?SC[\x07\x08]\x40.{7}[\0\x01].[\0-\x02](.{6})",
    re.DOTALL,
)
"""Its group is the device, in the later records."""

RUVIEW_HEADER = 20
_RUVIEW_FAMILY, _RUVIEW_ZEROED_FIRST_WORD = 0xC511, 1 << 5
_ESPECTRE_MAGIC, _ESPECTRE_PAIRS, _LAST_CHIP = 0x4353, 64, 6
_PREFIX_MAGIC, _PREFIX, _RECORD_HEADER = int.from_bytes(b"ESPR", "little"), 60, 64
_PAIRS = (24, 612)
_LONGEST_DATAGRAM = 1500


@kernel()
def _scan_joined(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    while True:
        row = rows[count]
        row[r.CLOCK] = -1
        end = _read(data, at, len(data), row)
        if end == pcap.LOST and u16(data, at + 2) == _RUVIEW_FAMILY and u16(data, at) != 1:
            end = _next_ruview_magic(data, at)
            state[r.WITHOUT_CSI] += end >= 0
        elif end >= 0:
            row[r.START], row[r.END] = at, end
            if row[r.CLOCK] < 0:
                row[r.CLOCK] = r.next_arrival(state)
            else:
                row[r.CLOCK], row[r.SEQUENCE] = _shared_clock(row, state), -1
            count += 1
        if end < 0:
            return at, count, end == pcap.LOST
        at = end


@kernel()
def _scan_pcap(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    while True:
        end, clock, payload, size = pcap.next_datagram(data, at, state)
        if end < 0:
            return at, count, end == pcap.LOST
        before, after = count, _read(data, payload, payload + size, rows[count])
        while after >= 0:  # ESPectre may put several records in a datagram
            row = rows[count]
            row[r.START], row[r.END], row[r.CLOCK] = at, end, clock
            host = pcap.source_host(data, payload)
            if host and not row[r.SENDER] & r.ADDRESS_BITS:  # boards may lack a node, or share one
                row[r.SENDER] = (row[r.SENDER] or r.NODE * (1 + (host & 0xFF))) | r.HOST | host
            count += 1
            after = _read(data, after, payload + size, rows[count])
        state[r.WITHOUT_CSI] += count == before and size >= 0
        at = end


@kernel()
def _read(data: Bytes, at: int, end: int, row: Integers) -> int:
    """Fill a row from the datagram at `at`. Returns its end, or `NEED_MORE` or `LOST`."""
    if at + RUVIEW_HEADER > end:
        return pcap.NEED_MORE
    row[r.SENDER], row[r.LAYOUT], row[r.RSSI], row[r.JOINS], row[r.DETAIL] = 0, 0, 0, 0, 0
    row[r.RX] = row[r.TX] = 1
    is_ruview = u32(data, at) == _RUVIEW_FAMILY << 16 | 1
    if is_ruview:
        _read_ruview(data, at, row)
    elif u16(data, at) == _ESPECTRE_MAGIC and u8(data, at + 2) <= _LAST_CHIP:
        _read_espectre_datagram(data, at, row)
    elif u16(data, at) == _ESPECTRE_MAGIC or u32(data, at) == _PREFIX_MAGIC:
        record = at + _PREFIX * (u32(data, at) == _PREFIX_MAGIC)
        if record + _RECORD_HEADER > end:
            return pcap.NEED_MORE
        _read_espectre_record(data, record, row)
    values, pairs = row[r.VALUES], row[r.DETAIL]
    if not (_PAIRS[0] <= pairs <= _PAIRS[1] and 1 <= row[r.RX] <= 4):
        return pcap.LOST
    if values + 2 * pairs * row[r.RX] > end:
        return pcap.NEED_MORE
    code = esp32_buffer.first_block(data[values : values + 2 * pairs].view(np.int8))
    row[r.LAYOUT] |= code & ~(EDGES * is_ruview)  # RuView mixes kinds of frame
    return int(values + 2 * pairs * row[r.RX])


# These fill in what a header has. The detail is the number of pairs, and stays 0 if it is invalid.
@kernel()
def _read_ruview(data: Bytes, at: int, row: Integers) -> None:
    first_word = u8(data, at + 19) & _RUVIEW_ZEROED_FIRST_WORD != 0
    row[r.LAYOUT] = u16(data, at + 8) * FLAGS_END | FIRST_WORD * first_word
    row[r.SENDER], row[r.SEQUENCE] = r.NODE * (1 + u8(data, at + 4)), u32(data, at + 12)
    row[r.RX], row[r.RSSI] = u8(data, at + 5), 100 * min(i8(data, at + 16), 0)
    row[r.VALUES], row[r.DETAIL] = at + RUVIEW_HEADER, u16(data, at + 6)


@kernel()
def _read_espectre_datagram(data: Bytes, at: int, row: Integers) -> None:
    for header in (6, 7):  # the first versions have no byte of flags
        if u16(data, at + header - 2) == _ESPECTRE_PAIRS:
            row[r.VALUES], row[r.DETAIL] = at + header, _ESPECTRE_PAIRS
            row[r.SEQUENCE] = u8(data, at + header - 3)


@kernel()
def _read_espectre_record(data: Bytes, at: int, row: Integers) -> None:
    if u8(data, at + 3) == _RECORD_HEADER and u16(data, at + 12) == 2 * u16(data, at + 10):
        row[r.VALUES], row[r.DETAIL] = at + _RECORD_HEADER, u16(data, at + 10)
        row[r.SENDER], row[r.SEQUENCE] = u64(data, at + 14) & r.ADDRESS_BITS, u32(data, at + 6)
        row[r.CLOCK], row[r.RSSI] = u64(data, at + 22) % (1 << 52), 100 * min(i8(data, at + 43), 0)
        row[r.LAYOUT] = FIRST_WORD * (u8(data, at + 5) & 1)


@kernel()
def _next_ruview_magic(data: Bytes, at: int) -> int:
    """The end of a datagram of vital signs or features, whose header gives no length."""
    for later in range(at + 4, min(at + _LONGEST_DATAGRAM, len(data) - 3)):
        if u16(data, later + 2) == _RUVIEW_FAMILY:
            return later
    return pcap.LOST if at + _LONGEST_DATAGRAM < len(data) else pcap.NEED_MORE


@kernel()
def _shared_clock(row: Integers, state: Integers) -> int:
    """A device's own clock, shifted so that it starts at the stream's present time."""
    devices = state[r.DEVICES :].reshape(-1, 2)
    slot = 0
    while slot < len(devices) - 1 and devices[slot, 0] not in (0, 1 + row[r.SENDER]):
        slot += 1
    if devices[slot, 0] != 1 + row[r.SENDER]:
        devices[slot, 0], devices[slot, 1] = 1 + row[r.SENDER], state[r.LATEST] - row[r.CLOCK]
    state[r.LATEST] = row[r.CLOCK] + devices[slot, 1]
    return int(state[r.LATEST])


@kernel()
def _unpack(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    for row in rows:
        for antenna in range(row[r.RX]):
            first = row[r.VALUES] + 2 * antenna * row[r.DETAIL]
            for subcarrier in range(len(positions)):
                at = first + 2 * positions[subcarrier]
                parts[row[r.PACKET], subcarrier, antenna, 0] = i8(data, at + 1)
                parts[row[r.PACKET], subcarrier, antenna, 1] = i8(data, at)


def _layout(code: int) -> Layout:
    megahertz, block = divmod(code, FLAGS_END)
    layout = esp32_buffer.layout(block, _unpack)
    return replace(layout, grid=(megahertz, layout.grid))  # RuView may hop among channels


def _formats(name: str, header: re.Pattern[bytes]) -> tuple[Format, Format]:
    joined = Format(
        name,
        partial(r.find_pattern, header),
        _scan_joined,
        _layout,
        wraps=False,
        bursty=True,
        wall_clock=r.unix_clock,
        megahertz=lambda header, code: code // FLAGS_END,
    )
    in_pcap = pcap.finder(header.pattern)
    return replace(joined, find=in_pcap, scan=_scan_pcap, preamble=pcap.preamble), joined


RUVIEW_FORMATS = _formats("ruview", RUVIEW)
ESPECTRE_FORMATS = _formats("espectre", ESPECTRE)
