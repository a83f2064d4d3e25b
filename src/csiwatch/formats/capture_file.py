"""A capture on disk, in two passes: one to choose a link, one to decode it."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

import numpy as np

from csiwatch.formats import links
from csiwatch.formats.clock import needed_rate
from csiwatch.formats.framing import HEAD_BYTES, Batch, Framer
from csiwatch.formats.links import Kind, Link, count_kinds
from csiwatch.formats.records import Format
from csiwatch.recording import Recording

BLOCK_BYTES = 1 << 19


class CaptureFile:
    def __init__(
        self, file: IO[bytes], format: Format, *, rate: float | None, sender: int | None
    ) -> None:
        self._file, self._format = file, format
        self._size = file.seek(0, 2)  # what a logger appends from now on is left out
        file.seek(0)
        self._head = file.read(HEAD_BYTES)
        self._kinds: Counter[Kind] = Counter()
        framer = Framer(format, self._head)
        for batch in self._batches(framer):
            self._kinds.update(count_kinds(batch.rows))
        if not self._kinds:
            raise framer.no_packets()
        senders = links.count_senders(self._kinds)
        self._link = Link(format, links.choose_sender(senders, sender), self._kinds)
        taken = self._link.count(self._kinds)
        self._source = self._link.describe(
            framer, dict(senders.most_common()), unused=senders[self._link.sender] - taken
        )
        self._rate = None
        if framer.clock.stands_still:
            self._rate = needed_rate(rate, because="its clock stands still")

    def read(self) -> Recording:
        csi = self._link.allocate(self._kinds)
        times, rssi = np.empty(len(csi)), np.full(len(csi), np.nan, np.float32)
        filled = 0
        for batch in self._batches(Framer(self._format, self._head)):
            rows = self._link.decode(batch, count_kinds(batch.rows), csi[filled:])
            times[filled : filled + len(rows)] = links.times_of(
                rows, rate=self._rate, before=filled
            )
            if (levels := links.rssi_of(rows)) is not None:
                rssi[filled : filled + len(rows)] = levels
            filled += len(rows)
        return Recording(
            csi[:filled],
            times[:filled],
            subcarriers=self._link.subcarriers,
            rssi=None if np.isnan(rssi).all() else rssi[:filled],
            source=self._source,
        )

    def chunks(self) -> Iterator[Recording]:
        filled = 0
        every_slot = dict.fromkeys(self._kinds, 0)
        for batch in self._batches(Framer(self._format, self._head)):
            kinds = count_kinds(batch.rows)
            csi = self._link.allocate(every_slot | kinds)
            if len(rows := self._link.decode(batch, kinds, csi)):
                yield Recording(
                    csi,
                    links.times_of(rows, rate=self._rate, before=filled),
                    subcarriers=self._link.subcarriers,
                    rssi=links.rssi_of(rows),
                    source=self._source,
                )
            filled += len(rows)

    def _batches(self, framer: Framer) -> Iterator[Batch]:
        for start in range(0, self._size, BLOCK_BYTES):
            self._file.seek(start)
            block = self._file.read(min(BLOCK_BYTES, self._size - start))
            yield framer.push(block, final=start + BLOCK_BYTES >= self._size)
