"""What every source has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from threading import Event as Flag

from csiwatch.live.sources.inbox import Piece
from csiwatch.recording import Chunk

PAUSE_S = 0.015
"""A reader rests this long after a small read, so that it wakes for batches, not packets."""

POLL_S = 0.2
"""The longest that a reader waits before it looks whether it should stop."""

READ_BYTES = 1 << 20


class LiveSource(ABC):
    """Where a link's data comes from."""

    endless = True
    """When a stream ends or fails, another is waited for."""
    piped = False
    """The bytes may be a stored file, of any format."""
    lossy = False
    """The sender cannot be made to wait, so under overload data is dropped."""
    replayed = False
    """The data is already stored, so it is not recorded."""
    punctual = True
    """Data comes about when it was measured, so a long wait for it is a radio's silence."""
    missed = 0
    """Packets that the operating system dropped before they could be read."""

    put: Callable[[Piece], None]
    """Set by the link, for a source that another thread feeds."""

    @abstractmethod
    def read(self, stop: Flag) -> Iterator[bytes | Chunk]:
        """One unbroken stream, cut anywhere, until it ends or `stop` is set."""

    def close(self) -> None:  # noqa: B027
        """Release what the constructor took."""


def rest_after(data: bytes, stop: Flag, pause_s: float = PAUSE_S) -> None:
    if len(data) < 2048:
        stop.wait(pause_s)
