"""Processor time of `csiwatch live`, and its memory over a week. All radios are simulated.

The monitor is a process of its own, to which packets are sent one by one in real time. Links are in
rooms of four; people cross every other room, and the rest stay empty, which costs presence the
most. Each run has presence, the dashboard's server and MQTT, to a Mosquitto on loopback if that is
installed. The peer is a typical script that only receives and parses the same packets. The delay is
the median from the sending of a motion's first packet to its `ON` at a subscriber, and is mostly
the time that the method needs to be sure. The week is replayed through the monitor with a site.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import tty
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import urlopen

import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.speed import week
from benchmarks.speed.measuring import SEED, in_new_process
from csiwatch.simulation import Home
from csiwatch.simulation.writers import WRITERS, ruview_datagrams
from tests.live.parts import Mosquitto

_ROOM = 4
_WARM_UP_S, _PEER_S = 12, 2
_FIRST_WALKS_S = 3.0, 9.0

# csiread wants the columns of ESP32-CSI-Tool, and has no reader for RuView.
PEER = """
import selectors, socket, sys, csiread, numpy
format, *sources = sys.argv[1:]
reader, selector = csiread.ESP32(None, False) if format == "esp32" else csiread.Intel(None), selectors.DefaultSelector()
for source in sources:
    if source.startswith("udp"):
        port = socket.socket(type=socket.SOCK_DGRAM)
        port.bind(("127.0.0.1", 0))
        print(f"listening on :{port.getsockname()[1]}", file=sys.stderr)
        selector.register(port, selectors.EVENT_READ, lambda: port.recv(4096))
        break
    wire = open(source, "rb")
    selector.register(wire, selectors.EVENT_READ, wire.readline)
print("dashboard: none :0", file=sys.stderr)
while True:
    for key, _ in selector.select():
        data = key.data()
        if format == "ruview":
            csi = numpy.frombuffer(data, "i1", offset=20).astype("f4").view("c8")
        elif format == "intel":
            assert reader.pmsg(data[2:]) == 0xBB
        else:
            head, _, values = data.decode().partition('"')
            values = values.strip().replace(",", " ").replace(']"', " ]")
            assert reader.pmsg(f"{head}0,{values}") == 0xF200
"""  # noqa: E501


class Load(NamedTuple):
    links: int
    format: str
    rate: int
    way: str
    """RuView boards share one UDP port; others are told apart by their addresses."""
    has_site: bool = False


LOADS = (
    Load(64, "ruview", 100, "udp"),
    Load(64, "esp32", 100, "udp"),
    Load(16, "esp32", 100, "serial", has_site=True),
    Load(1, "intel", 1000, "udp", has_site=True),
)


class Packet(NamedTuple):
    time: float
    link: int
    data: bytes


Send = Callable[[bytes], object]


def _home(load: Load, hall: int = 0) -> Home:
    radio = "intel" if load.format == "intel" else "esp32"
    return Home(SEED, radio=radio, rate=load.rate, hall=hall)


def packets_of(load: Load, seconds: float) -> list[Packet]:
    """All links' packets in the order of sending. Each link has a hall and a radio of its own."""
    packets = []
    for link in range(load.links):
        room, (earliest, latest) = link // _ROOM, _FIRST_WALKS_S
        pause = earliest + (latest - earliest) * link // _ROOM * _ROOM / load.links
        people = [] if room % 2 else [0, 1]
        scene = _home(load, link).timeline(seconds, people=people, pause_s=(pause, pause + 2))
        recording = scene.record()
        if load.format == "ruview":
            pieces = list(ruview_datagrams([recording], node=link))
        elif load.format == "esp32":
            pieces = b"".join(WRITERS["esp32"]([recording])).splitlines(keepends=True)[1:]
        else:
            data = b"".join(WRITERS["intel"]([recording]))
            size = len(data) // len(recording)
            pieces = [data[at : at + size] for at in range(0, len(data), size)]
        times = recording.times - recording.times[0] + link / load.links / load.rate
        packets += map(Packet, times.tolist(), [link] * len(pieces), pieces)
    return sorted(packets)


def settings_of(load: Load, sources: Sequence[str], folder: Path) -> Path:
    lines = []
    if load.has_site:
        lines.append("site = 'site'")
        for person, name in enumerate(["Ada", "Bo"]):
            walks = [_home(load).walk(person, take=take).record() for take in range(10)]
            csiwatch.Site(folder / "site").enroll(name, walks)
    for link, source in enumerate(sources):
        lines += [f"[links.link-{link}]", f"source = '{source}'"]
        if load.way == "udp":
            lines.append(f"address = '{_address(link)}'")
    for first in range(0, load.links, _ROOM):
        links = [f"link-{link}" for link in range(load.links)[first : first + _ROOM]]
        lines += [f"[rooms.room-{first // _ROOM}]", f"links = {links}"]
    (folder / "live.toml").write_text("\n".join(lines))
    return folder / "live.toml"


def _address(link: int) -> str:
    return f"127.0.0.{link + 1}"


def sources_of(load: Load, stack: ExitStack) -> tuple[list[str], list[Send]]:
    """Only serial ports can be written to before the receiver runs."""
    if load.way == "udp":
        return ["udp://127.0.0.1:0"] * load.links, []
    names, sends = [], []
    for _ in range(load.links):
        wire, port = os.openpty()
        tty.setraw(port)
        stack.callback(os.close, port)
        names.append(os.ttyname(port))
        sends.append(stack.enter_context(os.fdopen(wire, "wb", buffering=0)).write)
    return names, sends


