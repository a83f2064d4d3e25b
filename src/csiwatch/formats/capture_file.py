"""A capture on disk: as a stream, or as one array, whose shape only its end shows for sure."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats import records as r
from csiwatch.formats import selection
from csiwatch.formats.clock import needed_rate
from csiwatch.formats.following import Follower
from csiwatch.formats.framing import HEAD_BYTES, Framer
from csiwatch.formats.kinds import Batch, Kind, count_senders
from csiwatch.formats.records import Format
from csiwatch.formats.selection import Selection
from csiwatch.formats.senders import Wanted, choose_sender
from csiwatch.recording import Chunk, Recording, Source

BLOCK_BYTES = 3 << 18
_SPARE_ROOM = 1.25  # zeros that are never written take no memory
_MOST_BYTES_OUT_FOR_ONE_IN = 16


class _Survey(NamedTuple):
    chosen: Selection
    shape: tuple[int, int, int, int]
    source: Source
    rate: float | None
    """Set if the clock is of no use."""


class _Result:
    """Room for the chosen packets, filled batch by batch until one does not fit."""

    def __init__(self, chosen: Selection, shape: tuple[int, ...]) -> None:
        self.chosen, self.fits = chosen, True
        self._csi = np.zeros(shape, np.complex64)
        self._times, self._rssi = np.zeros(shape[0]), np.zeros(shape[0], np.float32)
        self._filled = 0

    def add(self, batch: Batch) -> None:
        room = self._csi[self._filled :]
        self.fits &= all(map(int.__le__, self.chosen.shape(batch.kinds), room.shape))
        if self.fits:
            rows = self.chosen.decode(batch, room)
            where = slice(self._filled, self._filled + len(rows))
            self._times[where], self._rssi[where] = rows[:, r.TIME], rows[:, r.RSSI]
            self._filled += len(rows)

    def recording(self, survey: _Survey, *, before: int = 0) -> Recording:
        if not self.fits:
            raise InputError("it changed while it was being read")
        return Recording(
            self._csi[: self._filled],
            selection.seconds(self._times[: self._filled], rate=survey.rate, before=before),
            subcarriers=self.chosen.subcarriers,
            rssi=selection.decibels(self._rssi[: self._filled]),
            source=survey.source,
        )


class CaptureFile:
    def __init__(
        self, file: IO[bytes], format: Format, *, rate: float | None, wanted: Wanted
    ) -> None:
        self._file, self._format, self._rate, self._wanted = file, format, rate, wanted
        self._head = file.read(HEAD_BYTES)
        self._size = file.seek(0, 2)  # what a logger appends from now on is left out

    def read(self) -> Recording:
        """Decodes during the survey, betting that the file goes on as it begins."""
        result: _Result | None = None

        def bet(batch: Batch) -> None:
            nonlocal result
            result = result or self._guess(batch)
            result.add(batch)

        survey = self._survey(bet)
        if not (result and result.fits and result.chosen.reads_as(survey.chosen)):
            result = _Result(survey.chosen, survey.shape)
            for batch in self._batches(Framer(self._format, self._head)):
                result.add(batch)
        return result.recording(survey)

    def chunks(self) -> Iterator[Recording]:
        survey, before = self._survey(lambda batch: None), 0
        for batch in self._batches(Framer(self._format, self._head)):
            if packets := survey.chosen.count(batch.kinds):
                result = _Result(survey.chosen, (packets, *survey.shape[1:]))
                result.add(batch)
                yield result.recording(survey, before=before)
                before += packets

    def follow(self) -> Iterator[Chunk]:
        follower = Follower(Framer(self._format, self._head), wanted=self._wanted, rate=self._rate)
        for batch, final in self._blocks(follower.framer):
            yield from follower.push(batch, final=final)
        follower.framer.clock.check_order()

    def _guess(self, batch: Batch) -> _Result:
        senders = count_senders(batch.kinds)
        sender = choose_sender(senders, self._wanted if self._wanted.among(senders) else Wanted())
        chosen = Selection(self._format, sender, batch.kinds)
        packets, *packet = chosen.shape(batch.kinds)
        likely = _SPARE_ROOM * packets * max(1, self._size / len(batch.data))
        most = _MOST_BYTES_OUT_FOR_ONE_IN * self._size / (8 * np.prod(packet))
        return _Result(chosen, (int(min(likely, most)), *packet))

    def _survey(self, visit: Callable[[Batch], None]) -> _Survey:
        framer = Framer(self._format, self._head)
        kinds: Counter[Kind] = Counter()
        for batch in filter(len, self._batches(framer)):
            kinds.update(batch.kinds)
            visit(batch)
        if not kinds:
            raise framer.no_packets()
        senders = count_senders(kinds)
        chosen = Selection(self._format, choose_sender(senders, self._wanted), kinds)
        unused = senders[chosen.sender] - chosen.count(kinds)
        source = chosen.describe(framer, dict(senders.most_common()), unused=unused)
        framer.clock.check_order()
        rate = needed_rate(self._rate) if framer.clock.stands_still else None
        return _Survey(chosen, chosen.shape(kinds), source, rate)

    def _batches(self, framer: Framer) -> Iterator[Batch]:
        return (batch for batch, _ in self._blocks(framer))

    def _blocks(self, framer: Framer) -> Iterator[tuple[Batch, bool]]:
        """Each batch, and whether it is the last."""
        # glibc keeps freed memory only up to twice the largest array that it has seen. Without
        # this one, which is never touched, the pages of every block would be asked for anew.
        np.empty(min(8 * BLOCK_BYTES, 4 * self._size), np.uint8)
        self._file.seek(0)
        for left in range(self._size, 0, -BLOCK_BYTES):
            final = left <= BLOCK_BYTES
            yield framer.read(self._file, min(left, BLOCK_BYTES), final=final), final
