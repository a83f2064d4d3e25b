"""Pipes, files that grow, and captures played again."""

import math
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event as Flag
from time import monotonic

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats import Decoder
from csiwatch.live.sources.base import READ_BYTES, LiveSource, rest_after
from csiwatch.recording import Chunk, Silence

_STEP_S = 0.05
_OVERLAP = 256


class Pipe(LiveSource):
    """A named pipe, or standard input if there is no `path`."""

    piped = True

    def __init__(self, path: Path | None) -> None:
        if path is None and (sys.stdin is None or os.isatty(0)):
            raise InputError(
                "nothing is piped in: the source - reads a capture from standard input"
            )
        self._path = path
        # The pipe of a shell's `<(command)` has no name that a second writer could open.
        self.endless = path is not None and not re.match("/dev/(fd/|stdin)|/proc/", str(path))

    def read(self, stop: Flag) -> Iterator[bytes]:
        with open(self._path or 0, "rb", buffering=0, closefd=bool(self._path)) as pipe:
            while not stop.is_set() and (data := pipe.read(READ_BYTES)):
                yield data
                rest_after(data, stop)


class GrowingFile(LiveSource):
    """What is appended to a file from now on; all of it, once it is emptied or replaced."""

    def __init__(self, path: Path, *, rate: float | None) -> None:
        self._path = path
        self._header, self._start = b"", 0
        with suppress(FileNotFoundError, InputError), path.open("rb") as file:
            # The old packets were reported by an earlier run. Only their file header is needed.
            decoder = Decoder(rate=rate)
            if decoder.feed(file.read(READ_BYTES)) or decoder.finish():
                self._header, self._start = decoder.header, file.seek(0, os.SEEK_END)

    def read(self, stop: Flag) -> Iterator[bytes]:
        header, start = self._header, self._start
        self._header, self._start = b"", 0
        with self._path.open("rb", buffering=0) as file:
            file.seek(max(0, start - _OVERLAP))
            last = file.read(min(start, _OVERLAP))
            yield header
            while not stop.is_set():
                # Each read repeats the last bytes: an emptied file may already have grown again.
                file.seek(-len(last), os.SEEK_CUR)
                data = file.read(READ_BYTES)
                if not data.startswith(last):
                    return
                if len(data) > len(last):
                    yield data[len(last) :]
                    last = data[-_OVERLAP:]
                elif not os.path.samestat(os.fstat(file.fileno()), self._path.stat()):
                    return
                if len(data) < READ_BYTES:
                    stop.wait(_STEP_S)


class Replay(LiveSource):
    """Packets at `speed` times their own pace, or as fast as they are taken."""

    endless = False
    replayed = True

    def __init__(self, chunks: Iterable[Chunk], *, speed: float | None = None) -> None:
        self._chunks = chunks
        self.speed, self.punctual = speed, bool(speed and speed >= 1)

    def read(self, stop: Flag) -> Iterator[Chunk]:
        began = math.nan
        for chunk in self._chunks:
            if not self.speed or isinstance(chunk, Silence):
                yield chunk
                continue
            while len(chunk):
                if math.isnan(began):
                    began = monotonic() - chunk.times[0] / self.speed
                if stop.wait(_STEP_S):
                    return
                due = np.searchsorted(chunk.times, (monotonic() - began) * self.speed, "right")
                if due:
                    yield chunk[:due]
                    chunk = chunk[due:]
