"""One radio link: a thread that reads its source, and a thread that judges what was read."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from threading import Event as Flag
from typing import TYPE_CHECKING, Any

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.intervals import Interval
from csiwatch.live.config import LinkConfig
from csiwatch.live.detector import Detector, State
from csiwatch.live.events import Event
from csiwatch.live.inbox import Break, Inbox, Piece
from csiwatch.live.recorder import Recorder
from csiwatch.live.silence import Silence
from csiwatch.live.sources import Source
from csiwatch.live.spool import Spool
from csiwatch.live.trouble import Trouble, logger
from csiwatch.live.unpacker import Unpacker
from csiwatch.live.waterfall import Waterfall
from csiwatch.recording import Recording

if TYPE_CHECKING:
    from csiwatch.live.residents import Residents

TICK_S = 0.1
"""Packets are judged in batches this far apart: a call costs far more than a packet."""
REOPEN_S = 1.0
STALLED_S = 15.0
"""A link that has judged nothing for this long no longer knows what the room does."""
_OVERLOAD_REPORT_S = 10.0
_RATE_WINDOW_S = 3.0


class Link:
    def __init__(
        self,
        config: LinkConfig,
        source: Source,
        emit: Callable[[Event], None],
        *,
        residents: Residents | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.name, self.source = config.name, source
        self.waterfall = Waterfall()
        self.judges_walks = bool(residents and config.verdicts)
        on_walk = self._judge_walk if self.judges_walks else None
        self.detector = Detector(config.name, emit, on_walk, sensitivity=config.sensitivity)
        self._config, self._residents, self._recorder = config, residents, recorder
        self._inbox = Inbox(lossy=source.lossy)
        self._unpacker = Unpacker(config, recorder)
        self._source_trouble, self._data_trouble = Trouble(self.name), Trouble(self.name)
        self._read_error: CsiwatchError | OSError | None = None
        self._latest: Recording | None = None
        self._arrivals: deque[tuple[float, int]] = deque(maxlen=1000)
        self._packets = self.received_bytes = 0
        self._silence, self._spool = Silence(source, config.silence_s), Spool()
        self._watched_at = time.monotonic()
        self._reported_drops, self._drops_reported_at = 0, -math.inf

    def read(self, stop: Flag) -> None:
        """Move the source's data into the inbox, and reopen it for as long as it may return."""
        while not stop.is_set():
            delivered = False
            try:
                for piece in self.source.read(stop):
                    self._source_trouble.clear()
                    self._inbox.put(piece)
                    delivered = True
                    if stop.is_set():
                        return
            except (CsiwatchError, OSError) as error:
                if not self.source.endless:
                    self._read_error = error
                elif not stop.is_set():
                    self._source_trouble.report(error)
            if not self.source.endless:
                self._inbox.put(Break.END)
                return
            if delivered and not stop.is_set():
                self._inbox.put(Break.RESTART)
            if self._source_trouble.message:
                stop.wait(REOPEN_S)

    def watch(self, stop: Flag) -> None:
        """Judge the inbox until the input ends or `stop` is set. Raises if the input was bad."""
        try:
            stopping = False
            while not stopping:
                stopping, self._watched_at = stop.is_set(), time.monotonic()
                pieces = self._inbox.take(0 if stopping else TICK_S)
                # Time spent computing is not the radio's silence. A flood of garbage is.
                waited = min(time.monotonic() - self._watched_at, TICK_S)
                self._silence.wait(TICK_S if self.source.endless else waited)
                self._report_drops(every_s=0 if stopping else _OVERLOAD_REPORT_S)
                for piece in pieces:
                    if piece is Break.END:
                        self._finish()
                        return
                    self._take(piece)
                if self._silence.is_loss:
                    self.detector.lose(self._cause_of_silence())
                    self._silence.restart()
            self._push(self._unpacker.restart(same_header=False))
        finally:
            self._inbox.close()
            self._spool.close()
            self.detector.interrupt()
            if self._recorder:
                self._recorder.close()

    def abandon(self, reason: str) -> None:
        """The source has ended, but the monitor goes on with other links."""
        if self.source.replayed:
            self._watched_at = -math.inf
        else:
            self.detector.lose(reason)

    @property
    def state(self) -> State:
        """The detector's state, for as long as it is kept up to date."""
        state = self.detector.state
        is_stale = time.monotonic() - self._watched_at > STALLED_S
        return "lost" if is_stale and state != "waiting" else state

    @property
    def dropped(self) -> int:
        """Packets lost to overload; those dropped as bytes are estimated from the mean size."""
        share = (
            self._packets / self.received_bytes
            if self._packets and self.received_bytes
            else 1 / 500
        )
        return self.source.missed + math.ceil(self._inbox.dropped_bytes * share)

    def health(self) -> dict[str, Any]:
        """How the link is doing. Any thread may ask."""
        now, latest = time.monotonic(), self._latest
        arrivals = [(at, n) for at, n in self._arrivals.copy() if now - at < _RATE_WINDOW_S]
        span = arrivals[-1][0] - arrivals[0][0] if arrivals else 0
        rssi = None if latest is None or latest.rssi is None else float(latest.rssi[-1])
        loss = self.detector.loss and f"{self.name}: {self.detector.loss}"
        problems = (
            self._source_trouble.message or self._data_trouble.message or loss,
            self._recorder and self._recorder.trouble.message,
        )
        return {
            "link": self.name,
            "state": self.state,
            "score": round(min(self.detector.score, 1e6), 2),
            "packet_rate": round((arrivals[-1][1] - arrivals[0][1]) / span, 1) if span else 0,
            "rssi": round(rssi) if rssi is not None and math.isfinite(rssi) else None,
            "packets": self._packets,
            "dropped": self.dropped,
            "format": None if latest is None else latest.source.format,
            "problems": [problem for problem in problems if problem],
        }

    def _take(self, piece: Piece) -> None:
        try:
            if isinstance(piece, Break):
                self._push(self._unpacker.restart(same_header=piece is Break.OVERLOAD))
                self.detector.lose(self._source_trouble.cause or piece.value)
            elif isinstance(piece, bytes):
                self.received_bytes += len(piece)
                self._silence.bytes += len(piece)
                self._push(self._unpacker.feed(piece))
                if not (self._packets or self.source.endless):
                    self._spool.add(piece)
            else:
                self._push([piece])
        except InputError as error:
            if not self.source.endless:
                raise
            self._data_trouble.report(error)
            self._unpacker.restart(same_header=True)

    def _push(self, chunks: Iterable[Recording]) -> None:
        detector = self.detector
        for chunk in filter(len, chunks):
            heard_before = detector.heard_until
            detector.push(chunk)
            self.waterfall.add(chunk, score=detector.score)
            for note in chunk.source.notes:
                if not (self._latest and note in self._latest.source.notes):
                    logger.info(f"{self.name}: {note}")
            self._latest = chunk
            self._packets += len(chunk)
            self._arrivals.append((time.monotonic(), self._packets))
            if detector.heard_until > heard_before:
                self._silence.hear(detector.heard_until - heard_before)
                self._data_trouble.clear()

    def _finish(self) -> None:
        if self._read_error:
            raise self._read_error
        if self.received_bytes:
            self._push(self._unpacker.restart(same_header=False))
            if not self._packets:
                self._push(self._spool.chunks(self._config))
        if not self._packets:
            raise InputError("the input ended, and it held no CSI")
        self.detector.finish()

    def _cause_of_silence(self) -> str:
        if self._silence.bytes:
            return "data arrives, but it holds no new CSI"
        return self._source_trouble.cause or "nothing arrives from the radio"

    def _report_drops(self, *, every_s: float) -> None:
        drops = self.source.missed + self._inbox.dropped_bytes
        if drops > self._reported_drops and time.monotonic() - self._drops_reported_at >= every_s:
            self._reported_drops, self._drops_reported_at = drops, time.monotonic()
            self.detector.announce("overload", self.detector.heard_until, dropped=self.dropped)

    def _judge_walk(self, span: Interval, walk: Recording) -> None:
        if self._residents and (verdict := self._residents.consider(self.name, walk)):
            self.detector.announce(
                "walk",
                span.end,
                verdict.person,
                start_s=span.start,
                end_s=span.end,
                verdict=verdict.verdict,
                score=verdict.score,
                reason=verdict.reason,
            )
