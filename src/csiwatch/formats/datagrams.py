"""Single UDP datagrams, as a receiver gets them from several boards on one port."""

import re
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple

from csiwatch.formats.captures import boards, nexmon, pcap

_ESP32_SENDER = re.compile(rb"CSI_DATA[^\n]{0,90}?((?:[0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2})")
_RUVIEW_FAMILY = re.compile(rb"..\x11\xc5", re.DOTALL)


class Board(NamedTuple):
    """What a datagram says of where it comes from.

    Attributes:
        node: The number that its board was given, if it names one.
        sender: The address of the frame's sender, or the device of a later ESPectre record.
        format: `None` if it starts no record, like a board's log or the rest of a cut line.
        has_csi: False only for a datagram that is known to hold none, such as RuView's vital signs.
    """

    node: int | None = None
    sender: str | None = None
    format: str | None = None
    has_csi: bool = True


_RUVIEW_BOARDS = [Board(node=node, format="ruview") for node in range(256)]


def board_of(datagram: bytes) -> Board:
    """Reads only the header.

    Example:
        >>> board_of(bytes.fromhex("010011c5 02 01 4000 85090000") + bytes(136)).node
        2
    """
    if match := boards.RUVIEW.match(datagram):
        return _RUVIEW_BOARDS[ord(match[1])]
    if _RUVIEW_FAMILY.match(datagram):
        return Board(format="ruview", has_csi=False)
    if match := boards.ESPECTRE.match(datagram):
        return Board(sender=match[1][::-1].hex(":") if match[1] else None, format="espectre")
    if sender := nexmon.sender_of(datagram):
        return Board(sender=sender.hex(":"), format="nexmon")
    if match := _ESP32_SENDER.search(datagram):
        return _esp32_board(match[1])
    return Board()


@lru_cache(maxsize=1024)
def _esp32_board(sender: bytes) -> Board:
    return Board(sender=sender.decode().lower(), format="esp32")


def stamped(datagram: bytes, unix: float, host: str = "") -> bytes:
    """A datagram with the time of its arrival, as a pcap record that a `Decoder` takes.

    Stored one after another, these open as a file with a clock. `host` is the address that it
    came from, which tells boards apart that have no node, or the same one.
    """
    return pcap.wrap(datagram, unix, host_number(host))


@lru_cache(maxsize=1024)
def host_number(host: str) -> int:
    """The last four bytes of an IP address."""
    return int(ip_address(host or "0.0.0.0")) & 0xFFFFFFFF
