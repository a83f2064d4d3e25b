"""Keeping to one link in a stream whose future is unknown."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from csiwatch.formats import links
from csiwatch.formats import records as r
from csiwatch.formats.clock import GAP_US
from csiwatch.formats.framing import Batch, Framer
from csiwatch.formats.links import Kind, Link, count_kinds
from csiwatch.formats.senders import choose_sender
from csiwatch.recording import Recording

_WINDOW_US = 2_000_000  # the choice is reviewed this often
_MEMORY = 0.9  # how much of a sender's packet rate one window leaves as it was
_ABANDONED_US = 60_000_000
_MOST_SENDERS = 256


class Follower:
    """Decodes the link that opens a stream, and moves to another only for a clear reason.

    It changes subcarriers when most of the sender's packets no longer fit. It changes sender for
    one that is twice as busy, or after a minute of silence for one at least half as busy. So a
    radio that dies is reported as lost, and a neighbour's beacons never stand in for it.
    """

    def __init__(
        self, framer: Framer, opening: Counter[Kind], *, wanted: int | None, rate: float | None
    ) -> None:
        self._framer, self._wanted, self._rate = framer, wanted, rate
        senders = links.count_senders(opening)
        absent = wanted is not None and wanted not in senders and any(senders)
        self._link = None
        if not absent:
            self._link = Link(framer.format, choose_sender(senders, wanted), opening)
        self._senders: Counter[int] = Counter()
        self._activity: dict[int, float] = {}
        self._usual = 0.0  # packets in a window from the link's sender, while it is heard
        self._window: Counter[Kind] = Counter()
        self._window_end = _WINDOW_US
        self._last_us = 0
        self._resume_us = 0
        self._packets = self._unused = 0

    def check_heard(self) -> None:
        if self._link is None:
            choose_sender(self._senders, self._wanted)

    def decode(self, batch: Batch) -> Iterator[Recording]:
        rows = batch.rows
        while len(rows):
            if rows[0, r.TIME] >= self._window_end:
                self._review(int(rows[0, r.TIME]))
            # Cut where a decision changes, so that the packets do not depend on the batches.
            waiting = rows[0, r.TIME] < self._resume_us
            until = min(self._resume_us, self._window_end) if waiting else self._window_end
            cut = np.searchsorted(rows[:, r.TIME], until)
            if chunk := self._decode(Batch(batch.data, rows[:cut]), waiting=waiting):
                yield chunk
            rows = rows[cut:]

    def _decode(self, batch: Batch, *, waiting: bool) -> Recording | None:
        kinds = count_kinds(batch.rows)
        self._window.update(kinds)
        if self._link is None and any(kind.sender == self._wanted for kind in kinds):
            first = batch.rows[batch.rows[:, r.SENDER] == self._wanted][:1]
            self._link = Link(self._framer.format, int(first[0, r.SENDER]), count_kinds(first))
        link = self._link
        for kind, packets in kinds.items():
            ours = link is not None and kind.sender == link.sender
            if ours or kind.sender in self._senders or len(self._senders) < _MOST_SENDERS:
                self._senders[kind.sender] += packets
            if link and ours and (waiting or not link.takes(kind)):
                self._unused += packets
        if link is None or waiting:
            return None
        csi = np.zeros(link.shape(kinds), np.complex64)
        rows = link.decode(batch, kinds, csi)
        if not len(rows):
            return None
        self._last_us = int(rows[-1, r.TIME])
        self._packets += len(rows)
        return Recording(
            csi,
            links.seconds(rows[:, r.TIME], rate=self._rate, before=self._packets - len(rows)),
            subcarriers=link.subcarriers,
            rssi=links.decibels(rows[:, r.RSSI]),
            source=link.describe(self._framer, self._senders, unused=self._unused),
        )

    def _review(self, now_us: int) -> None:
        window, self._window = self._window, Counter()
        self._window_end = (now_us // _WINDOW_US + 1) * _WINDOW_US
        if self._link is None:
            return
        senders = links.count_senders(window)
        self._activity = {
            sender: activity
            for sender in self._activity | senders
            if (activity := _smoothed(self._activity.get(sender, 0), senders[sender])) > 0.05
        }
        sender = self._link.sender
        if heard := senders[sender]:
            self._usual = _smoothed(self._usual, heard) if self._usual else heard
        rival = max(senders, key=lambda other: self._activity.get(other, 0), default=sender)
        needed = self._usual * (0.5 if now_us - self._last_us > _ABANDONED_US else 2)
        if self._wanted is None and rival != sender and self._activity.get(rival, 0) > needed:
            self._usual = senders[rival]
            self._change(Link(self._framer.format, rival, window))
        elif heard > 2 and 4 * self._link.count(window) < heard:
            link = Link(self._framer.format, sender, window)
            if link.count(window) > 2 * self._link.count(window):
                self._change(link)

    def _change(self, link: Link) -> None:
        self._link = link
        self._resume_us = self._last_us + GAP_US + 1000


def _smoothed(usual: float, latest: int) -> float:
    return _MEMORY * usual + (1 - _MEMORY) * latest
