"""The bounded buffer between the thread that reads a source and the one that judges it."""

from collections.abc import Callable
from enum import Enum
from itertools import groupby
from threading import Condition
from typing import Any

from csiwatch.recording import Chunk, Recording

CAPACITY_BYTES = 8 << 20
"""Half a minute of the fastest common radios, or a minute and a half of a full serial line."""
COMPILING_BYTES = 120 << 20
"""So much more is kept of what arrives while the compiler works, which is no overload."""

_BATCH_BYTES = 256 << 10
_WAITING_BYTES = 1 << 20


class Break(Enum):
    """What follows does not continue what came before. The value says why."""

    RESTART = "the source was closed or restarted"
    OVERLOAD = "packets were dropped, because this machine could not keep up"
    END = "the input ended"


Piece = bytes | Chunk | Break


class Inbox:
    """When full, a `lossy` inbox drops its backlog; any other makes the reader wait."""

    def __init__(self, *, lossy: bool, is_compiling: Callable[[], bool] = bool) -> None:
        self.dropped_bytes = 0
        self._lossy, self._is_compiling = lossy, is_compiling
        self._pieces: list[Piece] = []
        self._size = self._excused = 0
        self._closed = False
        self._changed = Condition()

    def put(self, piece: Piece) -> None:
        with self._changed:
            if not self._lossy:
                self._changed.wait_for(lambda: self._size < _WAITING_BYTES or self._closed)
            elif self._size >= CAPACITY_BYTES + min(self._excused, COMPILING_BYTES):
                # All at once: that makes one gap instead of many, and catches up with the present.
                restarted = Break.RESTART in self._pieces
                self._pieces = [Break.OVERLOAD, Break.RESTART] if restarted else [Break.OVERLOAD]
                self.dropped_bytes += self._size
                self._size = self._excused = 0
            if self._closed:
                return
            self._pieces.append(piece)
            if isinstance(piece, bytes):
                self._size += len(piece)
                self._excused += len(piece) * self._is_compiling()
            elif isinstance(piece, Recording):
                self._size += piece.csi.nbytes
            if not self._lossy and self._is_urgent():
                self._changed.notify_all()

    def take(self, wait_s: float) -> list[Piece]:
        """All that arrives within `wait_s`, its bytes joined; sooner if there is much."""
        with self._changed:
            self._changed.wait_for(self._is_urgent, wait_s)
            pieces, self._pieces, self._size, self._excused = self._pieces, [], 0, 0
            self._changed.notify_all()
        joined: list[Piece] = []
        for kind, group in groupby(pieces, type):
            run: list[Any] = list(group)
            joined += [b"".join(run)] if kind is bytes else run
        return [piece for piece in joined if piece != b""]

    @property
    def has_backlog(self) -> bool:
        return self._size >= _BATCH_BYTES

    def close(self) -> None:
        """Nobody will take any more, so the reader must not wait."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _is_urgent(self) -> bool:
        return self.has_backlog or self._pieces[-1:] == [Break.END]
