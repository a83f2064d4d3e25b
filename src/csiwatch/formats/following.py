"""From a capture's bytes to the packets of one link, in one pass: for files and streams alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csiwatch.formats import records as r
from csiwatch.formats import selection
from csiwatch.formats.clock import GAP_US, needed_rate, stands_still
from csiwatch.formats.framing import Batch, Framer
from csiwatch.formats.pacing import LONGEST_DELAY_US
from csiwatch.formats.records import Integers
from csiwatch.formats.selection import Kind, Selection, count_kinds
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

    def push(self, data: bytes | memoryview, *, final: bool) -> Iterator[Chunk]:
        """The last chunk after `final` is empty, and has the whole capture's `source`."""
        batches = [batch for batch in [self.framer.push(data, final=final)] if len(batch.rows)]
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
        for batch in batches:
            yield from self._follow(batch, self._choice)
        if final:
            choose_sender(self._senders, self._wanted)  # refuses one that never came
            yield from self._decode(Batch(np.empty(0, np.uint8), np.empty((0, r.COLUMNS), int)))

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
            self._rate = needed_rate(self._given_rate, because="its clock stands still")
        opening = rows[:length]
        times, senders = opening[:, r.TIME], opening[:, r.SENDER]
        choice = SenderChoice(times, senders, wanted=self._wanted, goes_on=length < len(rows))
        if choice.sender in senders:
            self._selection = Selection(self.framer.format, choice.sender, count_kinds(opening))
        return choice

    def _follow(self, batch: Batch, choice: SenderChoice) -> Iterator[Chunk]:
        rows = batch.rows
        kept = choice.keep(rows[:, r.TIME], rows[:, r.SENDER])
        for sender, packets in selection.count_senders(count_kinds(rows)).items():
            is_known = sender in self._senders or sender == choice.sender
            if is_known or len(self._senders) < _MOST_SENDERS - 1:
                self._senders[sender] += packets
        own = rows if kept.all() else rows[kept]
        for run in np.split(own, np.flatnonzero(np.diff(own[:, r.SENDER])) + 1) if len(own) else ():
            sender = int(run[0, r.SENDER])
            if not self._selection or self._selection.sender != sender:
                self._selection = Selection(self.framer.format, sender, count_kinds(run[:1]))
                self._window.clear()
            for part in self._reviewed(run):
                yield from filter(len, self._decode(Batch(batch.data, part)))
        settled = rows[-1, r.TIME] - LONGEST_DELAY_US * self.framer.format.bursty
        if not self._rate and settled > self._last_us:
            yield Silence(float(settled / SECOND))

    def _reviewed(self, rows: Integers) -> Iterator[Integers]:
        """One sender's rows, cut where the subcarriers may change."""
        kinds = count_kinds(rows)
        while len(rows):
            times = rows[:, r.TIME]
            if times[0] >= self._window_end:
                self._review()
            assert self._selection
            all_fit = all(map(self._selection.takes, [*kinds, *self._window]))
            self._window_end = (int(times[-1 if all_fit else 0]) // _WINDOW_US + 1) * _WINDOW_US
            begin, end = np.searchsorted(times, [self._window_end - _WINDOW_US, self._window_end])
            if begin:
                self._window.clear()
            self._window.update(count_kinds(rows[begin:end]))
            resume = np.searchsorted(times[:end], self._resume_us)
            self._unused += int((rows[:resume, r.JOINS] == 0).sum())
            yield rows[resume:end]
            rows = rows[end:]

    def _review(self) -> None:
        window, self._window, current = self._window, Counter(), self._selection
        if current and (heard := window.total()) > 2 and 4 * current.count(window) < heard:
            better = Selection(self.framer.format, current.sender, window)
            if better.count(window) > 2 * current.count(window):
                self._selection, self._resume_us = better, self._last_us + GAP_US + 1000

    def _decode(self, batch: Batch) -> Iterator[Recording]:
        if not (self._selection and self._choice):
            return
        kinds = count_kinds(batch.rows)
        csi = np.zeros(self._selection.shape(kinds), np.complex64)
        rows = self._selection.decode(batch, kinds, csi)
        self._unused += kinds.total() - len(rows)
        self._last_us = int(rows[-1, r.TIME]) if len(rows) else self._last_us
        self._packets += len(rows)
        source = self._selection.describe(self.framer, self._senders, unused=self._unused)
        yield Recording(
            csi,
            selection.seconds(rows[:, r.TIME], rate=self._rate, before=self._packets - len(rows)),
            subcarriers=self._selection.subcarriers,
            rssi=selection.decibels(rows[:, r.RSSI]),
            source=replace(source, notes=(*self._choice.changes, *source.notes)),
        )
