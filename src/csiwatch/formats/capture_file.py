"""A capture on disk. Only its end shows for sure which sender and subcarriers to use."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats import links
from csiwatch.formats import records as r
from csiwatch.formats.clock import needed_rate
from csiwatch.formats.framing import HEAD_BYTES, Batch, Framer
from csiwatch.formats.links import Kind, Link, count_kinds
from csiwatch.formats.records import Format
from csiwatch.formats.senders import choose_sender
from csiwatch.recording import Recording, Source

BLOCK_BYTES = 1 << 19
_SPARE_ROOM = 1.25  # zeros that are never written take no memory
_MOST_BYTES_OUT_FOR_ONE_IN = 16


class _Survey(NamedTuple):
    link: Link
    shape: tuple[int, int, int, int]
    source: Source
    rate: float | None
    """Set if the clock is of no use."""


class _Result:
    """Room for a link's packets, filled batch by batch until one does not fit."""

    def __init__(self, link: Link, shape: tuple[int, ...]) -> None:
        self.link, self.fits = link, True
        self._csi = np.zeros(shape, np.complex64)
        self._times, self._rssi = np.zeros(shape[0]), np.zeros(shape[0], np.float32)
        self._filled = 0

    def add(self, batch: Batch, kinds: Counter[Kind]) -> None:
        room = self._csi[self._filled :]
        self.fits &= all(map(int.__le__, self.link.shape(kinds), room.shape))
        if self.fits:
            rows = self.link.decode(batch, kinds, room)
            where = slice(self._filled, self._filled + len(rows))
            self._times[where], self._rssi[where] = rows[:, r.TIME], rows[:, r.RSSI]
            self._filled += len(rows)

    def recording(self, survey: _Survey, *, before: int = 0) -> Recording:
        if not self.fits:
            raise InputError("it changed while it was being read")
        return Recording(
            self._csi[: self._filled],
            links.seconds(self._times[: self._filled], rate=survey.rate, before=before),
            subcarriers=self.link.subcarriers,
            rssi=links.decibels(self._rssi[: self._filled]),
            source=survey.source,
        )


class CaptureFile:
    def __init__(
        self, file: IO[bytes], format: Format, *, rate: float | None, sender: int | None
    ) -> None:
        self._file, self._format, self._rate, self._sender = file, format, rate, sender
        self._head = file.read(HEAD_BYTES)
        self._size = file.seek(0, 2)  # what a logger appends from now on is left out

    def read(self) -> Recording:
        """Decodes during the survey, betting that the file goes on as it begins."""
        result: _Result | None = None

        def bet(batch: Batch, kinds: Counter[Kind]) -> None:
            nonlocal result
            result = result or self._guess(batch, kinds)
            result.add(batch, kinds)

        survey = self._survey(bet)
        if not (result and result.fits and result.link.reads_as(survey.link)):
            result = _Result(survey.link, survey.shape)
            for batch in self._batches(Framer(self._format, self._head)):
                result.add(batch, count_kinds(batch.rows))
        return result.recording(survey)

    def chunks(self) -> Iterator[Recording]:
        survey, before = self._survey(lambda batch, kinds: None), 0
        for batch in self._batches(Framer(self._format, self._head)):
            kinds = count_kinds(batch.rows)
            if packets := survey.link.count(kinds):
                result = _Result(survey.link, (packets, *survey.shape[1:]))
                result.add(batch, kinds)
                yield result.recording(survey, before=before)
                before += packets

    def _guess(self, batch: Batch, kinds: Counter[Kind]) -> _Result:
        senders = links.count_senders(kinds)
        sender = choose_sender(senders, self._sender if self._sender in senders else None)
        link = Link(self._format, sender, kinds)
        packets, *packet = link.shape(kinds)
        likely = _SPARE_ROOM * packets * max(1, self._size / len(batch.data))
        most = _MOST_BYTES_OUT_FOR_ONE_IN * self._size / (8 * np.prod(packet))
        return _Result(link, (int(min(likely, most)), *packet))

    def _survey(self, visit: Callable[[Batch, Counter[Kind]], None]) -> _Survey:
        framer = Framer(self._format, self._head)
        kinds: Counter[Kind] = Counter()
        for batch in self._batches(framer):
            if in_batch := count_kinds(batch.rows):
                kinds.update(in_batch)
                visit(batch, in_batch)
        if not kinds:
            raise framer.no_packets()
        senders = links.count_senders(kinds)
        link = Link(self._format, choose_sender(senders, self._sender), kinds)
        unused = senders[link.sender] - link.count(kinds)
        source = link.describe(framer, dict(senders.most_common()), unused=unused)
        rate = None
        if framer.clock.stands_still:
            rate = needed_rate(self._rate, because="its clock stands still")
        return _Survey(link, link.shape(kinds), source, rate)

    def _batches(self, framer: Framer) -> Iterator[Batch]:
        # With a new block for each read, the allocator gives up its pages and asks for them again.
        block = memoryview(bytearray(min(BLOCK_BYTES, self._size)))
        self._file.seek(0)
        for left in range(self._size, 0, -BLOCK_BYTES):
            size = self._file.readinto(block[:left])  # type: ignore[attr-defined]
            yield framer.push(block[:size], final=left <= BLOCK_BYTES)
