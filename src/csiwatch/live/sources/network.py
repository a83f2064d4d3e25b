"""Radios that send over UDP or TCP, to the one address that the user gave."""

import os
import select
import socket
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Event as Flag

from csiwatch.errors import InputError
from csiwatch.formats.captures import pcap
from csiwatch.live.sources.base import PAUSE_S, POLL_S, READ_BYTES, LiveSource, rest_after
from csiwatch.live.trouble import Trouble

_HANDOVER_S = 2.0
"""A link has one peer. Another may take its place once it has been silent for this long."""

_BATCH = 256
_SO_MEMINFO = 55  # Linux: a socket's counters, of which the ninth is its drops


def bind(host: str, port: int, kind: socket.SocketKind) -> socket.socket:
    """A socket on exactly that address; a TCP socket is already listening."""
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
    try:
        if kind == socket.SOCK_STREAM and os.name == "posix":
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((host, port))
        if kind == socket.SOCK_STREAM:
            bound.listen()
    except (OSError, TypeError) as error:
        bound.close()
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from error
    return bound


def address_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Listener(LiveSource):
    kind: socket.SocketKind

    def __init__(self, host: str, port: int) -> None:
        self.socket = bind(host, port, self.kind)
        self.socket.setblocking(False)

    def close(self) -> None:
        self.socket.close()

    def _wait_for_peer(self, stop: Flag) -> bool:
        while not stop.is_set():
            if _readable(self.socket):
                return True
        return False


class Tcp(Listener):
    """Each connection is a stream. A sender that lost power never closes its own."""

    kind = socket.SOCK_STREAM

    def read(self, stop: Flag) -> Iterator[bytes]:
        if not self._wait_for_peer(stop):
            return
        with self.socket.accept()[0] as connection:
            heard = time.monotonic()
            while not stop.is_set():
                if _readable(connection):
                    if not (data := connection.recv(READ_BYTES)):
                        return
                    yield data
                    rest_after(data, stop)
                    heard = time.monotonic()
                elif time.monotonic() - heard > _HANDOVER_S and _readable(self.socket, 0):
                    return


class Udp(Listener):
    """Datagrams are joined into the bytes that a file of their format would hold."""

    kind = socket.SOCK_DGRAM
    lossy = True

    def __init__(self, host: str, port: int) -> None:
        super().__init__(host, port)
        with suppress(OSError):  # Linux caps the size; other systems refuse it
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self._second_peer = Trouble(f"udp://{address_of(self.socket)}")

    def read(self, stop: Flag) -> Iterator[bytes]:
        peer, heard, nexmon = None, 0.0, False
        epoch = time.time() - time.monotonic()  # a later step of the system's clock is no gap
        while self._wait_for_peer(stop):
            parts = []
            for datagram, host in self._waiting():
                now = time.monotonic()
                if peer not in (None, host):
                    if now - heard > _HANDOVER_S:
                        return
                    self._second_peer.report("a second host is ignored; give each its own port")
                    continue
                peer, heard = host, now
                if not nexmon and _is_nexmon(datagram):
                    nexmon = True
                    parts.append(pcap.FILE_HEADER)
                parts.append(pcap.wrap(datagram, epoch + now) if nexmon else _ended(datagram))
            self._count_missed()
            yield b"".join(parts)
            # Nexmon's only clock is the time of arrival, so its packets must not wait.
            if not nexmon and len(parts) < _BATCH // 4:
                stop.wait(PAUSE_S)

    def _waiting(self) -> Iterator[tuple[bytes, str]]:
        with suppress(BlockingIOError):
            for _ in range(_BATCH):
                datagram, address = self.socket.recvfrom(65_507)
                yield datagram, address[0]

    def _count_missed(self) -> None:
        if sys.platform == "linux":
            with suppress(OSError, struct.error):
                counters = self.socket.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36)
                self.missed = struct.unpack("9I", counters)[8]


def _readable(connection: socket.socket, wait_s: float = POLL_S) -> bool:
    return bool(select.select([connection], [], [], wait_s)[0])


def _is_nexmon(datagram: bytes) -> bool:
    return datagram[:2] == b"\x11\x11" and len(datagram) >= 18 + 4 * 64


def _ended(datagram: bytes) -> bytes:
    """An ESP32 may leave the line end to the datagram's end."""
    whole_line = datagram.endswith((b"]", b']"')) and b"CSI_DATA" in datagram
    return datagram + b"\n" if whole_line else datagram
