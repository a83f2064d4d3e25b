"""Pipes, files that grow, and captures played again."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event as Flag
from time import monotonic
from typing import BinaryIO

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats import Decoder
from csiwatch.live.sources.base import READ_BYTES, Source, rest_after
from csiwatch.recording import Recording

_STEP_S = 0.05


class Pipe(Source):
    """A named pipe, or standard input if there is no `path`."""

    endless = False

    def __init__(self, path: Path | None) -> None:
        if path is None and os.isatty(0):
            raise InputError("standard input is a terminal: pipe a capture into `csiwatch live -`")
        self._path = path

    def read(self, stop: Flag) -> Iterator[bytes]:
        with open(self._path or 0, "rb", buffering=0, closefd=bool(self._path)) as pipe:
            while not stop.is_set() and (data := pipe.read(READ_BYTES)):
                yield data
                rest_after(data, stop)


class GrowingFile(Source):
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
            file.seek(start)
            last = _bytes_before(file)
            yield header
            # A file that was emptied may have outgrown its old size by the next look.
            while not stop.is_set() and _bytes_before(file) == last:
                if data := file.read(READ_BYTES):
                    last = (last + data[-256:])[-256:]
                    yield data
                elif not os.path.samestat(os.fstat(file.fileno()), self._path.stat()):
                    return
                if len(data) < READ_BYTES:
                    stop.wait(_STEP_S)


def _bytes_before(file: BinaryIO) -> bytes:
    count = min(256, file.tell())
    file.seek(-count, os.SEEK_CUR)
    return file.read(count)


class Replay(Source):
    """Packets at `speed` times their own pace, or as fast as they are taken."""

    endless = False
    replayed = True

    def __init__(self, chunks: Iterable[Recording], *, speed: float | None = None) -> None:
        self._chunks = chunks
        self.speed, self.punctual = speed, bool(speed and speed >= 1)

    def read(self, stop: Flag) -> Iterator[Recording]:
        began = math.nan
        for chunk in self._chunks:
            if not self.speed:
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
