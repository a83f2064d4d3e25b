"""Logs of the Linux 802.11n CSI Tool, for the Intel 5300."""

import re

import numpy as np

from csiwatch.compiled import kernel
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, big16, u8, u16, u32

_CSI, _FRAME = 0xBB, 0xC1
_HEADER = 23  # length, code and the 20 bytes before the matrix
_LONGEST_FRAME = 4096
_PORTS = 3
_WIDE = 0x800
_MILLIWATTS = np.r_[0.0, 10 ** (np.arange(1, 256) / 10)]  # an RSSI of 0 marks an unused port
_AS_FLOAT = np.arange(256).astype(np.int8).astype(np.float32)
_CODE_AND_SHAPE = re.compile(rb"\xbb(?=.{8}([\x01-\x03])([\x01-\x03]).{6}(..))", re.DOTALL)


def find(data: bytes, start: int) -> int:
    for match in _CODE_AND_SHAPE.finditer(data, start + 2):
        at, matrix = match.start() - 2, 60 * ord(match[1]) * ord(match[2]) + 12
        if data[at : at + 2] + match[3] == (matrix + 21).to_bytes(2) + matrix.to_bytes(2, "little"):
            return at
    return -1


@kernel()
def describe_ports(order: int, antennas: int) -> int:
    """The `DETAIL` of a record, or -1 unless each stored row has a port of its own."""
    seen = 0
    for row in range(antennas):
        port = order >> 2 * row & 3
        if port == _PORTS or seen >> port & 1:
            return -1
        seen |= 1 << port
    return antennas << 8 | order


@kernel()
def scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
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
        row = rows[count]
        row[r.SENDER], row[r.LAYOUT] = sender, u16(data, start + 21) & _WIDE
        row[r.RX], row[r.TX], row[r.DETAIL], row[r.JOINS] = _PORTS, streams, ports, 0
        row[r.START], row[r.VALUES], row[r.END] = start, start + _HEADER, at
        row[r.CLOCK] = u32(data, start + 3)
        gain = 44 + u8(data, start + 17)
        row[r.RSSI] = np.rint(1000 * np.log10(power)) - 100 * gain if power else 0
        count += 1
    return at, count, False


@kernel()
def unpack(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    flat = parts.reshape(-1)
    slot = parts.shape[3]
    for row in rows:
        width = 2 * row[r.TX]
        antennas = row[r.DETAIL] >> 8
        for antenna in range(antennas):
            port = row[r.DETAIL] >> 2 * antenna & 3
            for part in range(0, width, 2):
                at = row[r.VALUES] + width * antenna + part - 1
                to = (row[r.PACKET] * 30 * _PORTS + port) * slot + part
                for subcarrier in range(30):
                    padding = 3 * subcarrier + 3  # three bits precede each subcarrier's values
                    pair = u32(data, at + padding // 8) >> 8 + padding % 8
                    flat[np.uint64(to)] = _AS_FLOAT[pair & 255]
                    flat[np.uint64(to + 1)] = _AS_FLOAT[pair >> 8 & 255]
                    at += width * antennas
                    to += _PORTS * slot


def layout(wide: int) -> Layout:
    subcarriers = np.r_[-58:0:4, 2:59:4] if wide else np.r_[-28:0:2, -1:28:2, 28]
    return Layout(unpack, subcarriers, np.arange(30), grid="grouped wide" if wide else "grouped")


FORMAT = Format("intel5300", find, scan, layout, one_shape=True)
