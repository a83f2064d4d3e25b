"""Captures of Nexmon CSI, for Broadcom chips: one UDP datagram for each antenna and stream."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from csiwatch.compiled import helper, kernel
from csiwatch.formats import ofdm
from csiwatch.formats import records as r
from csiwatch.formats.captures import pcap
from csiwatch.formats.records import Bytes, Format, Integers, Layout, Parts, i16, u8, u16, u32

_MAGIC = 0x1111
_HEADER, _FORK_HEADER = 18, 44
_FORK_TEXT = int.from_bytes(b"GOODDECO", "little")
_BLOCK = 64  # bins in 20 MHz
_PAYLOAD = rb"\x11\x11(?:.{8}(.{6}).{12}GOODDECODE.{3}|..(.{6}).{5})[\x10-\x27\xd0-\xe7].."
_ONE_PAYLOAD = re.compile(_PAYLOAD, re.DOTALL)
_TWO_PAYLOADS = re.compile(rb"%b(?:.{256}|.{512}|.{1024})%b" % (_PAYLOAD, _PAYLOAD), re.DOTALL)

# How a bin is stored: two 16-bit integers, or floating point with an exponent of this many bits.
_INTEGERS, _BCM4358, _BCM4366 = 0, 5, 6
_INTEGER_CHIPS = (0x0001, 0x0065, 0xA6DC)
_POWERS_OF_TWO = 2.0 ** np.arange(-32, 32)

_WEAK = 0.2  # bins below this share of the signal's amplitude hold only noise
_SAME_FRAME_US = 50_000


def sender_of(datagram: bytes) -> bytes | None:
    match = _ONE_PAYLOAD.match(datagram)
    return match[1] or match[2] if match else None


@kernel(allocates=False)
def _scan_joined(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    """Bare payloads. Only the width in their chanspec tells their size."""
    while at + _FORK_HEADER <= len(data):
        header = _FORK_HEADER if r.u64(data, at + 28) == _FORK_TEXT else _HEADER
        width = (u8(data, at + header - 3) >> 3 & 7) - 2
        if u16(data, at) != _MAGIC or not 0 <= width <= 2:
            return at, count, True
        size = header + (4 * _BLOCK << width)
        if at + size > len(data):
            break
        if not _read_payload(data, at, size, r.next_arrival(state), rows, count):
            return at, count, True
        rows[count, r.START], rows[count, r.END] = at, at + size
        at, count = at + size, count + 1
    return at, count, False


@kernel(allocates=False)
def _scan_pcap(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    while True:
        end, clock, payload, size = pcap.next_datagram(data, at, state)
        if end < 0:
            return at, count, end == pcap.LOST
        if size < _FORK_HEADER or u16(data, payload) != _MAGIC:
            state[r.WITHOUT_CSI] += size >= 0
        elif _read_payload(data, payload, size, clock, rows, count):
            rows[count, r.START], rows[count, r.END] = at, end
            count += 1
        else:
            state[r.UNREADABLE] += 1
        at = end


@helper
def _read_payload(data: Bytes, at: int, size: int, clock: int, rows: Integers, count: int) -> bool:
    fork = r.u64(data, at + 28) == _FORK_TEXT
    values = at + (_FORK_HEADER if fork else _HEADER)
    bins = (at + size - values) // 4
    if values + 4 * bins != at + size or bins not in (64, 128, 256):
        return False
    row = rows[count]
    row[r.SENDER] = r.address(data, at + (10 if fork else 4))
    if fork:
        slot, sequence, row[r.RSSI] = 0, 0, 100 * i16(data, at + 26)
    else:
        slot, sequence = u8(data, at + 12) | u8(data, at + 13), u16(data, at + 10)
        row[r.RSSI] = 0 if u16(data, at + 2) == _MAGIC else 100 * r.i8(data, at + 2)
    core, stream = slot & 7, slot >> 3 & 7
    if core > 3 or stream > 3:
        return False
    encoding = _encoding(data, values, bins)
    row[r.RX], row[r.TX], row[r.VALUES] = core + 1, stream + 1, values
    # The detail has the encoding, then the frame's identity, then the slots that it has filled.
    frame, filled = bins << 16 | sequence, 1 << (4 * core + stream)
    before = rows[max(count - 1, 0)]
    row[r.JOINS] = (
        count > 0
        and before[r.SENDER] == row[r.SENDER]
        and before[r.DETAIL] >> 8 & 0xFFFFFFFF == frame
        and not before[r.DETAIL] >> 40 & filled
        and abs(clock - before[r.CLOCK]) < _SAME_FRAME_US
    )
    if row[r.JOINS]:
        filled |= before[r.DETAIL] >> 40
        row[r.CLOCK], row[r.LAYOUT] = before[r.CLOCK], before[r.LAYOUT]
    else:
        row[r.CLOCK], row[r.LAYOUT] = clock, _occupied_band(data, values, bins, encoding)
    row[r.DETAIL] = filled << 40 | frame << 8 | encoding
    return True


@helper
def _encoding(data: Bytes, values: int, bins: int) -> int:
    """Chip codes are unreliable, but the floating-point words leave their top bits clear."""
    if u16(data, values - 2) in _INTEGER_CHIPS:
        return _INTEGERS
    top = 0
    for word in range(3, bins):
        if not 28 <= word <= 30:  # new firmware writes status words here, and before the third
            top |= u8(data, values + 4 * word + 3)
    return _INTEGERS if top >> 6 else _BCM4366 if top else _BCM4358


@helper
def _bin(data: Bytes, at: int, encoding: int) -> tuple[float, float]:
    if encoding == _INTEGERS:
        return float(i16(data, at)), float(i16(data, at + 2))
    word, digits = u32(data, at), 8 if encoding == _BCM4358 else 11
    scale = _POWERS_OF_TWO[32 + (word << 64 - encoding >> 64 - encoding)]
    imaginary, real, size = word >> encoding, word >> encoding + digits + 1, (1 << digits) - 1
    return (
        scale * (real & size) * (1 - 2 * (real >> digits & 1)),
        scale * (imaginary & size) * (1 - 2 * (imaginary >> digits & 1)),
    )


@helper
def _level(
    data: Bytes, values: int, bins: int, encoding: int, centre: int, offsets: range
) -> float:
    """The mean size of the bins at `offsets` on both sides of subcarrier `centre`."""
    total = 0.0
    for offset in offsets:
        for subcarrier in (centre - offset, centre + offset):
            real, imaginary = _bin(data, values + 4 * (subcarrier & bins - 1), encoding)
            total += abs(real) + abs(imaginary)
    return total / len(offsets)


@helper
def _occupied_band(data: Bytes, values: int, bins: int, encoding: int) -> int:
    """The layout of a frame, which may be narrower than the capture.

    Its bytes are the capture's width and the frame's first block and width, all in blocks of
    20 MHz, and whether it is a legacy frame, which repeats in each block.
    """
    blocks = bins // _BLOCK
    first, width, legacy = 0, blocks, True
    while width > 1:
        centre = _BLOCK * first + (_BLOCK * width - bins) // 2
        quarter, offsets = _BLOCK * width // 4, range(6, 7 + 10 * width, width + 2)
        lower = _level(data, values, bins, encoding, centre - quarter, offsets)
        upper = _level(data, values, bins, encoding, centre + quarter, offsets)
        if min(lower, upper) >= _WEAK * max(lower, upper):
            between = _level(data, values, bins, encoding, centre, range(3, 6))
            legacy = between < _WEAK * _level(data, values, bins, encoding, centre, range(7, 10))
            break
        width //= 2
        first += width if upper > lower else 0
    return blocks << 24 | first << 16 | width << 8 | legacy


@kernel(allocates=False)
def _unpack(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    flat, stride = parts.reshape(-1), parts.shape[2] * parts.shape[3]
    for row in rows:
        values, encoding = row[r.VALUES], row[r.DETAIL] & 0xFF
        to = row[r.PACKET] * len(positions) * stride
        to += (row[r.RX] - 1) * parts.shape[3] + 2 * (row[r.TX] - 1)
        for position in positions:
            real, imaginary = _bin(data, values + 4 * position, encoding)
            flat[np.uint64(to)], flat[np.uint64(to + 1)] = real, imaginary
            to += stride


def _layout(code: int) -> Layout:
    blocks, first, width, legacy = code.to_bytes(4)
    if legacy:
        used = np.concatenate([ofdm.LEGACY + _BLOCK * (block + 0.5) for block in range(width)])
    else:
        used = (ofdm.HT40 if width == 2 else ofdm.VHT80) + _BLOCK * width / 2
    subcarriers = (used + _BLOCK * (first - blocks / 2)).astype(np.int64)
    if blocks > 1:
        subcarriers = subcarriers[subcarriers != 2]  # new firmware writes a status word there
    return Layout(_unpack, subcarriers, subcarriers % (_BLOCK * blocks), grid=blocks)


FORMAT = Format(
    "nexmon",
    pcap.finder(rb"\x11\x11"),
    _scan_pcap,
    _layout,
    wraps=False,
    preamble=pcap.preamble,
    wall_clock=r.unix_clock,
    megahertz=lambda header, code: ofdm.megahertz_of(header[-4]),  # the chanspec's low byte
    unreadable="datagrams whose size fits no known Nexmon header",
)
JOINED_FORMAT = replace(
    FORMAT, find=partial(r.find_pattern, _ONE_PAYLOAD), scan=_scan_joined, proof=_TWO_PAYLOADS
)
