"""Logs of the Atheros CSI Tool, in either byte order."""

import re
import struct

import numpy as np

from csiwatch.compiled import helper, kernel
from csiwatch.formats import ofdm
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, big16, u8, u16

_HEADER = 27  # with the length
_NOISE_FLOOR_DBM = -95
_SHAPE_AT = 18
_SHAPE = re.compile(rb"[\x38\x72](?=[\x01-\x03][\x01-\x03].{6})", re.DOTALL)
_MOST_PADDING = 8
_AS_FLOAT = np.r_[:512, -512:0].astype(np.float32)  # ten bits with a sign


def find(data: bytes, start: int) -> int:
    for match in _SHAPE.finditer(data, start + _SHAPE_AT):
        at = match.start() - _SHAPE_AT
        for order in "<>":
            size, matrix, tones, rx, tx, frame = struct.unpack_from(order + "H8xH6x3B4xH", data, at)
            if size == 25 + matrix + frame and 0 <= matrix - tones * rx * tx * 2.5 < _MOST_PADDING:
                return at
    return -1


def _preamble(head: bytes, state: Integers) -> bytes:
    """Some builds mark the byte order with one byte."""
    return head[:1] if find(head, 0) == 1 else b""


@kernel(allocates=False)
def scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    while at + _HEADER <= len(data):
        tones, rx, tx = u8(data, at + 18), u8(data, at + 19), u8(data, at + 20)
        size, matrix, frame = u16(data, at), u16(data, at + 10), u16(data, at + 25)
        channel, clock = u16(data, at + 12), r.u32(data, at + 2)
        if not _adds_up(size, matrix, frame, tones, rx, tx):
            size, matrix, frame = big16(data, at), big16(data, at + 10), big16(data, at + 25)
            channel, clock = big16(data, at + 12), r.big32(data, at + 6)
        if not _adds_up(size, matrix, frame, tones, rx, tx):
            return at, count, True
        if at + 2 + size > len(data):
            break
        if matrix:
            row = rows[count]
            row[r.SENDER] = r.address(data, at + _HEADER + matrix + 10) if frame >= 16 else 0
            row[r.LAYOUT], row[r.RX], row[r.TX] = channel << 8 | tones, rx, tx
            row[r.START], row[r.VALUES], row[r.END] = at, at + _HEADER, at + 2 + size
            level = u8(data, at + 21)
            row[r.RSSI] = 100 * (level + _NOISE_FLOOR_DBM) if level < 128 else 0
            row[r.CLOCK], row[r.JOINS] = clock, 0
            count += 1
        else:
            state[r.WITHOUT_CSI] += 1
        at += 2 + size
    return at, count, False


@helper
def _adds_up(size: int, matrix: int, frame: int, tones: int, rx: int, tx: int) -> bool:
    shaped = (tones == 56 or tones == 114) and 1 <= rx <= 3 and 1 <= tx <= 3
    fits = shaped and 0 <= matrix - tones * rx * tx * 5 // 2 < _MOST_PADDING
    return size == 25 + matrix + frame and (fits or matrix == 0)


@kernel(allocates=False)
def unpack(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    slot, width = parts.shape[3], parts.shape[2] * parts.shape[3]
    for row in rows:
        antennas, pairs = row[r.RX], row[r.RX] * row[r.TX]
        start = r.make_room(parts, row[r.PACKET], pairs)
        for stream in range(row[r.TX]):
            for antenna in range(antennas):
                first = 8 * row[r.VALUES] + 20 * (stream * antennas + antenna)
                to = start + antenna * slot + 2 * stream
                for position in positions:
                    bit = first + 20 * pairs * position
                    pair = r.u32(data, (bit >> 3) - 1) >> (bit & 7)
                    parts.flat[np.uint64(to)] = _AS_FLOAT[pair >> 18 & 1023]
                    parts.flat[np.uint64(to + 1)] = _AS_FLOAT[pair >> 8 & 1023]
                    to += width


def layout(code: int) -> Layout:
    channel, tones = divmod(code, 256)
    return Layout(unpack, ofdm.by_count(tones), np.arange(tones), grid=channel)


FORMAT = Format(
    "atheros",
    find,
    scan,
    layout,
    fills=True,
    preamble=_preamble,
    megahertz=lambda header, code: code >> 8,
)
