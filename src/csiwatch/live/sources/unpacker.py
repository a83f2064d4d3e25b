"""From the bytes of many streams, one after another, to chunks on one clock."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import NamedTemporaryFile
from typing import IO

from csiwatch.errors import InputError
from csiwatch.formats import Decoder, follow
from csiwatch.formats.files import LONG_LOOK
from csiwatch.formats.options import ReadOptions
from csiwatch.live.outputs.recorder import Recorder
from csiwatch.recording import GAP_S, Chunk, Silence

MOST_SPOOLED_BYTES = 1 << 30


class Unpacker:
    """Decodes and records a link's bytes. Its clock goes on across restarts, after a gap.

    With `spools`, bytes that can't be decoded as they arrive (tables, arrays and gzip) are kept,
    and read as a file when their stream ends.
    """

    def __init__(self, reading: ReadOptions, recorder: Recorder | None, *, spools: bool) -> None:
        self._reading, self._recorder, self._spools = reading, recorder, spools
        self._spool: IO[bytes] | None = None
        self._begin(b"")
        self._latest: float | None = None
        self._latest_at = 0.0

    def feed(self, data: bytes) -> list[Chunk]:
        try:
            # A file's records must begin this early too, so searching on would only cost time.
            is_file = self._spool is not None and self._spool.tell() > LONG_LOOK
            chunks = [] if is_file else self._decoder.follow(data)
        finally:
            if self._recorder:
                decoder = self._decoder
                self._recorder.write(data, header=decoder.header, pending=decoder.pending)
        self._is_decoded |= bool(chunks)
        if self._is_decoded:
            self.close()
        elif self._spools:
            self._spool = self._spool or NamedTemporaryFile()  # noqa: SIM115
            if self._spool.tell() + len(data) > MOST_SPOOLED_BYTES:
                raise InputError("no packet in the first GiB: give so large an array as a file")
            self._spool.write(data)
        return self._on_link_clock(chunks)

    def restart(self, *, same_header: bool) -> Iterator[Chunk]:
        """End this stream, and give its last chunks."""
        header, last = self._decoder.header if same_header else b"", []
        with suppress(InputError):
            last = self._decoder.follow(b"", final=True)
        try:
            yield from self._on_link_clock(last)
            for chunk in () if last else self._spooled():
                yield from self._on_link_clock([chunk])
        finally:
            self._begin(header)

    def abandon(self) -> None:
        """Give up a stream that went wrong, and go on after its header."""
        self._begin(self._decoder.header)

    def close(self) -> None:
        if self._spool:
            self._spool.close()
            self._spool = None

    def _begin(self, header: bytes) -> None:
        self.close()
        self._decoder = Decoder(
            rate=self._reading.get("rate"),
            sender=self._reading.get("sender"),
            node=self._reading.get("node"),
        )
        self._decoder.feed(header)
        self._is_decoded = False
        self._offset: float | None = None
        if self._recorder:
            self._recorder.restart(header)

    def _spooled(self) -> Iterable[Chunk]:
        if self._spool:
            self._spool.flush()
            try:
                yield from follow(self._spool.name, **self._reading)
            except InputError as error:
                raise InputError(str(error).removeprefix(f"{self._spool.name}: ")) from None

    def _on_link_clock(self, chunks: list[Chunk]) -> list[Chunk]:
        if not (chunks := list(filter(len, chunks))):
            return chunks
        end = chunks[-1].until if isinstance(chunks[-1], Silence) else float(chunks[-1].times[-1])
        if self._offset is None:
            away_s = time.monotonic() - self._latest_at - end
            self._offset = 0.0 if self._latest is None else self._latest + max(away_s, 2 * GAP_S)
        self._latest, self._latest_at = end + self._offset, time.monotonic()
        return [chunk.shifted(self._offset) for chunk in chunks] if self._offset else chunks
