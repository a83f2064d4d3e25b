"""From a capture's bytes to the packets of one link, in one pass: for files and streams alike."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from csiwatch.formats import records as r
from csiwatch.formats import selection
from csiwatch.formats.clock import RESUME_US, needed_rate, stands_still
from csiwatch.formats.framing import Framer
from csiwatch.formats.kinds import Batch, Kind, count_kinds
from csiwatch.formats.pacing import LONGEST_DELAY_US
from csiwatch.formats.selection import Selection
from csiwatch.formats.senders import SECOND, SenderChoice, Wanted, choose_sender, opening_length
from csiwatch.recording import Chunk, Recording, Silence

_WINDOW_US = 2 * SECOND  # the subcarriers are reviewed this often
_MOST_SENDERS = 256
_CLOCK_RECORDS = 256  # enough to tell that a clock stands still
_MOST_OPENING_RECORDS = 1 << 15


class Follower:
    """Holds back the opening, chooses a sender and subcarriers from it, and then decodes.

    It changes subcarriers, after a gap, when most of the sender's packets no longer fit.
    """

    def __init__(self, framer: Framer, *, wanted: Wanted, rate: float | None) -> None:
        self.framer, self._wanted, self._given_rate = framer, wanted, rate
        self._opening: list[Batch] = []
        self._choice: SenderChoice | None = None
        self._selection: Selection | None = None
        self._rate: float | None = None
        self._senders: Counter[int] = Counter()
        self._window: Counter[Kind] = Counter()
        self._window_end = _WINDOW_US
        self._last_us = self._resume_us = self._packets = self._unused = 0

    def push(self, batch: Batch, *, final: bool) -> Iterator[Chunk]:
        """Its framer's next batch. After `final`, an empty chunk has the whole `source`."""
        batches = [batch] if batch else []
        if self._choice is None:
            self._opening += batches
            if batches or (final and self._opening):
                self._choice = self._open(final=final)
            if self._choice is None:
                if final:
                    raise self.framer.no_packets()
                return
            batches, self._opening = self._opening, []
            yield Silence(0.0)
        for each in batches:
            yield from self._follow(each, self._choice)
        if final:
            choose_sender(self._senders, self._wanted)  # refuses one that never came
            if self._selection:
                yield self._decode(batch.part(0, 0), self._choice)

    def _open(self, *, final: bool) -> SenderChoice | None:
        rows = np.concatenate([batch.rows for batch in self._opening])
        length = min(opening_length(rows[:, r.TIME], rows[:, r.SENDER]), _MOST_OPENING_RECORDS)
        first = rows[: min(length, _CLOCK_RECORDS)]
        clocks = first[first[:, r.JOINS] == 0, r.CLOCK]
        if is_timeless := stands_still(int(np.count_nonzero(np.diff(clocks))), len(clocks)):
            length = len(first)
        if length == len(rows) and not final:
            return None
        if is_timeless:
            self._rate = needed_rate(self._given_rate)
        opening = rows[:length]
        times, senders = opening[:, r.TIME], opening[:, r.SENDER]
        choice = SenderChoice(times, senders, wanted=self._wanted, goes_on=length < len(rows))
        if choice.sender in senders:
            self._selection = Selection(self.framer.format, choice.sender, count_kinds(opening))
        return choice

    def _follow(self, batch: Batch, choice: SenderChoice) -> Iterator[Chunk]:
        rows = batch.rows
        kept = choice.keep(rows[:, r.TIME], rows[:, r.SENDER])
        for kind, packets in batch.kinds.items():
            sender = kind.sender
            is_known = sender in self._senders or sender == choice.sender
            if is_known or len(self._senders) < _MOST_SENDERS - 1:
                self._senders[sender] += packets
        own = batch if np.count_nonzero(kept) == len(rows) else Batch(batch.data, rows[kept])
        for run in _by_sender(own):
            sender = next(iter(run.kinds)).sender
            if not self._selection or self._selection.sender != sender:
                self._selection = Selection(self.framer.format, sender, run.part(0, 1).kinds)
                self._window.clear()
            for part in self._reviewed(run):
                if chunk := self._decode(part, choice):
                    yield chunk
        settled = int(rows[-1, r.TIME]) - LONGEST_DELAY_US * self.framer.format.bursty
        if not self._rate and settled > self._last_us:
            yield Silence(settled / SECOND)

    def _reviewed(self, run: Batch) -> Iterator[Batch]:
        """One sender's rows, cut where the subcarriers may change."""
        start = 0
        while len(times := run.rows[start:, r.TIME]):
            if times[0] >= self._window_end:
                self._review()
            assert self._selection
            all_fit = all(map(self._selection.takes, [*run.kinds, *self._window]))
            self._window_end = (int(times[-1 if all_fit else 0]) // _WINDOW_US + 1) * _WINDOW_US
            moments = self._window_end - _WINDOW_US, self._window_end, self._resume_us
            begin, end, resume = (start + it for it in times.searchsorted(moments).tolist())
            if begin > start:
                self._window.clear()
            self._window.update(run.part(begin, end).kinds)
            if (resume := min(resume, end)) > start:
                self._unused += sum(run.part(start, resume).kinds.values())
            yield run.part(resume, end)
            start = end

    def _review(self) -> None:
        window, self._window, current = self._window, Counter(), self._selection
        if current and (heard := window.total()) > 2 and 4 * current.count(window) < heard:
            better = Selection(self.framer.format, current.sender, window)
            if better.count(window) > 2 * current.count(window):
                self._selection, self._resume_us = better, self._last_us + RESUME_US

    def _decode(self, batch: Batch, choice: SenderChoice) -> Recording:
        assert self._selection
        csi = self._selection.room(batch.kinds)
        rows = self._selection.decode(batch, csi)
        self._unused += sum(batch.kinds.values()) - len(rows)
        self._last_us = int(rows[-1, r.TIME]) if len(rows) else self._last_us
        self._packets += len(rows)
        return Recording(
            csi,
            selection.seconds(rows[:, r.TIME], rate=self._rate, before=self._packets - len(rows)),
            subcarriers=self._selection.subcarriers,
            rssi=selection.decibels(rows[:, r.RSSI]),
            source=self._selection.describe(
                self.framer, self._senders, unused=self._unused, notes=choice.changes
            ),
        )


def _by_sender(batch: Batch) -> list[Batch]:
    """Cut wherever the sender changes."""
    if len({kind.sender for kind in batch.kinds}) < 2:
        return [batch] if batch else []
    changes = np.flatnonzero(np.diff(batch.rows[:, r.SENDER])) + 1
    return [batch.part(*ends) for ends in pairwise([0, *changes.tolist(), len(batch)])]
