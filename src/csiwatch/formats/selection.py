"""Decoding just one sender's packets, on one set of subcarriers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats import records as r
from csiwatch.formats.framing import Framer
from csiwatch.formats.kinds import Batch, Kind, Kinds
from csiwatch.formats.pacing import Pacer
from csiwatch.formats.records import Format, Integers, Layout
from csiwatch.formats.senders import sender_name, sender_notes
from csiwatch.recording import Source

_MOST_CANDIDATES = 8
_WORTH_LOSING = 0.1  # this share of the packets may be left out to keep more subcarriers


class Selection:
    """One sender's packets, on the subcarriers that nearly all of them have."""

    def __init__(self, format: Format, sender: int, kinds: Kinds) -> None:
        self.sender = sender
        self._format = format
        self._sources: dict[int, Layout | None] = {}
        codes: Counter[int] = Counter()
        for kind, packets in kinds.items():
            if kind.sender == sender:
                codes[kind.layout] += packets
        layouts = {code: format.layout(code) for code, _ in codes.most_common(_MOST_CANDIDATES)}
        reach = {
            code: sum(codes[other] for other in layouts if self._narrow(layouts[other], target))
            for code, target in layouts.items()
        }
        enough = [
            code for code in reach if reach[code] >= (1 - _WORTH_LOSING) * max(reach.values())
        ]
        self._code = max(enough, key=lambda code: len(layouts[code].positions))
        self._target = layouts[self._code]
        self.subcarriers = self._target.subcarriers
        self._mixes_widths = False
        self._megahertz: int | None = None
        self._pacer = Pacer()

    def reads_as(self, other: "Selection") -> bool:
        return (self.sender, self._code) == (other.sender, other._code)

    def takes(self, kind: Kind) -> bool:
        if kind.sender != self.sender:
            return False
        if kind.layout not in self._sources:
            layout = self._format.layout(kind.layout)
            self._sources[kind.layout] = self._narrow(layout, self._target)
            self._mixes_widths |= self._format.one_shape and layout.grid != self._target.grid
        return self._sources[kind.layout] is not None

    def count(self, kinds: Kinds) -> int:
        return sum(packets for kind, packets in kinds.items() if self.takes(kind))

    def shape(self, kinds: Kinds) -> tuple[int, int, int, int]:
        """The room that the selected packets of these kinds need."""
        packets, rx, tx = 0, 1, 1
        for kind in filter(self.takes, kinds):
            packets, rx, tx = packets + kinds[kind], max(rx, kind.rx), max(tx, kind.tx)
        return packets, len(self._target.positions), rx, tx

    def room(self, kinds: Kinds) -> NDArray[np.complex64]:
        """For `decode`. It is cleared only if the packets would not fill it."""
        return (np.empty if self._format.fills else np.zeros)(self.shape(kinds), np.complex64)

    def decode(self, batch: Batch, csi: NDArray[np.complex64]) -> Integers:
        """Write the selected packets into their `room`, or larger zeros. Returns their rows."""
        rows = batch.rows
        taken = [kind for kind in batch.kinds if self.takes(kind)]
        codes = {kind.layout for kind in taken}
        if len(taken) < len(batch.kinds):
            rows = rows[(rows[:, r.SENDER] == self.sender) & np.isin(rows[:, r.LAYOUT], [*codes])]
        begins = (
            None if sum(batch.kinds[it] for it in taken) == len(rows) else rows[:, r.JOINS] == 0
        )
        rows[:, r.PACKET] = np.arange(len(rows)) if begins is None else begins.cumsum() - 1
        for code in codes:
            if source := self._sources[code]:
                some = rows if len(codes) == 1 else rows[rows[:, r.LAYOUT] == code]
                source.unpack(batch.data, some, source.positions, csi.view(np.float32))
        if self._format.bursty:
            self._pacer.pace(rows := rows.copy())
        return rows if begins is None else rows[begins]

    def describe(
        self, framer: Framer, senders: Mapping[int, int], *, unused: int, notes: Sequence[str] = ()
    ) -> Source:
        """`unused` counts the sender's packets that were not selected; `notes` come first."""
        skipped = framer.skipped() | ({r.OTHER_SUBCARRIERS: unused} if unused else {})
        notes = [*notes, *sender_notes(self.sender, senders), *framer.clock.notes()]
        if self._mixes_widths:
            notes.append("it mixes 20 and 40 MHz packets; subcarrier numbers are those of most")
        if self._megahertz is None:
            self._megahertz = self._format.megahertz(framer.first_header, self._code)
        return Source(
            self._format.name,
            sender_name(self.sender) if self.sender else None,
            {sender_name(sender): senders[sender] for sender in senders} if any(senders) else {},
            skipped,
            tuple(notes),
            framer.start_unix,
            1e6 * self._megahertz or None,
        )

    def _narrow(self, layout: Layout, target: Layout) -> Layout | None:
        """How to read the target's subcarriers from a layout, if it has them all."""
        if self._format.one_shape:
            return layout
        if layout.grid != target.grid:
            return None
        if layout.subcarriers is None or target.subcarriers is None:
            unnumbered = layout.subcarriers is target.subcarriers
            alike = unnumbered and np.array_equal(layout.positions, target.positions)
            return layout if alike else None
        shared = np.isin(layout.subcarriers, target.subcarriers)
        if shared.sum() < len(target.subcarriers):
            return None
        return Layout(layout.unpack, target.subcarriers, layout.positions[shared], layout.grid)


def seconds(microseconds: NDArray[Any], *, rate: float | None, before: int) -> NDArray[np.float64]:
    """The times of packets: by the clock, or at a `rate` after `before` earlier ones."""
    return np.arange(before, before + len(microseconds)) / rate if rate else microseconds / 1e6


def decibels(rssi: NDArray[Any]) -> NDArray[np.float32] | None:
    """An `RSSI` column in dBm, with NaN for packets that lack it; `None` if all do."""
    levels = rssi.astype(np.float32) / np.float32(100)
    if not (unknown := np.count_nonzero(levels == 0)):
        return levels if len(levels) else None
    return np.where(levels, levels, np.nan) if unknown < len(levels) else None
