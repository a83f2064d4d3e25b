"""The links, the site and the receivers, joined and run in threads."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from queue import Empty, Full, Queue
from threading import Event as Flag
from threading import Thread

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.events import Event
from csiwatch.live.config import Config, LinkConfig, secret
from csiwatch.live.hub import RECENT_EVENTS, Hub
from csiwatch.live.link import Link
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.outputs.recorder import Recorder
from csiwatch.live.sources import LiveSource, open_source
from csiwatch.live.sources.network import Listener, address_of
from csiwatch.live.trouble import logger
from csiwatch.pipeline import Pipeline
from csiwatch.site.events import stored_events

FAREWELL_S = 5.0
"""How long receivers get, at the end, to take what is left."""
_UNREAD_EVENTS = 10_000


class Monitor(Hub):
    """Watches the links of a `Config`, from `with` to the end of that block.

    `sources` replaces the source of the links that it names.

    Example:
        >>> with Monitor(load_config(["hall=/dev/ttyUSB0"])) as monitor:  # doctest: +SKIP
        ...     for event in monitor.events():
        ...         print(event.kind, event.time_s)
    """

    def __init__(self, config: Config, *, sources: Mapping[str, LiveSource] | None = None) -> None:
        super().__init__(config, self._hand_over)
        self.dashboard_url: str | None = None
        self._given_sources = sources or {}
        self._unread: Queue[Event | None] = Queue(_UNREAD_EVENTS)
        self._stop, self._stop_receivers, self._closing = Flag(), Flag(), Flag()
        self._watchers: list[Thread] = []
        self._watching = len(config.links)
        self._bad_input: CsiwatchError | None = None
        self._crash: Exception | None = None

    def __enter__(self) -> Monitor:
        with ExitStack() as self._cleanup:
            self._prepare()
            self._start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def events(self, on_idle: Callable[[], object] | None = None) -> Iterator[Event]:
        """The events, until every source has ended or `stop` is called.

        Raises at the end if an input was bad. `on_idle` is called a few times a second.
        """
        while self._watching or not self._unread.empty():
            if self._crash:
                raise self._crash
            with suppress(Empty):
                if event := self._unread.get(timeout=0.25):
                    yield event
            if on_idle and self._unread.empty():
                on_idle()
        if error := self._crash or self._bad_input:
            raise error

    def stop(self) -> None:
        """Close any open motion and let `events` end."""
        self._stop.set()

    def _hand_over(self, event: Event) -> None:
        while not self._closing.is_set():
            with suppress(Full):
                self._unread.put(event, timeout=0.25)
                break

    def _prepare(self) -> None:
        # Optional parts are imported here: a plain run should not wait for their libraries.
        config = self.config
        sources = [self._open(link) for link in config.links]
        if config.site:
            from csiwatch.live.residents import Residents

            self._log = EventLog(config.site, keep_days=config.keep_days)
            self._log.maintain()
            self.recent.extend(stored_events(config.site, last=RECENT_EVENTS))
            self.residents = Residents(config.site)
            self._cleanup.callback(self.residents.close)
        for link, source in zip(config.links, sources, strict=True):
            recorder = None
            if config.record and not source.replayed:
                recorder = Recorder(config.record, link.name, limit_mb=config.record_limit_mb)
            elif config.record:
                logger.warning(f"{link.name}: not recorded, because it is a file already")
            walks = bool(self.residents and link.verdicts)
            pipeline = Pipeline(link.name, sensitivity=link.sensitivity, walks=walks)
            show = self.waterfalls[link.name].add
            self.links[link.name] = Link(
                link, source, pipeline, emit=self.take, show=show, recorder=recorder
            )
        self._add_receivers()
        lasts = any(it.endless and not it.piped for it in sources) or any(
            k.speed for k in config.links
        )
        if config.dashboard != "off" and (config.dashboard or lasts):
            from csiwatch.live.dashboard.server import serve

            self.dashboard_url = self._cleanup.enter_context(serve(self, config.dashboard))
            logger.info(f"dashboard: {self.dashboard_url}")

    def _open(self, link: LinkConfig) -> LiveSource:
        source = self._given_sources.get(link.name) or open_source(link)
        self._cleanup.callback(source.close)
        if isinstance(source, Listener):
            logger.info(f"{link.name}: listening on {address_of(source.socket)}")
        return source

    def _add_receivers(self) -> None:
        config = self.config
        if config.mqtt:
            from csiwatch.live.outputs.mqtt import Broker, Publisher

            broker = Broker(config)
            for name, link in self.links.items():
                outbox = Outbox(f"mqtt/{name}", self._log)
                self._receivers.append(Publisher(broker, config, link, outbox, self.names))
        if url := config.webhook:
            from csiwatch.live.outputs.webhook import Webhook

            outbox = Outbox("webhook", self._log)
            self._receivers.append(Webhook(url, outbox, token=secret("WEBHOOK_TOKEN")))

    def _start(self) -> None:
        senders = [self._spawn(receiver.run, self._stop_receivers) for receiver in self._receivers]
        if self._log:
            senders.append(self._spawn(self._keep_house, self._log))
        self._cleanup.callback(self._shut_down, senders)
        for link in self.links.values():
            self._spawn(link.read, self._stop)
            self._watchers.append(self._spawn(self._watch, link))

    def _spawn(self, work: Callable[..., None], *arguments: object) -> Thread:
        """A thread's crash ends the whole monitor: half of one would look like a quiet home."""

        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                if not self._closing.is_set():
                    self._crash = error

        thread = Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _watch(self, link: Link) -> None:
        try:
            link.watch(self._stop)
        except (CsiwatchError, OSError) as error:
            if len(self.links) == 1:
                self._bad_input = InputError(f"{link.name}: {error}")
            else:
                link.lose(str(error))
                logger.warning(f"{link.name}: {error}")
                self._bad_input = InputError("not every source could be read")
        else:
            if len(self.links) > 1 and not self._stop.is_set():
                link.abandon("the input ended")
        if self.residents:
            self.residents.wait()
        with self._publishing:
            self._watching -= 1
        with suppress(Full):
            self._unread.put_nowait(None)

    def _keep_house(self, log: EventLog) -> None:
        while not self._stop_receivers.wait(1.0):
            log.maintain()
            if self.residents:
                self.residents.refresh()

    def _shut_down(self, senders: list[Thread]) -> None:
        self._stop.set()
        self._closing.set()
        for watcher in self._watchers:
            watcher.join()
        deadline = time.monotonic() + FAREWELL_S
        while any(len(r.outbox) for r in self._receivers) and time.monotonic() < deadline:
            time.sleep(0.02)
        self._stop_receivers.set()
        deadline = time.monotonic() + FAREWELL_S
        for sender in senders:
            sender.join(max(0, deadline - time.monotonic()))
        for receiver in self._receivers:
            if left := len(receiver.outbox):
                logger.warning(f"{receiver.outbox.receiver}: {left} events were not delivered")
        if self._log:
            self._log.maintain()
            if self._log.unstored:
                logger.warning(f"event log: {self._log.unstored} changes could not be stored")
