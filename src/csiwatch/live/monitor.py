"""The links, the site and the receivers, joined and run in threads."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from itertools import zip_longest
from queue import Empty, SimpleQueue
from threading import Event as Flag
from threading import Thread

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.events import Event, iso_time
from csiwatch.live import home
from csiwatch.live.compiling import Compiler
from csiwatch.live.config import Config, LinkConfig
from csiwatch.live.environment import secret
from csiwatch.live.hub import Hub
from csiwatch.live.link import BATCH_S, Link
from csiwatch.live.outputs.dispatcher import RECENT_EVENTS, Dispatcher
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.outputs.recorder import QueuedRecorder, Recorder
from csiwatch.live.sources import LiveSource, open_source
from csiwatch.live.sources.boards import BoardSource
from csiwatch.live.sources.network import Tcp, address_of
from csiwatch.live.trouble import logger
from csiwatch.recording import Recording
from csiwatch.site import events as site_events
from csiwatch.site import monitors
from csiwatch.site.database import transaction

FAREWELL_S = 5.0
"""How long receivers get, at the end, to take what is left."""
HOUSEKEEPING_S = 1.0
_UNREAD_EVENTS = 10_000


class Monitor(Hub):
    """Watches the links of a `Config`, from `with` to the end of that block.

    Args:
        sources: Replace the sources of the links that they name.
        reload: Reads the settings again; an edited mode, sensitivity or hold time takes effect.

    Example:
        >>> from csiwatch.live.config import load_config
        >>> from csiwatch.simulation import Home
        >>> Home(5).walk(0, still_s=4).write("hall.dat")
        >>> with Monitor(load_config(["hall=hall.dat"])) as monitor:
        ...     [event.kind for event in monitor.events()]
        ['motion_start', 'presence', 'motion_end', 'presence']
    """

    def __init__(
        self,
        config: Config,
        *,
        sources: Mapping[str, LiveSource] | None = None,
        reload: Callable[[], Config] | None = None,
    ) -> None:
        self._unread: SimpleQueue[Event | None] = SimpleQueue()
        super().__init__(config, Dispatcher(self._unread.put))
        self.dashboard_url: str | None = None
        self._given_sources, self._reload = sources or {}, reload
        self._stop, self._stop_receivers, self._closing, self._ended = (Flag() for _ in range(4))
        self._compiler = Compiler()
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
        while not (self._ended.is_set() and self._unread.empty()):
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

    def _prepare(self) -> None:
        # Optional parts are imported here: a plain run should not wait for their libraries.
        config = self.config
        sources = {link.name: self._open(link) for link in config.links}
        only_files = all(source.replayed for source in sources.values())
        if any(source.lossy for source in sources.values()):
            self._cleanup.enter_context(self._compiler.standing_by())
        self._open_site(only_files=only_files)
        if only_files:  # an intrusion in the last run's files is not this run's
            self.home.house.alarm.end_intrusion()
        at_once = [it.name for it in config.links if sources[it.name].replayed and not it.speed]
        for link in config.links:
            in_step = link.name in at_once and len(at_once) > 1
            self._add_link(link, sources[link.name], in_step=in_step)
        self._add_receivers()
        is_radio = any(source.endless and not source.piped for source in sources.values())
        is_paced = any(link.speed for link in config.links)
        if config.dashboard != "off" and (config.dashboard or is_radio or is_paced):
            from csiwatch.live.dashboard.server import serve

            self.dashboard_url = self._cleanup.enter_context(serve(self, config.dashboard))
            logger.info(f"dashboard: {self.dashboard_url}")

    def _open(self, link: LinkConfig) -> LiveSource:
        source = self._given_sources.get(link.name) or open_source(link, self.ports)
        self._cleanup.callback(source.close)
        if isinstance(source, Tcp | BoardSource):
            logger.info(f"{link.name}: listening on {address_of(source.socket)}")
        return source

    def _open_site(self, *, only_files: bool) -> None:
        if not (site := self.config.site):
            return
        from csiwatch.live.residents import Residents

        log = EventLog(site, keep_days=self.config.keep_days)
        log.maintain()
        saved_as = self.config.name + monitors.OF_REPLAYS * only_files
        self.dispatcher.store_in(log, saved_as=saved_as)
        self.dispatcher.recent.extend(site_events.stored_events(site, last=RECENT_EVENTS))
        self.home.residents = Residents(site, monitor=self.config.name)
        self._cleanup.callback(self.home.residents.close)
        with transaction(site) as database:
            if saved := monitors.load(database).get(saved_as):
                self.home.restore(saved)
                walks = [room.last_walk for room in saved.house.rooms.values() if room.last_walk]
                self.home.recall(site_events.find(database, walks))
        if saved and not only_files:  # between replays, radios may have watched
            self._store_downtime(log, saved.unix)
        self._follow_site()

    def _store_downtime(self, log: EventLog, saved_unix: float) -> None:
        """For the history alone, which would otherwise look quiet. No receiver hears of it."""
        since = max(
            [saved_unix, *(it.unix for it in self.dispatcher.recent if it.link in self.pipelines)]
        )
        log.add(Event("not_watching", "", 0.0, {"since": iso_time(since)}))

    def _add_link(self, link: LinkConfig, source: LiveSource, *, in_step: bool) -> None:
        config, recorder = self.config, None
        if config.record and not source.replayed:
            kind = QueuedRecorder if source.lossy else Recorder
            recorder = kind(config.record, link.name, limit_mb=config.record_limit_mb)
        elif config.record:
            logger.warning(f"{link.name}: not recorded, because it is a file already")
        self.links[link.name] = Link(
            link,
            source,
            self.pipelines[link.name],
            emit=self._take,
            show=partial(self._show, link.name),
            recorder=recorder,
            in_step=in_step,
            is_compiling=self._compiler.is_busy,
        )

    def _add_receivers(self) -> None:
        config, dispatcher = self.config, self.dispatcher
        if config.mqtt:
            from csiwatch.live.outputs.mqtt.devices import publishers

            dispatcher.receivers += publishers(self, dispatcher.log)
        if url := config.webhook:
            from csiwatch.live.outputs.webhook import Webhook

            token, ntfy = secret("WEBHOOK_TOKEN"), config.webhook_format == "ntfy"
            outbox = Outbox("webhook", dispatcher.log)
            dispatcher.receivers.append(Webhook(url, outbox, token=token, ntfy=ntfy))

    def _take(self, event: Event) -> None:
        self.waterfalls[event.link].note(event)
        self.home.take(event)
        # A stored capture can wait for each verdict, which keeps its events in order.
        source = self.links[event.link].source
        if event.kind == "walk" and self.residents and (source.replayed or source.piped):
            self.residents.wait()
        while self._unread.qsize() > _UNREAD_EVENTS and not self._closing.wait(0.05):
            pass

    def _show(self, link: str, chunk: Recording) -> None:
        self.waterfalls[link].add(chunk, self.pipelines[link].score)
        self.home.advance(link)

    def _start(self) -> None:
        helpers = [self._spawn(it.run, self._stop_receivers) for it in self.dispatcher.receivers]
        helpers.append(self._spawn(self._keep_house))
        for port in self.ports.values():
            self._spawn(port.run, self._stop)
        for link in self.links.values():
            self._spawn(link.read, self._stop)
        radios = [link for link in self.links.values() if link.source.lossy]
        files = [link for link in self.links.values() if link.in_step]
        others = [[link] for link in self.links.values() if link not in radios + files]
        watchers = [self._spawn(self._watch_level, links) for links in (files, *others) if links]
        watchers += [self._spawn(self._watch_radios, radios)] if radios else []
        self._cleanup.callback(self._shut_down, self._spawn(self._keep_time, watchers), helpers)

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

    def _watch_radios(self, links: list[Link]) -> None:
        """They share a thread: each after the first finds the code in the processor's cache."""
        for _ in zip_longest(*map(self._watch, links)):
            self.dispatcher.flush()
            self._stop.wait(BATCH_S)

    def _watch_level(self, links: list[Link]) -> None:
        """The link that is farthest behind goes on, so that files stay as their links once were."""
        for _ in heapq.merge(*map(self._watch, links)):
            if not any(link.has_backlog for link in links):  # or else the next tick does it
                self.dispatcher.flush()

    def _watch(self, link: Link) -> Iterator[float]:
        try:
            yield from link.watch(self._stop)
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

    def _keep_time(self, watchers: list[Thread]) -> None:
        """One thread ticks and finishes, so that no tick holds a walk when the run ends."""
        for watcher in watchers:
            watcher.join(home.TICK_S)
            while watcher.is_alive():
                self.home.tick([name for name, link in self.links.items() if link.is_stalled])
                self.dispatcher.flush()
                watcher.join(home.TICK_S)
        self.home.finish(for_good=not self._stop.is_set())
        self.dispatcher.flush()
        self._ended.set()
        self._unread.put(None)

    def _keep_house(self) -> None:
        while not self._stop_receivers.wait(HOUSEKEEPING_S):
            self._compiler.rest()
            if self.dispatcher.log:
                self.dispatcher.log.maintain()
                self._follow_site()
            if self._reload:
                self.home.reload(self._reload)

    def _follow_site(self) -> None:
        """Take up what other programs have changed: residents, guests and corrected walks."""
        assert self.residents
        self.residents.refresh()
        house = self.home.house
        house.has_guests = self.residents.at_home.guests
        walks = [room.last_walk.id for room in house.rooms.values() if room.last_walk]
        if not walks:
            return
        with suppress(CsiwatchError, OSError):
            with transaction(self.residents.site.folder) as database:
                stored = site_events.find(database, walks)
            self.home.recall(stored)

    def _shut_down(self, ending: Thread, helpers: list[Thread]) -> None:
        self._stop.set()
        self._closing.set()
        ending.join()
        self.dispatcher.wait_until_sent(FAREWELL_S)
        self._stop_receivers.set()
        deadline = time.monotonic() + FAREWELL_S
        for helper in helpers:
            helper.join(max(0, deadline - time.monotonic()))
        self.dispatcher.close()