@contextmanager
def started(
    load: Load, command: Sequence[object], sends: list[Send], output: object = None
) -> Iterator[tuple[psutil.Process, int]]:
    """The process and its dashboard's port. Any UDP boards are added to `sends`."""
    with ExitStack() as stack:
        command = [sys.executable, *map(str, command)]
        child = stack.enter_context(
            subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(child.kill)
        ports = {}
        while "dashboard" not in ports:
            if not (line := child.stderr.readline()):
                raise RuntimeError("the receiver did not start")
            if found := re.search(r"(listening|dashboard).*:(\d+)", line):
                ports[found[1]] = int(found[2])
        for link in range(load.links) if load.way == "udp" else ():
            board = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            board.bind((_address(link), 0))
            board.connect(("127.0.0.1", ports["listening"]))
            sends.append(board.send)
        time.sleep(1)  # opening a serial port empties it
        yield psutil.Process(child.pid), ports["dashboard"]
        if child.poll() is not None:
            raise RuntimeError(child.stderr.read())


def play(
    process: psutil.Process, sends: Sequence[Send], packets: Sequence[Packet], warm_up_s: float
) -> tuple[float, float]:
    """Returns the share of a core used after the warm-up, and when the sending began."""
    began, used = time.monotonic(), None
    for due, link, data in packets:
        if used is None and due >= warm_up_s:
            used, since = sum(process.cpu_times()[:2]), time.monotonic()
        if (early := began + due - time.monotonic()) > 0:
            time.sleep(early)
        sends[link](data)
    return (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - since), began


@contextmanager
def broker(folder: Path) -> Iterator[tuple[str | None, dict[str, list[float]]]]:
    """Its URL, and when each link's motions were heard of."""
    heard = defaultdict(list)
    if not shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"):
        yield None, heard
        return
    mosquitto, client = Mosquitto(folder), Client(CallbackAPIVersion.VERSION2)

    def note(client, userdata, message):
        if message.payload == b"ON":
            heard[message.topic.split("/")[1]].append(time.monotonic())

    try:
        mosquitto.start()
        client.on_message = note
        client.connect("127.0.0.1", mosquitto.port)
        client.subscribe("csiwatch/+/motion")
        client.loop_start()
        yield mosquitto.url, heard
    finally:
        client.loop_stop()
        mosquitto.close()


def row(load: Load, seconds: float) -> list[object]:
    packets = packets_of(load, _WARM_UP_S + seconds)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        output = stack.enter_context((folder / "events").open("w"))
        url, heard = stack.enter_context(broker(folder))
        mqtt = ["--mqtt", url] if url else []
        sources, sends = sources_of(load, stack)
        settings = settings_of(load, sources, folder)
        command = ["-m", "csiwatch", "live", "--config", settings, "--dashboard", 0, *mqtt]
        process, dashboard = stack.enter_context(started(load, command, sends, output))
        share, began = play(process, sends, packets, _WARM_UP_S)
        time.sleep(1)
        with urlopen(f"http://127.0.0.1:{dashboard}/api/state") as answer:
            judged = sum(link["packets"] for link in json.load(answer)["links"])
        resident = process.memory_info().rss
        events = map(json.loads, (folder / "events").read_text().splitlines())
        starts = [it for it in events if it["event"] == "motion_start"]
    with ExitStack() as stack:
        sources, sends = sources_of(load, stack)
        process, _ = stack.enter_context(started(load, ["-c", PEER, load.format, *sources], sends))
        peer_share, _ = play(process, sends, [it for it in packets if it.time < _PEER_S + 1], 1)
    delays = [
        min(later) - began - it["time_s"]
        for it in starts
        if (later := [at for at in heard[it["link"]] if at > began + it["time_s"]])
    ]
    # A binary record is held back until the next one shows that it is whole.
    lost = len(packets) - judged - load.links * (load.format != "esp32")
    name = f"{load.links} x {load.format} at {load.rate:,}/s, {load.way}"
    return [
        name + ", with a site" * load.has_site,
        *(f"{share:.1%}", f"{peer_share:.1%}", f"{peer_share / share:.2f}"),
        *(f"{resident / 1e6:.0f}", f"{lost} of {len(packets):,}", len(starts)),
        f"{median(delays):.2f} s" if delays else "",
    ]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=12, help="measured for each load")
    parser.add_argument("--days", type=int, default=7, help="replayed for the memory table")
    parser.add_argument("--loads", type=int, nargs="*", help="only these rows, counted from 0")
    options = parser.parse_args(arguments)
    loads = LOADS if options.loads is None else [LOADS[number] for number in options.loads]
    header = ["Load", "csiwatch, of one core", "Only parsing", "Ratio", "MB"]
    header += ["Packets lost", "Motions", "Delay"]
    print(table(header, [row(load, options.seconds) for load in loads]), flush=True)
    if options.days:
        with tempfile.TemporaryDirectory() as folder, broker(Path(folder)) as (url, _):
            print(f"\n{in_new_process(week.report, options.days, url)}")


if __name__ == "__main__":
    main(sys.argv[1:])
