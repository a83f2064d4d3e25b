"""Real parts on loopback for the tests: a broker, a web server, a serial port, a process."""

import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time
import tty
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue

import numpy as np
import pytest

from csiwatch.events import Event
from csiwatch.live.config import Config, LinkConfig
from csiwatch.live.monitor import Monitor
from csiwatch.live.sources import LiveSource
from csiwatch.simulation import Home

PATIENCE_S = 120
NEVER_SILENT_S = 1000.0


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@cache
def home(radio="esp32"):
    return Home(5, radio=radio, faults=False)


@cache
def scene(radio="esp32", duration=45):
    """Three clear walks in 45 s; one in 17 s."""
    return home(radio).timeline(duration, pause_s=(5, 7))


@cache
def capture(radio="esp32", duration=45):
    return b"".join(scene(radio, duration).capture())


def nexmon_payloads(count):
    values = np.random.default_rng(0).integers(400, 500, (count, 128)).astype("<i2")
    for number, row in enumerate(values):
        head = (
            b"\x11\x11\xd0\x88" + bytes(range(6)) + struct.pack("<4H", number << 4, 0, 0x1006, 0x65)
        )
        yield head + row.tobytes()


def walk_event(verdict, person=None, link="hall", **fields):
    details = {"start_s": 1.0, "end_s": 6.0, "verdict": verdict, "score": 0.5, "reason": "test"}
    return Event("walk", link, 6.0, details, person, **fields)


def kinds(events):
    """Without `presence`, which has tests of its own."""
    return [event.kind for event in events if event.kind != "presence"]


def motions(events):
    """The `(start, end)` of each motion, from its two events."""
    starts = [event.time_s for event in events if event.kind == "motion_start"]
    ends = [event.time_s for event in events if event.kind == "motion_end"]
    return list(zip(starts, ends, strict=True))


def spans(intervals):
    return [(interval.start, interval.end) for interval in intervals]


class Feed(LiveSource):
    """A radio that sends what the test gives it. `None` ends a stream."""

    def __init__(self):
        self._pieces = Queue()
        self.send = self._pieces.put

    def read(self, stop):
        while not stop.is_set():
            with suppress(Empty):
                if (piece := self._pieces.get(timeout=0.05)) is None:
                    return
                yield piece


@contextmanager
def running(source, *, silence_s=NEVER_SILENT_S, baud=None, node=None, dashboard="off", **settings):
    """A monitor of one link, `hall`, whose events gather in `.seen`."""
    is_text = isinstance(source, str)
    link = LinkConfig(
        "hall", source if is_text else "feed", silence_s=silence_s, baud=baud, node=node
    )
    config = Config([link], dashboard=dashboard, **settings)
    with watching(config, sources={} if is_text else {"hall": source}) as monitor:
        monitor.hall = monitor.links["hall"]
        yield monitor


@contextmanager
def watching(config, **options):
    """A monitor whose events gather in `.seen`, and are waited for with `.until`."""
    with Monitor(config, **options) as monitor:
        monitor.seen, failures = [], []

        def gather():
            try:
                for event in monitor.events():
                    monitor.seen.append(event)
            except Exception as error:
                failures.append(error)

        def until(kind, count=1):
            eventually(lambda: failures or sum(it.kind == kind for it in monitor.seen) >= count)
            assert not failures
            return [event for event in monitor.seen if event.kind == kind][count - 1]

        monitor.until = until
        thread = threading.Thread(target=gather, daemon=True)
        thread.start()
        yield monitor
        monitor.stop()
        thread.join(PATIENCE_S)
        assert not thread.is_alive()
        assert not failures


@contextmanager
def process(*arguments, **options):
    """`csiwatch live` with pipes on all three standard streams."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "csiwatch", "live", *map(str, arguments)]
    with subprocess.Popen(command, **pipes | options) as child:
        watchdog = threading.Timer(PATIENCE_S, child.kill)
        watchdog.start()
        try:
            yield child
        finally:
            watchdog.cancel()
            child.kill()


def read_until(child, kind):
    """The printed events, up to the first of `kind`."""
    events = []
    while not events or events[-1]["event"] != kind:
        line = child.stdout.readline()
        assert line, child.stderr.read().decode()
        events.append(json.loads(line))
    return events


class Board:
    """A pseudo-terminal behind a symbolic link, as in /dev/serial/by-id."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def plug_in(self):
        self.wire, self._port = os.openpty()
        tty.setraw(self._port)
        self.path.symlink_to(os.ttyname(self._port))

    def wait_until_read(self, link):
        """Opening a port empties it, so send nothing of value before."""
        before = link.received_bytes
        eventually(lambda: self.send(b"\n") or link.received_bytes > before)

    def send(self, data):
        with open(self.wire, "wb", closefd=False) as wire:
            wire.write(data)

    def unplug(self):
        self.path.unlink()
        os.close(self.wire)
        os.close(self._port)


def hold_port():
    """A socket that refuses connections, and keeps its port from everybody but our own server."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Mosquitto:
    def __init__(self, folder):
        self._program, self._folder = program("mosquitto"), folder
        self._holder, self._process = hold_port(), None
        self.port = self._holder.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, settings="allow_anonymous true"):
        config = self._folder / "mosquitto.conf"
        # Started by root, it would become another user, who cannot read the test's folder.
        config.write_text(f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self._process = subprocess.Popen([self._program, "-c", config], stderr=subprocess.DEVNULL)
        eventually(self._is_listening)

    def _is_listening(self):
        assert self._process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self):
        self.stop()
        self._holder.close()


class Receiver(ThreadingHTTPServer):
    """A webhook's far end. `answer` gives the status for an event, and may block."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = lambda event: 200
        self.requests, self.accepted = [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = self.rfile.read(int(self.headers["Content-Length"])).decode()
        event = json.loads(event) if "json" in self.headers["Content-Type"] else event
        self.server.requests.append((self.path, self.headers))
        status = self.server.answer(event)
        if status == 200:
            self.server.accepted.append(event)
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass
