"""Radios that stream over TCP or HTTP, at the one address that the user gave."""

import os
import select
import socket
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from threading import Event as Flag

from csiwatch.errors import InputError
from csiwatch.live.sources.base import POLL_S, READ_BYTES, LiveSource, rest_after

HANDOVER_S = 2.0
"""A link has one peer. Another may take its place once it has been silent for this long."""

_ANSWER_S = 10.0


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


class Tcp(LiveSource):
    """Each connection is a stream. A sender that lost power never closes its own."""

    def __init__(self, host: str, port: int) -> None:
        self.socket = bind(host, port, socket.SOCK_STREAM)
        self.socket.setblocking(False)

    def close(self) -> None:
        self.socket.close()

    def read(self, stop: Flag) -> Iterator[bytes]:
        while not is_readable(self.socket):
            if stop.is_set():
                return
        with self.socket.accept()[0] as connection:
            heard = time.monotonic()
            while not stop.is_set():
                if is_readable(connection):
                    if not (data := connection.recv(READ_BYTES)):
                        return
                    yield data
                    rest_after(data, stop)
                    heard = time.monotonic()
                elif time.monotonic() - heard > HANDOVER_S and is_readable(self.socket, 0):
                    return


class Http(LiveSource):
    """A board that streams its records as the answer to a GET, as later ESPectre does."""

    def __init__(self, host: str, port: int, path: str) -> None:
        self._host, self._port, self._path = host, port, path

    def read(self, stop: Flag) -> Iterator[bytes]:
        try:
            with closing(HTTPConnection(self._host, self._port, timeout=_ANSWER_S)) as connection:
                connection.request("GET", self._path)
                answer = connection.getresponse()
                if answer.status != 200:
                    raise OSError(f"the board answered with status {answer.status}")
                while not stop.is_set() and (data := answer.read1(READ_BYTES)):
                    yield data
        except HTTPException as error:
            raise OSError(f"the board's answer broke off ({type(error).__name__})") from error
        raise OSError("the board ended its stream")  # so that it is not asked again at once


def is_readable(connection: socket.socket, wait_s: float = POLL_S) -> bool:
    return bool(select.select([connection], [], [], wait_s)[0])
