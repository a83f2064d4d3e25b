"""`csiwatch live`: watch radios, and print each event as a line of JSON."""

from __future__ import annotations

import logging
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated, Any

import typer

from csiwatch.cli.console import notice
from csiwatch.cli.options import reads_captures
from csiwatch.errors import CsiwatchError
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import Mode

if TYPE_CHECKING:
    from csiwatch.live.monitor import Monitor

_STATES = {"waiting": "waiting for CSI", "still": "still", "motion": "MOTION", "lost": "NO SIGNAL"}


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


@reads_captures
def live(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=]SOURCE...",
            help="A serial port, udp://ADDRESS:PORT, tcp://ADDRESS:PORT, http://..., follow:FILE, "
            "a capture to replay, or - for standard input.",
        ),
    ] = None,
    config: Annotated[Path | None, _option("TOML", "Links and settings; options win.")] = None,
    site: Annotated[Path | None, _option("DIR", "Judge walks, and store events there.")] = None,
    mode: Annotated[
        Mode | None,
        typer.Option(help="What raises the alarm: nothing, a stranger (the default), or motion."),
    ] = None,
    keep_days: Annotated[
        float | None, _option("DAYS", "Keep events this long from now on (at first 90).")
    ] = None,
    dashboard: Annotated[
        str | None, _option("[HOST:]PORT", "Where to serve it (127.0.0.1:8765), or off.")
    ] = None,
    dashboard_proxy: Annotated[
        str | None, _option("IP", "Trust this proxy to sign users in, as Home Assistant does.")
    ] = None,
    mqtt: Annotated[
        str | None, _option("URL", "Publish to mqtt[s]://[USER@]HOST[:PORT], for Home Assistant.")
    ] = None,
    mqtt_ca: Annotated[Path | None, _option("PEM", "Trust this certificate authority.")] = None,
    mqtt_remove: Annotated[
        bool, typer.Option("--mqtt-remove", help="Remove the links from Home Assistant, and exit.")
    ] = False,
    webhook: Annotated[
        str | None, _option("URL", "POST each event. A secret URL goes in CSIWATCH_WEBHOOK_URL.")
    ] = None,
    record: Annotated[Path | None, _option("DIR", "Save the raw bytes in hourly files.")] = None,
    record_limit_mb: Annotated[
        float | None, _option("MB", "Delete a link's oldest recordings beyond this size.")
    ] = None,
    speed: Annotated[
        float | None, _option("FACTOR", "Replay at this pace; 1 is real time. Default: at once.")
    ] = None,
    baud: Annotated[int | None, _option("BITS", "Serial speed. Default: found by trial.")] = None,
    sensitivity: Annotated[
        float | None, _option("FACTOR", "2 finds motion half as strong; 0.5 needs twice as much.")
    ] = None,
    silence_s: Annotated[
        float | None, _option("SECONDS", "Without packets for this long, the signal is lost (3).")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Watch radios and report motion, presence, walks, alarms and lost signals as they happen."""
    from csiwatch.live.config import load_config

    read_settings = partial(
        load_config,
        sources or (),
        config,
        site=site,
        mode=mode,
        keep_days=keep_days,
        dashboard=dashboard,
        dashboard_proxy=dashboard_proxy,
        mqtt=mqtt,
        mqtt_ca=mqtt_ca,
        webhook=webhook,
        record=record,
        record_limit_mb=record_limit_mb,
        speed=speed,
        baud=baud,
        sensitivity=sensitivity,
        silence_s=silence_s,
        **reading,
    )
    settings = read_settings()
    if mqtt_remove:
        from csiwatch.live.outputs.mqtt.clearing import remove_devices

        remove_devices(settings)
        notice(f"removed {', '.join(link.name for link in settings.links)}")
        return
    from csiwatch.live.monitor import Monitor

    watch(Monitor(settings, reload=read_settings if config and config.is_file() else None))


def watch(monitor: Monitor) -> None:
    """Run a monitor and print its events, until its sources end or it is told to stop."""
    from csiwatch.live.trouble import Trouble

    output, is_complete = Trouble("standard output"), True
    with _terminal() as terminal, monitor, _stopping_on_signal(monitor.stop):
        for event in monitor.events(on_idle=lambda: terminal.show_status(monitor)):
            terminal.clear_status()
            try:
                print(event.as_json(), flush=True)
                output.clear()
            except BrokenPipeError:
                raise
            except OSError as error:  # a full disk must not end the watch and its alerts
                output.report(error)
                is_complete = False
    if not is_complete:
        raise CsiwatchError("not every event could be printed")


class _Terminal(logging.Handler):
    """Notices on standard error; below them, if that is a terminal, one line that is redrawn."""

    def __init__(self) -> None:
        super().__init__()
        self._status = ""
        self._drawing = Lock()

    def emit(self, record: logging.LogRecord) -> None:
        self.clear_status()
        with suppress(OSError):
            notice(record.getMessage())

    def show_status(self, monitor: Monitor) -> None:
        if sys.stderr and sys.stderr.isatty():
            links = [link.health() for link in monitor.links.values()]
            self._draw(_status_line(links)[: shutil.get_terminal_size().columns - 1])

    def clear_status(self) -> None:
        self._draw("")

    def _draw(self, status: str) -> None:
        with self._drawing, suppress(OSError):
            if status != self._status:
                print(f"\r{status}\x1b[K", end="", file=sys.stderr, flush=True)
                self._status = status


def _status_line(links: list[dict[str, Any]]) -> str:
    """Links that have news come first, and the rate is rounded so that it stays put."""
    parts = []
    for link in sorted(links, key=lambda link: link["state"] == "still" and len(links) > 2):
        part = f"{link['link']}: {_STATES[link['state']]}"
        if link["state"] in ("still", "motion"):
            rate = link["packet_rate"]
            part += f", {round(rate, -1 if rate > 50 else 0):.0f} packets/s"
        parts.append(part + (f", {link['dropped']} dropped" if link["dropped"] else ""))
    return " | ".join(parts)


@contextmanager
def _terminal() -> Iterator[_Terminal]:
    terminal, logger = _Terminal(), logging.getLogger("csiwatch.live")
    logger.setLevel(logging.INFO)
    logger.addHandler(terminal)
    try:
        yield terminal
    finally:
        terminal.clear_status()
        logger.removeHandler(terminal)


@contextmanager
def _stopping_on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM ends the run in good order; a second ends it at once."""

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
