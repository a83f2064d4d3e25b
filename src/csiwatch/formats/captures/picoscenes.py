"""Files of PicoScenes, which wraps the measurements of several cards in named segments."""

import re
from dataclasses import replace

import numpy as np

from csiwatch.compiled import helper, kernel
from csiwatch.formats import ofdm
from csiwatch.formats import records as r
from csiwatch.formats.captures import atheros, feitcsi, intel5300
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, u8, u16, u32, u64

_MAGIC = 0x20150315
_HEADER = 11
_LONGEST_FRAME = 1 << 24  # frames of a software radio hold the whole baseband signal
_INTEL_5300, _QCA_9300, _AX200, _AX210, _USRP = 0x5300, 0x9300, 0x2000, 0x2100, 0x1234

# Segments are told by the first four letters of their names.
_BASIC, _EXTRA, _CSI = (int.from_bytes(name, "little") for name in (b"RxSB", b"MVME", b"CSI\0"))
_BASIC_4 = re.compile(rb"RxSBasic\0\x04\0.{10}(.{8})", re.DOTALL)
# By the segment's version:
_RSSI_AT = (0, 22, 24, 28, 36)
_CSI_HEADER = (0, 35, 37, 39, 40)


def find(data: bytes, start: int) -> int:
    return max(-1, data.find(_MAGIC.to_bytes(4, "little"), start + 4) - 4)


@kernel(allocates=False)
def scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    while at + _HEADER <= len(data):
        end = at + 4 + u32(data, at)
        if u32(data, at + 4) != _MAGIC or not r.SMALLEST_RECORD <= end - at <= _LONGEST_FRAME:
            return at, count, True
        if end > len(data):
            break
        problem = _read_frame(data, at, end, rows[count])
        if problem == r.DAMAGED:
            return at, count, True
        if problem < 0:
            count += 1
        else:
            state[problem] += 1
        at = end
    return at, count, False


@helper
def _read_frame(data: Bytes, start: int, end: int, row: Integers) -> int:
    """Fill a row. Returns -1, or the reason why there is none."""
    problem, clock, firmware_clock = r.WITHOUT_CSI, -1, 0
    at = start + _HEADER
    for _ in range(u8(data, start + 10)):
        if at + 10 > end:
            return r.DAMAGED
        after, body = at + 4 + u32(data, at), at + 7 + u8(data, at + 4)
        if not body <= after <= end:
            return r.DAMAGED
        name = u32(data, at + 5) & (0xFFFFFF if u8(data, at + 4) == 3 else 0xFFFFFFFF)
        version = u16(data, body - 2)
        if name == _BASIC and 1 <= version <= 4 and body + _RSSI_AT[version] < after:
            clock = u64(data, body + 2) // (1000 if u16(data, body) == _USRP else 1) & 0xFFFFFFFF
            level = r.i8(data, body + _RSSI_AT[version])
            noise = r.i8(data, body + _RSSI_AT[version] - 1)
            row[r.RSSI] = 100 * (level + noise if level > 0 else level)  # some count from the noise
        elif name == _EXTRA and body + 6 + feitcsi.CLOCK_AT <= after:
            firmware_clock = u32(data, body + 2 + feitcsi.CLOCK_AT)
        elif name == _CSI:
            problem = -1 if _read_csi(data, body, after, version, row) else r.UNREADABLE
        at = after
    row[r.SENDER] = r.address(data, at + 10) if at + 16 <= end else 0
    row[r.START], row[r.END], row[r.JOINS] = start, end, 0
    # With an AX200, PicoScenes of 2021 leaves its own clock at 0, and that of 2025 the firmware's.
    row[r.CLOCK] = firmware_clock if firmware_clock > 0 else clock
    return r.UNREADABLE if clock < 0 else problem


@helper
def _read_csi(data: Bytes, body: int, end: int, version: int, row: Integers) -> bool:
    if not 1 <= version <= 4 or body + _CSI_HEADER[version] > end:
        return False
    device, values = u16(data, body), body + _CSI_HEADER[version]
    at = body + version // 4  # version 4 inserts a byte after the device
    tones, antennas = u16(data, at + 25), u8(data, at + 28)
    streams = u8(data, at + 27) + u8(data, at + 29)
    if not (30 <= tones < feitcsi.HIGH_EFFICIENCY and 1 <= antennas <= 8 and 1 <= streams <= 8):
        return False
    cells = tones * antennas * streams
    row[r.RX], row[r.TX], row[r.DETAIL], flag = antennas, streams, tones, u8(data, at + 2) >= 3
    if device == _INTEL_5300 and tones == 30 and antennas <= 3:
        row[r.RX], size, flag = 3, 2 * cells + 12, u16(data, at + 3) == 40
        row[r.DETAIL] = intel5300.describe_ports(
            u8(data, at + (30 if version < 3 else 32)), antennas
        )
    elif device == _QCA_9300 and (tones == 56 or tones == 114):
        size = cells * 5 // 2
    elif device in (_AX200, _AX210):
        size = 4 * cells
    elif device == _USRP and end - 16 * cells >= values + 4:
        size = 16 * cells
        values = end - size
        if r.big16(data, values - 4) != 0x4344:  # "CD": complex doubles
            return False
    else:
        return False
    megahertz = u64(data, at + 5) // 1_000_000 & 0xFFFF
    row[r.LAYOUT] = megahertz << 32 | device << 16 | flag * feitcsi.HIGH_EFFICIENCY | tones
    row[r.VALUES] = values
    return bool(values + size <= end and row[r.DETAIL] >= 0)


@kernel(allocates=False)
def _unpack_doubles(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    for row in rows:
        for antenna in range(row[r.RX]):
            for part in range(2 * row[r.TX]):
                column = antenna * row[r.TX] + part // 2
                first = row[r.VALUES] + 16 * row[r.DETAIL] * column + 8 * (part % 2)
                for subcarrier in range(len(positions)):
                    value = np.int64(u64(data, first + 16 * positions[subcarrier])).view(np.float64)
                    if abs(value) < 1e30:
                        parts[row[r.PACKET], subcarrier, antenna, part] = value


def _layout(code: int) -> Layout:
    megahertz, device, shape = code >> 32, code >> 16 & 0xFFFF, code & 0xFFFF
    flag, tones = divmod(shape, feitcsi.HIGH_EFFICIENCY)
    if device == _INTEL_5300:
        layout = intel5300.layout(flag)
    elif device == _QCA_9300:
        layout = atheros.layout(tones)
    elif device == _USRP:
        subcarriers = ofdm.by_count(tones, high_efficiency=bool(flag))
        layout = Layout(_unpack_doubles, subcarriers, np.arange(tones), grid=flag)
    else:
        layout = feitcsi.layout(shape)
    return replace(layout, grid=(device, megahertz, layout.grid))


def _wall_clock(data: bytes, row: Integers) -> float | None:
    """Version 4 of `RxSBasic` has Unix nanoseconds after the device and its clock."""
    match = _BASIC_4.search(data, row[r.START], row[r.END])
    unix = int.from_bytes(match[1], "little") / 1e9 if match else 0
    return unix if unix < 2**32 else None


FORMAT = Format(
    "picoscenes",
    find,
    scan,
    _layout,
    wall_clock=_wall_clock,
    megahertz=lambda header, code: code >> 32,
    unreadable="frames of an unknown device or version",
)
