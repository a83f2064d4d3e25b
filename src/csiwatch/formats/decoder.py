"""A live stream of unknown format, decoded as it arrives."""

import codecs
import time
from collections.abc import Callable

from csiwatch.errors import InputError
from csiwatch.formats.captures import recognise
from csiwatch.formats.clock import check_rate
from csiwatch.formats.following import Follower
from csiwatch.formats.framing import HEAD_BYTES, Framer
from csiwatch.formats.senders import Wanted
from csiwatch.recording import Chunk, Recording, packets_of


class Decoder:
    """Turns the bytes of any capture format, cut anywhere, into chunks of packets.

    The stream may start in mid-record and hold garbage. Memory stays bounded however long it is.
    Datagrams without a clock are timed by `rate`, or else by when they are fed.

    It gives the packets and times of `read`, but takes no arrays, tables or gzip. It holds back the
    first 1.1 s (8 s if several senders are heard) to choose a sender and subcarriers. Then it runs
    one packet behind, and three more after a jump of the clock. Every 2 s it reviews the
    subcarriers, and changes them when three quarters of the packets no longer fit.

    Chunks share one clock: seconds since the stream's first packet. A restart of the radio's
    clock, and a change of sender or subcarriers, show as a gap. Chunks may differ in how many
    antennas and streams they have room for, and the `source` of each has the counts so far.

    Args:
        rate: Packets a second, used if the stream's clock stands still.
        sender: The address of the sender to use, instead of the busiest.
        node: The board to use, instead of the busiest.

    Example:
        >>> from csiwatch.simulation import Home
        >>> data = b"".join(Home(0, radio="esp32").walk(0).capture())
        >>> decoder = Decoder()
        >>> chunks = decoder.feed(data[:70_000]) + decoder.feed(data[70_000:]) + decoder.finish()
        >>> sum(map(len, chunks)) == data.count(b"CSI_DATA,")
        True
    """

    def __init__(
        self, *, rate: float | None = None, sender: str | None = None, node: int | None = None
    ) -> None:
        check_rate(rate)
        self._rate = rate
        self._wanted = Wanted.parse(sender, node)
        self._boot_unix = time.time() - time.monotonic()
        self._head = self._unknown = b""
        self._seen = 0
        self._translate: Callable[[bytes], bytes] | None = None
        self._follower: Follower | None = None

    @property
    def header(self) -> bytes:
        """What must precede later bytes of this stream to make them a file of their own."""
        return self._follower.framer.header if self._follower else b""

    @property
    def pending(self) -> int:
        """How many of the last bytes fed are not yet a whole record."""
        return max(self._follower.framer.pending, 0) if self._follower else len(self._unknown)

    def feed(self, data: bytes) -> list[Recording]:
        """The packets that these bytes complete."""
        return packets_of(self.follow(data))

    def finish(self) -> list[Recording]:
        """The packets still held back. Raises `InputError` if the bytes held no packet at all."""
        return packets_of(self.follow(b"", final=True))

    def follow(self, data: bytes, *, final: bool = False) -> list[Chunk]:
        """`feed` and `finish` for a `Pipeline`, which also hears when the sender is silent."""
        if self._translate:
            data = self._translate(data)
        if self._follower is None:
            data = self._recognise(data)
        if self._follower:
            if self._rate is None:
                self._follower.framer.arrives(self._boot_unix + time.monotonic())
            batch = self._follower.framer.push(data, final=final)
            return list(self._follower.push(batch, final=final))
        if final and self._seen:
            raise InputError(
                "the stream is in no capture format that csiwatch knows; "
                "arrays and tables can only be read as files"
            )
        return []

    def _recognise(self, data: bytes) -> bytes:
        """Make the framer once a record shows the format. Returns the bytes that it should get."""
        self._head += data[: HEAD_BYTES - len(self._head)]
        self._seen += len(data)
        data = self._unknown + data
        is_start = self._translate is None and self._seen == len(data)
        if is_start and data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            decoder = codecs.getincrementaldecoder("utf-16")(errors="replace")
            self._translate = lambda data: decoder.decode(data).encode()
            self._head, self._unknown, self._seen = b"", b"", 0
            return self._recognise(self._translate(data))
        if format := recognise(data):
            framer = Framer(format, self._head, offset=self._seen - len(data))
            self._follower = Follower(framer, wanted=self._wanted, rate=self._rate)
        self._unknown = data[-2 * HEAD_BYTES :]
        return data
