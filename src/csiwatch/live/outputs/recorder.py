"""A link's raw bytes, saved in files that each open on their own."""

import os
import re
import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from csiwatch.live.trouble import Trouble

FILE_BYTES = 64 << 20
FILE_S = 3600.0
RESERVE_BYTES = 200 << 20
"""No file is begun on a disk with less room than this, so that events can still be stored."""
RETRY_S = 10.0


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
                self.close()
                self._open()
                self._append(opening)
            is_full = self._file and self._file.tell() + whole >= self._file_bytes
            if whole > 0 and (is_full or time.monotonic() >= self._due):
                data, self._next = data[:whole], (header, data[whole:])
            self._append(data)
        except OSError as error:
            self.trouble.report(error)
            self._next, self._due = None, time.monotonic() + RETRY_S
            self.close()

    def restart(self, header: bytes) -> None:
        """What comes next is another stream, and goes into a new file after `header`."""
        self.close()
        self._next = header, b""

    def close(self) -> None:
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
