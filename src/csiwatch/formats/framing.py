"""Bytes cut anywhere in, whole records with their times out."""

from typing import IO

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats import records as r
from csiwatch.formats.clock import REPEATED, Clock
from csiwatch.formats.kinds import Batch
from csiwatch.formats.records import REPEATS, Bytes, Format, Integers

HEAD_BYTES = 1 << 12
_YEAR_2001 = 1e9  # an earlier wall clock was never set


class Framer:
    """Follows a format's chain of records, and finds it again after damage.

    Args:
        head: The first bytes of the capture, for its file header.
        offset: How many bytes of the capture come before the first that is pushed.
    """

    def __init__(self, format: Format, head: bytes, *, offset: int = 0) -> None:
        self.format = format
        self.clock = Clock(wraps=format.wraps)
        self.start_unix: float | None = None
        self.first_header = b""
        self._state = np.zeros(r.STATE_SIZE, np.int64)
        self.header = format.preamble(head, self._state)
        self._buffer: bytes | memoryview = b""
        self._at = max(len(self.header) - offset, 0)
        self._stray = max(offset - len(self.header), 0)
        self._lost = self._begun = False
        self._held = np.empty((0, r.COLUMNS), np.int64)

    @property
    def pending(self) -> int:
        """How many of the last bytes are not yet a whole record."""
        return len(self._buffer) - self._at

    def arrives(self, unix: float) -> None:
        """Records without a clock that are pushed from now on get this time."""
        self._state[r.ARRIVAL] = max(self._state[r.ARRIVAL], round(unix * 1e6))

    def skipped(self) -> dict[str, int]:
        damaged, without_csi, unreadable = self._state[: r.TICKS].tolist()
        counts = {
            "stray or cut bytes": 0 if self.format.text else self._stray,
            "damaged records": damaged,
            f"{'lines' if self.format.text else 'records'} without CSI": without_csi,
            self.format.unreadable: unreadable,
            REPEATS: self.clock.repeats,
        }
        return {cause: count for cause, count in counts.items() if count}

    def no_packets(self) -> InputError:
        skipped = ", ".join(f"{count} {cause}" for cause, count in self.skipped().items())
        only = f", only {skipped}" if skipped else ""
        return InputError(f"it has no whole {self.format.name} packet{only}")

    def push(self, more: bytes, *, final: bool = False) -> Batch:
        """The records that are now certain. After `final`, none is held back."""
        self._buffer = b"".join((self._buffer, more, b"\n" * (final and self.format.text)))
        return self._frame(final)

    def read(self, file: IO[bytes], size: int, *, final: bool) -> Batch:
        """`push` of a file's next bytes, which are not copied."""
        held = len(self._buffer)
        room = np.empty(held + size + 1, np.uint8).data
        room[:held] = self._buffer
        end = held + file.readinto(room[held:-1])  # type: ignore[attr-defined]
        room[end] = ord("\n")
        self._buffer = room[: end + (final and self.format.text)].toreadonly()
        return self._frame(final)

    def _frame(self, final: bool) -> Batch:
        data = np.frombuffer(self._buffer, np.uint8)
        rows = self._scan(data, final)
        if not self._begun and len(rows):
            self._begun = True
            self.first_header = bytes(self._buffer[rows[0, r.START] : rows[0, r.VALUES]])
            unix = self.format.wall_clock(bytes(self._buffer), rows[0])
            self.start_unix = unix if unix and unix > _YEAR_2001 else None
        whole = len(rows)
        if whole and not (final or self.format.text):
            whole -= 1  # the last packet may yet turn out to be cut, or gain an antenna
            while rows[whole, r.JOINS]:
                whole -= 1
        repeats = self.clock.repeats
        timed = self.clock.stamp(data, rows[:whole], final=final)
        self._hold(rows[timed:])
        rows = rows[:timed]
        if self.clock.repeats > repeats:
            rows = rows[rows[:, r.TIME] != REPEATED]
        return Batch(data, rows)

    def _scan(self, data: Bytes, final: bool) -> Integers:
        count = len(self._held)
        rows = np.empty((count + 1 + len(data) // r.SMALLEST_RECORD, r.COLUMNS), np.int64)
        rows[:count] = self._held
        while not self._lost or self._search(final):
            self._at, count, lost = self.format.scan(data, self._at, rows, count, self._state)
            if self.pending <= 0 or not (final or (lost and self.pending >= r.LONGEST_HEADER)):
                break
            if count and rows[count - 1, r.END] == self._at:
                # A header inside the last record shows that the record was cut short.
                start = int(rows[count - 1, r.START])
                nearby = bytes(self._buffer[start : self._at + r.LONGEST_HEADER])
                if 0 < (inside := self.format.find(nearby, 1)) < self._at - start:
                    count -= 1
                    self._stray += inside
                    self._at = start + inside
                    continue
            self._lost = True
            self._skip_to(self._at + 1)
        return rows[:count]

    def _search(self, final: bool) -> bool:
        """Move to the next record, or past all the bytes that cannot start one."""
        self._buffer = bytes(self._buffer)
        found = self.format.find(self._buffer, self._at)
        self._lost = found < 0
        end = len(self._buffer) - (0 if final else r.LONGEST_HEADER)
        self._skip_to(max(end, self._at) if self._lost else found)
        return not self._lost

    def _skip_to(self, offset: int) -> None:
        self._stray += offset - self._at
        self._at = offset

    def _hold(self, rows: Integers) -> None:
        """Keep only the bytes of these rows and those not scanned yet."""
        self._held = rows.copy()
        start, end = (int(rows[0, r.START]), int(rows[-1, r.END]) + 1) if len(rows) else (0, 0)
        rest = min(self._at, len(self._buffer))
        end = min(end, rest)
        self._buffer = b"".join((self._buffer[start:end], self._buffer[rest:]))
        self._at += end - start - rest
        if start:
            self._held[:, r.START : r.END + 1] -= start
