"""UDP datagrams in pcap and pcapng files."""

import re
import struct
from collections.abc import Callable

from csiwatch.compiled import helper
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Integers, big16, big32, u8, u32

FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)

NEED_MORE, LOST = -1, -2
IP_AND_UDP = 28

_TICKS = {0xA1B2C3D4: 10**6, 0xA1B23C4D: 10**9}  # by the magic number of a classic file
_SECTION, _INTERFACE, _PACKET_BLOCK = 0x0A0D0D0A, 1, 6
_RESOLUTION_OPTION = 9
_NEXMON_HOST = 0x0A0A0A0A
_BLOCK_HEADER = 12  # after it, a packet block starts like a classic record
_RECORD_HEADER = 16
_LONGEST_PACKET = 1 << 17
_LINK_HEADERS = (14, 16, 20, 18, 0)  # Ethernet, the two Linux "any" headers, VLAN, raw IP


def is_pcap(head: bytes) -> bool:
    magics = {int.from_bytes(head[:4], "little"), int.from_bytes(head[:4], "big")}
    return bool(magics & {*_TICKS, _SECTION})


def wrap(payload: bytes, unix: float, host: int = _NEXMON_HOST) -> bytes:
    """A UDP payload as a record to follow `FILE_HEADER`, in the frame of Nexmon's broadcasts."""
    size = len(payload)
    packet = (
        b"\xff\xff\xff\xff\xff\xffNEXMON\x08\x00"
        + struct.pack(">BxH4xBB2xII", 0x45, size + IP_AND_UDP, 1, 17, host, 0xFFFFFFFF)
        + struct.pack(">HHH2x", 5500, 5500, size + 8)
        + payload
    )
    return struct.pack("<4I", *divmod(round(unix * 1e6), 10**6), len(packet), len(packet)) + packet


def preamble(head: bytes, state: Integers) -> bytes:
    """The file's header. A stream that lacks one is taken for a classic file in microseconds."""
    state[r.TICKS] = 10**6
    if not is_pcap(head) or len(head) < len(FILE_HEADER):
        return b""
    order = "<" if head[0] in b"\xd4\x4d" or head[8:12] == b"\x4d\x3c\x2b\x1a" else ">"
    magic, interface = struct.unpack_from(order + "II", head)
    if magic in _TICKS:
        state[r.TICKS] = _TICKS[magic]
        return head[: len(FILE_HEADER)]
    state[r.BLOCKS] = 1
    if interface + 8 > len(head):
        return b""
    kind, size = struct.unpack_from(order + "II", head, interface)
    options = head[interface + 16 : interface + size - 4] if kind == _INTERFACE else b""
    while len(options) >= 8:
        code, length, exponent = struct.unpack_from(order + "HHB", options)
        if code == _RESOLUTION_OPTION:
            state[r.TICKS] = min(2 ** (exponent - 128) if exponent > 127 else 10**exponent, 10**12)
        options = options[4 + (length + 3) // 4 * 4 :]
    return head[: interface + size]


def finder(payload: bytes) -> Callable[[bytes, int], int]:
    """The `Format.find` for UDP datagrams that start with this pattern."""
    ip_packet = re.compile(rb"\x45(?=.{8}\x11.{18}(?:%b))" % payload, re.DOTALL)

    def find(data: bytes, start: int) -> int:
        records = (
            _record_before(data, ip.start(), start) for ip in ip_packet.finditer(data, start)
        )
        return next((at for at in records if at >= 0), -1)

    return find


def _record_before(data: bytes, ip: int, start: int) -> int:
    """Where the record of the IP packet at `ip` begins, or -1 if not at or after `start`."""
    length = int.from_bytes(data[ip + 2 : ip + 4])
    for link in _LINK_HEADERS:
        at = ip - link - _RECORD_HEADER
        for order in "<>" if at >= start else "":
            stored, sent = struct.unpack_from(order + "II", data, at + 8)
            if 0 <= stored - link - length < 64 and stored <= sent <= _LONGEST_PACKET:
                block = at - _BLOCK_HEADER
                kind = struct.pack(order + "I", _PACKET_BLOCK)
                at = block if block >= 0 and data.startswith(kind, block) else at
                return at if at >= start else -1
    return -1


@helper
def source_host(data: Bytes, payload: int) -> int:
    return big32(data, payload - IP_AND_UDP + 12)


@helper
def _word(data: Bytes, at: int, little: bool) -> int:
    return u32(data, at) if little else big32(data, at)


@helper
def next_datagram(data: Bytes, at: int, state: Integers) -> tuple[int, int, int, int]:
    """Read the record at `at`.

    Returns its end (or `NEED_MORE` or `LOST`), its time in microseconds, and the offset and size
    of its UDP payload. The size is 0 for other packets and -1 for blocks that are no packet.
    """
    header = at + _BLOCK_HEADER * state[r.BLOCKS]
    if header + _RECORD_HEADER > len(data):
        return NEED_MORE, 0, 0, 0
    if state[r.BLOCKS]:
        little = u32(data, at + 4) < big32(data, at + 4)
        kind, size = _word(data, at, little), _word(data, at + 4, little)
        if not (0 < kind < 16 or kind == _SECTION) or size % 4 or not 12 <= size <= _LONGEST_PACKET:
            return LOST, 0, 0, 0
        end = at + size
        if end > len(data):
            return NEED_MORE, 0, 0, 0
        if kind != _PACKET_BLOCK:
            return end if _word(data, end - 4, little) == size else LOST, 0, 0, -1
        stored = min(_word(data, header + 8, little), end - header - _RECORD_HEADER)
        ticks = _word(data, header, little) << 32 | _word(data, header + 4, little)
        seconds, fraction = divmod(ticks, state[r.TICKS])
    else:
        little = u32(data, at + 8) < big32(data, at + 8)
        seconds, fraction = _word(data, at, little), _word(data, at + 4, little)
        stored, sent = _word(data, at + 8, little), _word(data, at + 12, little)
        if fraction > state[r.TICKS] or not 14 <= stored <= sent <= _LONGEST_PACKET:
            return LOST, 0, 0, 0
        end = at + _RECORD_HEADER + stored
        if end > len(data):
            return NEED_MORE, 0, 0, 0
    clock = (seconds & 0xFFFFFFFF) * 1_000_000 + fraction * 1_000_000 // state[r.TICKS]
    for link in _LINK_HEADERS:
        ip = header + _RECORD_HEADER + link
        if link + IP_AND_UDP <= stored and u8(data, ip) == 0x45 and u8(data, ip + 9) == 17:
            size = big16(data, ip + 24) - 8  # the record may go on after the payload
            if 0 <= size <= stored - link - IP_AND_UDP:
                return end, clock, ip + IP_AND_UDP, size
    return end, clock, 0, 0
