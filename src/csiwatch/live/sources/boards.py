"""Boards that send to one UDP port. Each goes to the link that claims it, and none are mixed."""

from __future__ import annotations

import math
import socket
import struct
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from threading import Event as Flag
from typing import NamedTuple

from csiwatch.errors import InputError
from csiwatch.formats.datagrams import Board, board_of, host_number, stamped
from csiwatch.formats.senders import parse_sender, sender_name
from csiwatch.live.config import LinkConfig
from csiwatch.live.sources.base import PAUSE_S, LiveSource
from csiwatch.live.sources.inbox import Break
from csiwatch.live.sources.network import HANDOVER_S, address_of, bind, is_readable
from csiwatch.live.trouble import logger

BYSTANDER_S = 10.0
"""A board that was heard beside a link's own for this long is another, and never replaces it."""
SOCKET_BUFFER_BYTES = 4 << 20
_FORGOTTEN_S = 60.0
_MOST_PEERS = 256
_BATCH = 256
_ONE_SHOTS = 8  # this many ports with one datagram each are one program that keeps no socket
_LISTED_AFTER = 20  # datagrams
_WITHOUT_CLOCK = ("ruview", "espectre", "nexmon")
_SO_MEMINFO = 55  # Linux: a socket's counters, of which the ninth is its drops


class PeerKey(NamedTuple):
    host: str
    port: int
    node: int | None
    sender: str | None
    """Set only if a link asks for it: a board may hear many senders, on one clock."""


@dataclass(eq=False)
class Peer:
    """One board, as far as its datagrams tell."""

    key: PeerKey
    first_heard: float
    heard: float
    datagrams: int = 0
    format: str | None = None
    link: BoardSource | None = None


class BoardSource(LiveSource):
    """One link's share of a port. The port's thread puts its datagrams into the link."""

    lossy = True

    def __init__(self, port: SharedPort, link: LinkConfig) -> None:
        self.socket, self.name, self.node = port.socket, link.name, link.node
        self.sender = link.sender and sender_name(parse_sender(link.sender))
        self.address = link.address and str(ip_address(link.address))
        self.peer: Peer | None = None

    @property
    def wishes(self) -> tuple[object, ...]:
        return self.node, self.sender, self.address

    def read(self, stop: Flag) -> Iterator[bytes]:
        stop.wait()
        yield from ()

    def close(self) -> None:
        self.socket.close()

    def would_take(self, peer: Peer, now: float) -> bool:
        key, own = peer.key, self.peer
        facts = key.node, key.sender, key.host
        if any(wish not in (None, fact) for wish, fact in zip(self.wishes, facts, strict=True)):
            return False
        if own is None or (own.format is None and own.datagrams < _ONE_SHOTS and peer.format):
            return True
        is_other = peer.first_heard < own.heard - BYSTANDER_S or (
            peer.format == own.format == "ruview" and key.node != own.key.node
        )
        return now - own.heard > HANDOVER_S and not is_other


