"""Logs of the Linux 802.11n CSI Tool, for the Intel 5300."""

import re
from typing import Any

import numpy as np

from csiwatch import lanes
from csiwatch.compiled import helper, kernel
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, big16, u8, u16, u32

_CSI, _FRAME = 0xBB, 0xC1
_HEADER = 23  # length, code and the 20 bytes before the matrix
_LONGEST_FRAME = 4096
_PORTS = 3
_WIDE = 0x800
_MILLIWATTS = np.r_[0.0, 10 ** (np.arange(1, 256) / 10)]  # an RSSI of 0 marks an unused port
_CODE_AND_SHAPE = re.compile(rb"\xbb(?=.{8}([\x01-\x03])([\x01-\x03]).{6}(..))", re.DOTALL)


def find(data: bytes, start: int) -> int:
    for match in _CODE_AND_SHAPE.finditer(data, start + 2):
        at, matrix = match.start() - 2, 60 * ord(match[1]) * ord(match[2]) + 12
        if data[at : at + 2] + match[3] == (matrix + 21).to_bytes(2) + matrix.to_bytes(2, "little"):
            return at
    return -1


@helper
def describe_ports(order: int, antennas: int) -> int:
    """The `DETAIL` of a record, or -1 unless each stored row has a port of its own."""
    seen = 0
    for row in range(antennas):
        port = order >> 2 * row & 3
        if port == _PORTS or seen >> port & 1:
            return -1
        seen |= 1 << port
    return antennas << 8 | order


@kernel(allocates=False)
def scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    last_power = level = 0.0
    while at + _HEADER <= len(data):
        start, sender = at, 0
        if u8(data, at + 2) == _FRAME:  # the frame that the next record measures
            start = at + 2 + big16(data, at)
            if not _HEADER <= start - at <= _LONGEST_FRAME:
                return at, count, True
            if start + _HEADER > len(data):
                break
            if u8(data, start + 2) == _FRAME:
                state[r.WITHOUT_CSI] += 1
                at = start
                continue
            sender = r.address(data, at + 13)
        antennas, streams = u8(data, start + 11), u8(data, start + 12)
        matrix = 60 * antennas * streams + 12
        if not (
            u8(data, start + 2) == _CSI
            and 1 <= antennas <= 3
            and 1 <= streams <= 3
            and big16(data, start) == matrix + 21
            and u16(data, start + 19) == matrix
        ):
            return at, count, True
        if start + _HEADER + matrix > len(data):
            break
        at = start + _HEADER + matrix
        ports = describe_ports(u8(data, start + 18), antennas)
        if ports < 0:
            state[r.DAMAGED] += 1
            continue
        power = 0.0
        for port in range(_PORTS):
            power += _MILLIWATTS[u8(data, start + 13 + port)]
        if power != last_power:
            last_power, level = power, np.rint(1000 * np.log10(power))
        row = rows[count]
        row[r.SENDER], row[r.LAYOUT] = sender, u16(data, start + 21) & _WIDE
        row[r.RX], row[r.TX], row[r.DETAIL], row[r.JOINS] = _PORTS, streams, ports, 0
        row[r.START], row[r.VALUES], row[r.END] = start, start + _HEADER, at
        row[r.CLOCK] = u32(data, start + 3)
        gain = 44 + u8(data, start + 17)
        row[r.RSSI] = level - 100 * gain if power else 0
        count += 1
    return at, count, False


@kernel(allocates=False)
def unpack(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    """A subcarrier has three bits of padding, and then two bytes for each antenna and stream."""
    slot = parts.shape[3]
    for index in range(len(rows)):
        row = rows[index]
        pairs = (row[r.DETAIL] >> 8) * row[r.TX]
        start = r.make_room(parts, row[r.PACKET], pairs)
        for first in range(pairs - 3, -3, -3):  # one word holds three, wherever they begin
            a, b, c = (
                _place(row, first, slot),
                _place(row, first + 1, slot),
                _place(row, first + 2, slot),
            )
            bit, to = 8 * row[r.VALUES] + 16 * first + 3, start
            for _ in range(30):
                values = lanes.signed_bytes(r.u64(data, (bit >> 3) - 1) >> (bit & 7) >> 8)
                lanes.store(parts, to + a, lanes.part(values, 0, 2))
                lanes.store(parts, to + b, lanes.part(values, 2, 4))
                lanes.store(parts, to + c, lanes.part(values, 4, 6))
                bit, to = bit + 16 * pairs + 3, to + _PORTS * slot


@helper
def _place(row: Integers, pair: int, slot: int) -> Any:
    """Where a stored pair belongs. One before the first goes where the first will replace it."""
    antenna = (pair >= row[r.TX]) + (pair >= 2 * row[r.TX])
    port, stream = row[r.DETAIL] >> 2 * antenna & 3, (pair - antenna * row[r.TX]) * (pair > 0)
    return port * slot + 2 * stream


def layout(wide: int) -> Layout:
    subcarriers = np.r_[-58:0:4, 2:59:4] if wide else np.r_[-28:0:2, -1:28:2, 28]
    return Layout(unpack, subcarriers, np.arange(30), grid="grouped wide" if wide else "grouped")


FORMAT = Format("intel5300", find, scan, layout, one_shape=True, fills=True)
