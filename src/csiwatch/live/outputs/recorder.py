"""A link's raw bytes, saved in files that each open on their own."""

import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO

from csiwatch.live.trouble import Trouble

FILE_BYTES = 64 << 20
FILE_S = 3600.0
RESERVE_BYTES = 200 << 20
"""No file is begun on a disk with less room than this, so that events can still be stored."""
RETRY_S = 10.0
MOST_QUEUED_BYTES = 16 << 20
_CLOSING_S = 5.0


class Recorder:
    """A failing disk pauses the recording and nothing else."""

    def __init__(self, folder: Path, link: str, *, limit_mb: float | None = None) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.trouble = Trouble(f"{link}: recording")
        self._folder, self._link = folder, link
        self._limit = limit_mb and limit_mb * 1e6
        self._file_bytes = min(FILE_BYTES, self._limit / 4) if self._limit else FILE_BYTES
        self._file: BinaryIO | None = None
        self._due = 0.0
        # The next file's header, and its start of a record. None while no new file is wanted.
        self._next: tuple[bytes, bytes] | None = b"", b""

    def write(self, data: bytes, *, header: bytes, pending: int) -> None:
        """`pending` bytes of the stream are not yet a whole record; a new file needs `header`."""
        whole = len(data) - pending
        try:
            if self._next:
                opening, self._next = b"".join(self._next), None
                self._close_file()
                self._open()
                self._append(opening)
            is_full = self._file and self._file.tell() + whole >= self._file_bytes
            if whole > 0 and (is_full or time.monotonic() >= self._due):
                data, self._next = data[:whole], (header, data[whole:])
            self._append(data)
        except OSError as error:
            self.trouble.report(error)
            self._next, self._due = None, time.monotonic() + RETRY_S
            self._close_file()

    def restart(self, header: bytes) -> None:
        """What comes next is another stream, and goes into a new file after `header`."""
        self._close_file()
        self._next = header, b""

    def close(self) -> None:
        self._close_file()

    def _close_file(self) -> None:
        if self._file:
            with suppress(OSError), self._file:
                self._file.write(self._next[1] if self._next else b"")
            with suppress(OSError):
                if not (path := Path(self._file.name)).stat().st_size:
                    path.unlink()
        self._file = None

    def _open(self) -> None:
        self._delete_oldest()
        if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
            raise OSError("paused, because the disk is almost full")
        path = self._folder / f"{self._link}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.dat"
        self._file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._due = time.monotonic() + FILE_S

    def _append(self, data: bytes) -> None:
        if self._file and data:
            self._file.write(data)
            self._file.flush()
            self.trouble.clear()

    def _delete_oldest(self) -> None:
        if not self._limit:
            return
        ours = re.compile(rf"{self._link}-\d{{8}}T\d{{6}}\.\d{{6}}Z\.dat")
        room = self._limit - self._file_bytes
        for path in sorted(self._folder.iterdir(), reverse=True):
            if ours.fullmatch(path.name):
                room -= path.stat().st_size
                if room < 0:
                    path.unlink()


class QueuedRecorder(Recorder):
    """Writes on its own thread, since radios share theirs and none may wait for a stalled disk."""

    def __init__(self, folder: Path, link: str, *, limit_mb: float | None = None) -> None:
        super().__init__(folder, link, limit_mb=limit_mb)
        self._jobs: SimpleQueue[tuple[Callable[[], None], int] | None] = SimpleQueue()
        self._queued_bytes = self._done_bytes = 0  # each is changed by one thread only
        self._is_paused = False
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def write(self, data: bytes, *, header: bytes, pending: int) -> None:
        waiting = self._queued_bytes - self._done_bytes
        if self._is_paused and not waiting and pending < len(data):
            self._is_paused, data = False, data[len(data) - pending :]
            self.restart(header)
        if waiting > MOST_QUEUED_BYTES and not self._is_paused:
            self._is_paused = True
            self.trouble.report("paused, because the disk is too slow")
        if not self._is_paused:
            self._queued_bytes += len(data)
            job = partial(super().write, data, header=header, pending=pending)
            self._jobs.put((job, len(data)))

    def restart(self, header: bytes) -> None:
        self._jobs.put((partial(super().restart, header), 0))

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(_CLOSING_S)

    def _work(self) -> None:
        for job, size in iter(self._jobs.get, None):
            job()
            self._done_bytes += size
        self._close_file()
