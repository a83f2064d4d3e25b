"""Files and datagrams of FeitCSI, for the Intel AX200 and AX210."""

import re
import struct

import numpy as np

from csiwatch.compiled import kernel
from csiwatch.formats import ofdm
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, i16, u8, u32

HIGH_EFFICIENCY = 1 << 12
"""Added to the number of tones in a layout's code, for Wi-Fi 6 frames."""
CLOCK_AT = 88

_HEADER = 272
_SHAPE_AT = 46
_SHAPE = re.compile(rb"[\x01\x02](?=[\x01\x02].{5}[\x00-\x07]\x00\x00)", re.DOTALL)
_TONES = (52, 56, 114, 242, 484, 498, 996, 1992, 2020)
_WITH_FILLER = {498: 484, 2020: 1992}  # raw 160 MHz records have filler between their halves

# Where the pilots are in the lower half of the used subcarriers. The card does not measure them.
_PILOTS = {
    52: (5, 19),
    56: (7, 21),
    114: (5, 33, 47),
    242: (19, 47, 83, 111),
    484: (19, 47, 83, 111, 130, 158, 194, 222),
    HIGH_EFFICIENCY + 242: (6, 32, 74, 100),
    HIGH_EFFICIENCY + 484: (6, 32, 74, 100, 140, 166, 208, 234),
    HIGH_EFFICIENCY + 996: (32, 100, 166, 234, 274, 342, 408, 476),
    HIGH_EFFICIENCY + 1992: (
        *(32, 100, 166, 234, 274, 342, 408, 476),
        *(519, 587, 653, 721, 761, 829, 895, 963),
    ),
}


def find(data: bytes, start: int) -> int:
    for match in _SHAPE.finditer(data, start + _SHAPE_AT):
        at = match.start() - _SHAPE_AT
        size, antennas, streams, tones = struct.unpack_from("<I42x2B4xI", data, at)
        if tones in _TONES and size == 4 * antennas * streams * tones:
            return at
    return -1


@kernel(allocates=False)
def scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    while at + r.LONGEST_HEADER <= len(data):
        antennas, streams, tones = u8(data, at + 46), u8(data, at + 47), u32(data, at + 52)
        size = 4 * antennas * streams * tones
        if not (
            1 <= antennas <= 2 and 1 <= streams <= 2 and tones in _TONES and u32(data, at) == size
        ):
            return at, count, True
        if at + _HEADER + size > len(data):
            break
        row = rows[count]
        row[r.SENDER] = r.address(data, at + 68)
        row[r.LAYOUT] = tones + (HIGH_EFFICIENCY if u8(data, at + 93) & 7 >= 4 else 0)
        row[r.RX], row[r.TX], row[r.DETAIL], row[r.JOINS] = antennas, streams, tones, 0
        row[r.START], row[r.VALUES], row[r.END] = at, at + _HEADER, at + _HEADER + size
        row[r.CLOCK] = u32(data, at + CLOCK_AT)
        row[r.RSSI] = -100 * min(u8(data, at + 60), u8(data, at + 56 + 4 * antennas))
        count += 1
        at += _HEADER + size
    return at, count, False


@kernel(allocates=False)
def unpack(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    for row in rows:
        packet = parts[row[r.PACKET]]
        r.make_room(parts, row[r.PACKET], row[r.RX] * row[r.TX])
        for antenna in range(row[r.RX]):
            for stream in range(row[r.TX]):
                first = row[r.VALUES] + 4 * row[r.DETAIL] * (antenna * row[r.TX] + stream)
                for subcarrier in range(len(positions)):
                    at = first + 4 * positions[subcarrier]
                    packet[subcarrier, antenna, 2 * stream] = i16(data, at)
                    packet[subcarrier, antenna, 2 * stream + 1] = i16(data, at + 2)


def layout(code: int) -> Layout:
    high_efficiency, stored = divmod(code, HIGH_EFFICIENCY)
    tones = _WITH_FILLER.get(stored, stored)
    subcarriers = ofdm.by_count(tones, high_efficiency=bool(high_efficiency))
    if subcarriers is None:
        return Layout(unpack, None, np.arange(stored))
    pilots = np.array(_PILOTS[high_efficiency * HIGH_EFFICIENCY + tones])
    measured = np.delete(np.arange(tones), np.r_[pilots, tones - 1 - pilots])
    positions = measured + (stored - tones) * (measured >= tones // 2)
    # Frames of different widths have different centres; legacy and HT at 20 MHz share theirs.
    return Layout(unpack, subcarriers[measured], positions, grid=(high_efficiency, max(tones, 56)))


FORMAT = Format("feitcsi", find, scan, layout, fills=True)
