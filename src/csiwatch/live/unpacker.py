"""From the bytes of many streams, one after another, to packets on one clock."""

import time
from contextlib import suppress
from dataclasses import replace

from csiwatch.errors import InputError
from csiwatch.formats import Decoder
from csiwatch.live.config import LinkConfig
from csiwatch.live.recorder import Recorder
from csiwatch.recording import GAP_S, Recording


class Unpacker:
    """Decodes and records a link's bytes. Its clock goes on across restarts, after a gap."""

    def __init__(self, link: LinkConfig, recorder: Recorder | None) -> None:
        self._link, self._recorder = link, recorder
        self._decoder = self._new_decoder()
        self._offset: float | None = 0.0
        self._latest: float | None = None
        self._latest_at = 0.0

    def feed(self, data: bytes) -> list[Recording]:
        try:
            return self._on_link_clock(self._decoder.feed(data))
        finally:
            if self._recorder:
                decoder = self._decoder
                self._recorder.write(data, header=decoder.header, pending=decoder.pending)

    def restart(self, *, same_header: bool) -> list[Recording]:
        """End this stream, and return its last packets."""
        last = []
        with suppress(InputError):
            last = self._on_link_clock(self._decoder.finish())
        header = self._decoder.header if same_header else b""
        self._decoder, self._offset = self._new_decoder(), None
        self._decoder.feed(header)
        if self._recorder:
            self._recorder.restart(header)
        return last

    def _new_decoder(self) -> Decoder:
        return Decoder(rate=self._link.rate, sender=self._link.sender)

    def _on_link_clock(self, chunks: list[Recording]) -> list[Recording]:
        if not chunks:
            return chunks
        if self._offset is None:
            away_s = time.monotonic() - self._latest_at - float(chunks[-1].times[-1])
            self._offset = 0.0 if self._latest is None else self._latest + max(away_s, 2 * GAP_S)
        for chunk in chunks if self._offset else ():
            chunk.times = chunk.times + self._offset
            if (start_unix := chunk.source.start_unix) is not None:
                chunk.source = replace(chunk.source, start_unix=start_unix - self._offset)
        self._latest, self._latest_at = float(chunks[-1].times[-1]), time.monotonic()
        return chunks
