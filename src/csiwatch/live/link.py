"""One radio link: one thread reads its source, and another feeds its pipeline."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from threading import Event as Flag
from typing import Any

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.events import Event
from csiwatch.live.clock import Steps
from csiwatch.live.config import LinkConfig
from csiwatch.live.outputs.recorder import Recorder
from csiwatch.live.sources import LiveSource
from csiwatch.live.sources.inbox import Break, Inbox, Piece
from csiwatch.live.sources.silence import SilenceTimer
from csiwatch.live.sources.unpacker import Unpacker
from csiwatch.live.trouble import Trouble, logger
from csiwatch.pipeline import Pipeline, State
from csiwatch.recording import Chunk, Recording

BATCH_S = 0.1
"""Packets are judged in batches this far apart: a call costs far more than a packet."""
REOPEN_S = 1.0
STALLED_S = 15.0
"""A link that has judged nothing for this long no longer knows what the room does."""
NEXT_WRITER_S = 20.0
"""A named pipe that brought a stored capture ends, unless another writer comes this soon."""
_LONGEST_ROUND_S = 0.5
_OVERLOAD_REPORT_S = 10.0
_RATE_WINDOW_S = 3.0


class Link:
    """Gives each of the pipeline's events to `emit`, and then their chunk to `show`."""

    def __init__(
        self,
        config: LinkConfig,
        source: LiveSource,
        pipeline: Pipeline,
        *,
        emit: Callable[[Event], None],
        show: Callable[[Recording], None],
        recorder: Recorder | None = None,
        in_step: bool = False,
        is_compiling: Callable[[], bool] = bool,
    ) -> None:
        self.name, self.source, self.pipeline = config.name, source, pipeline
        self._emit, self._show, self._recorder = emit, show, recorder
        self._inbox = Inbox(lossy=source.lossy, is_compiling=is_compiling)
        self.in_step, self._steps = in_step, Steps()
        source.put = self._inbox.put
        self._unpacker = Unpacker(config.reading, recorder, spools=source.piped)
        self._source_trouble, self._data_trouble = Trouble(self.name), Trouble(self.name)
        self._read_error: CsiwatchError | OSError | None = None
        self._latest: Recording | None = None
        self._arrivals: deque[tuple[float, float, int]] = deque(maxlen=1000)
        self._packets = self.received_bytes = 0
        self.has_ended = False
        self._silence = SilenceTimer(source, config.silence_s)
        self._watched_at, self._ends_at = time.monotonic(), math.inf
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

    def watch(self, stop: Flag) -> Iterator[float]:
        """Judge the inbox until the input ends or `stop` is set. Raises if the input was bad.

        It yields after each batch, and a `lossy` link leaves the wait of `BATCH_S` to its caller.
        One that is `in_step` also yields before each short part, with how far it has played.
        """
        try:
            stopping = False
            while not stopping:
                before, self._watched_at = self._watched_at, time.monotonic()
                stopping = stop.is_set()
                pieces = self._inbox.take(0 if stopping or self.source.lossy else BATCH_S)
                self._silence.wait(self._waited_s(before))
                self._report_drops(every_s=0 if stopping else _OVERLOAD_REPORT_S)
                if not pieces and time.monotonic() > self._ends_at:
                    pieces = [Break.END]
                for piece in pieces:
                    if piece is Break.END:
                        self._finish()
                        return
                    if self.in_step and isinstance(piece, Recording) and len(piece):
                        for part in self._steps.parts(piece):
                            yield self._steps.played_s
                            self._take(part)
                    else:
                        self._take(piece)
                if self._silence.is_loss:
                    self.lose(self._cause_of_silence())
                    self._silence.restart()
                yield self._steps.played_s
            self._unpacker.close()  # half a table is not read
            self._push(self._unpacker.restart(same_header=False))
        finally:
            self._inbox.close()
            self._unpacker.close()
            self._report(self.pipeline.interrupt())
            if self._recorder:
                self._recorder.close()

    def abandon(self, reason: str) -> None:
        """The source has ended, but the monitor goes on with other links."""
        if self.source.replayed:
            self._watched_at = -math.inf
        else:
            self.lose(reason)

    @property
    def state(self) -> State:
        """The pipeline's state, for as long as it is kept up to date."""
        state = self.pipeline.state
        return "lost" if self.is_stalled and state != "waiting" else state

    @property
    def is_stalled(self) -> bool:
        return time.monotonic() - self._watched_at > STALLED_S

    @property
    def has_backlog(self) -> bool:
        return self._inbox.has_backlog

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
        # On the link's own clock, since a backlog is judged faster than it was sent.
        arrivals = [it[1:] for it in self._arrivals.copy() if now - it[0] < _RATE_WINDOW_S]
        span = arrivals[-1][0] - arrivals[0][0] if arrivals else 0
        rssi = None if latest is None or latest.rssi is None else float(latest.rssi[-1])
        loss = self.pipeline.loss and f"{self.name}: {self.pipeline.loss}"
        problems = (
            self._source_trouble.message or self._data_trouble.message or loss,
            self._recorder and self._recorder.trouble.message,
        )
        return {
            "link": self.name,
            "state": self.state,
            "score": round(min(self.pipeline.score, 1e6), 2),
            "packet_rate": round((arrivals[-1][1] - arrivals[0][1]) / span, 1) if span else 0,
            "rssi": round(rssi) if rssi is not None and math.isfinite(rssi) else None,
            "packets": self._packets,
            "dropped": self.dropped,
            "format": None if latest is None else latest.source.format,
            "problems": [problem for problem in problems if problem],
        }

    def lose(self, reason: str) -> None:
        self._report(self.pipeline.lose(reason))

    def _waited_s(self, since: float) -> float:
        """Time spent computing is not the radio's silence. A flood of garbage is."""
        if self.source.lossy:  # the other radios' turns are, unless one of them stalled
            return min(self._watched_at - since, _LONGEST_ROUND_S)
        if self.source.endless and not self.source.piped:
            return BATCH_S
        return min(time.monotonic() - self._watched_at, BATCH_S)

    def _take(self, piece: Piece) -> None:
        try:
            if isinstance(piece, Break):
                if self.source.piped and self._silence.is_ahead:
                    self._ends_at = time.monotonic() + NEXT_WRITER_S
                self._push(self._unpacker.restart(same_header=piece is Break.OVERLOAD))
                self.lose(self._source_trouble.cause or piece.value)
            elif isinstance(piece, bytes):
                self.received_bytes, self._ends_at = self.received_bytes + len(piece), math.inf
                self._silence.bytes += len(piece)
                self._push(self._unpacker.feed(piece))
            else:
                self._push([piece])
        except InputError as error:
            if not self.source.endless or (self.source.piped and not self._packets):
                raise
            self._data_trouble.report(error)
            self._unpacker.abandon()

    def _push(self, chunks: Iterable[Chunk]) -> None:
        pipeline = self.pipeline
        for chunk in filter(len, chunks):
            heard_before = pipeline.heard_until
            self._report(pipeline.push(chunk))
            if not isinstance(chunk, Recording):
                continue
            self._show(chunk)
            for note in chunk.source.notes:
                if not (self._latest and note in self._latest.source.notes):
                    logger.info(f"{self.name}: {note}")
            self._latest, self._watched_at = chunk, time.monotonic()
            self._packets += len(chunk)
            self._arrivals.append((time.monotonic(), pipeline.last_time, self._packets))
            if pipeline.heard_until > heard_before:
                self._silence.hear(pipeline.heard_until - heard_before)
                self._data_trouble.clear()

    def _report(self, events: list[Event]) -> None:
        for event in events:
            self._emit(event)

    def _finish(self) -> None:
        if self._read_error:
            raise self._read_error
        self._push(self._unpacker.restart(same_header=False))
        if not self._packets:
            raise InputError("the input ended, and it held no CSI")
        self._report(self.pipeline.finish())
        self.has_ended = True

    def _cause_of_silence(self) -> str:
        if self._silence.bytes:
            return "data arrives, but it holds no new CSI"
        return self._source_trouble.cause or "nothing arrives from the radio"

    def _report_drops(self, *, every_s: float) -> None:
        drops = self.source.missed + self._inbox.dropped_bytes
        if drops > self._reported_drops and time.monotonic() - self._drops_reported_at >= every_s:
            self._reported_drops, self._drops_reported_at = drops, time.monotonic()
            self._emit(
                self.pipeline.event("overload", self.pipeline.heard_until, dropped=self.dropped)
            )