class SharedPort:
    """`run` reads the port for all of its links."""

    def __init__(self, source: str, host: str, port: int) -> None:
        self.socket = bind(host, port, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        with suppress(OSError):  # Linux caps the size; other systems refuse it
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BUFFER_BYTES)
        self._source = source if port else f"udp://{address_of(self.socket)}"
        self._links: list[BoardSource] = []
        self._senders: set[str | None] = set()
        self._peers: dict[PeerKey, Peer] = {}
        self._latest: dict[tuple[str, int], Peer] = {}
        self._portless: set[str] = set()
        self._epoch = time.time() - time.monotonic()  # a later step of the system's clock is no gap

    def add(self, link: LinkConfig) -> BoardSource:
        source = BoardSource(self, link)
        if twin := next((it for it in self._links if it.wishes == source.wishes), None):
            raise InputError(
                f"{twin.name} and {link.name} share a source: "
                "tell their boards apart with node, sender or address"
            )
        self._links = sorted([*self._links, source], key=lambda it: it.wishes.count(None))
        self._senders |= {source.sender} - {None}
        return source

    def unclaimed(self) -> list[str]:
        """For each board that sends and that no link takes, the settings that would add it."""
        recent = time.monotonic() - HANDOVER_S
        peers = [it for it in [*self._peers.values()] if not it.link and it.heard > recent]
        return [self._settings_for(it) for it in peers if it.datagrams >= _LISTED_AFTER]

    def run(self, stop: Flag) -> None:
        while not stop.is_set():
            if is_readable(self.socket):
                count, needs_arrival_times = self._read_batch()
                # Boards without a clock or a counter are timed by arrival, so they must not wait.
                if count < _BATCH // 2 and not needs_arrival_times:
                    stop.wait(PAUSE_S)

    def _read_batch(self) -> tuple[int, bool]:
        parts: dict[BoardSource, list[bytes]] = defaultdict(list)
        count, has_nexmon = 0, False
        with suppress(BlockingIOError, ConnectionError):
            while count < _BATCH:
                datagram, (host, port, *_) = self.socket.recvfrom(65_507)
                count, now = count + 1, time.monotonic()
                for data, board in self._records(datagram):
                    peer = self._peer(host, port, board, now)
                    if not peer.link and (link := self._claim(peer, now)):
                        parts.pop(link, None)  # those of the board that it had before
                    if peer.link:
                        has_nexmon |= board.format == "nexmon"
                        parts[peer.link].append(self._as_stored(data, board, host, now))
        for link, pieces in parts.items():
            link.put(b"".join(pieces))
        self._count_missed()
        return count, has_nexmon

    def _records(self, datagram: bytes) -> list[tuple[bytes, Board]]:
        board = board_of(datagram)
        if board.format == "esp32" and self._senders:
            return [(line, board_of(line)) for line in datagram.splitlines(keepends=True)]
        return [(datagram, board)] if board.has_csi else []

    def _peer(self, host: str, port: int, board: Board, now: float) -> Peer:
        port = 0 if host in self._portless else port
        # What starts no record goes on from the one before.
        peer = None if board.format else self._latest.get((host, port))
        if not peer:
            node = board.node
            if board.format == "espectre" and not board.sender:  # only its address names it
                node = host_number(host) & 0xFF
            key = PeerKey(host, port, node, board.sender if board.sender in self._senders else None)
            peer = self._latest[host, port] = self._peers.get(key) or self._meet(key, now)
        peer.first_heard = min(peer.first_heard, now)
        peer.heard, peer.datagrams = now, peer.datagrams + 1
        peer.format = board.format or peer.format
        return peer

    def _meet(self, key: PeerKey, now: float) -> Peer:
        same = [it for it in self._peers.values() if it.key._replace(port=key.port) == key]
        if sum(it.datagrams == 1 for it in same) >= _ONE_SHOTS and key.port:
            self._portless = {*[*self._portless][-_MOST_PEERS:], key.host}
            for peer in same:
                peer.heard = -math.inf
            key = key._replace(port=0)
        if len(self._peers) >= _MOST_PEERS:
            kept = sorted(self._peers.values(), key=lambda it: (not it.link, -it.datagrams))
            alive = [it for it in kept if it.link or now - it.heard < _FORGOTTEN_S]
            self._peers, self._latest = {it.key: it for it in alive[: _MOST_PEERS // 2]}, {}
        return self._peers.setdefault(key, Peer(key, now, now))

    def _claim(self, peer: Peer, now: float) -> BoardSource | None:
        link = next((link for link in self._links if link.would_take(peer, now)), None)
        if not link:
            if peer.datagrams == _LISTED_AFTER:
                logger.warning(
                    f"no link takes the board at {peer.key.host}; these settings would add it:\n"
                    + self._settings_for(peer)
                )
            return None
        if link.peer:
            link.peer.link = None
            if link.peer.datagrams >= _ONE_SHOTS:
                link.put(Break.RESTART)
                # It was silent meanwhile, so if it returns it is new, and no bystander.
                link.peer.first_heard = math.inf
        link.peer, peer.link = peer, link
        return link

    def _as_stored(self, datagram: bytes, board: Board, host: str, now: float) -> bytes:
        """The bytes that a file of its format would hold."""
        if board.format in _WITHOUT_CLOCK:
            return stamped(datagram, self._epoch + now, host)
        # An ESP32 may leave the line end to the datagram's end.
        is_whole_line = board.format == "esp32" and datagram.endswith((b"]", b']"'))
        return datagram + b"\n" if is_whole_line else datagram

    def _settings_for(self, peer: Peer) -> str:
        host, _, node, _ = peer.key
        others = [it.key for it in [*self._peers.values()] if it is not peer]
        lines = [f'source = "{self._source}"']
        if node is not None:
            lines.append(f"node = {node}")
        if node is None or any(it.node == node and it.host != host for it in others):
            lines.append(f'address = "{host}"')
        if any((it.host, it.node) == (host, node) and it.port != peer.key.port for it in others):
            lines.append("# another board has this address too: give each its own node or port")
        name = f"node-{node}" if node is not None else f"board-{host_number(host) & 0xFF}"
        return "\n".join([f"[links.{name}]", *lines])

    def _count_missed(self) -> None:
        """The system does not say whose datagrams it dropped, so each link gets a share."""
        if sys.platform == "linux":
            with suppress(OSError, struct.error):
                counters = self.socket.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36)
                if missed := struct.unpack("9I", counters)[8]:
                    for link in self._links:
                        link.missed = math.ceil(missed / len(self._links))
