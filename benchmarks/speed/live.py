"""CPU and memory of `csiwatch live`, as a process that simulated radios feed packet by packet.

python -m benchmarks.speed.live [--seconds 30] [--hours 24] [--mqtt URL] [cpu] [memory]
"""

import argparse
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from json import loads
from pathlib import Path

import psutil

import csiwatch
from csiwatch.simulation import Home
from csiwatch.simulation.writers import WRITERS

SEED = 5
WARM_UP_S = 15
LIVE = [sys.executable, "-m", "csiwatch", "live"]

# What a maker's script does, line by line. csiread wants the columns of ESP32-CSI-Tool.
PEER = """
import sys, csiread, serial
port = serial.Serial(sys.argv[1]) if sys.argv[2] == "pyserial" else open(sys.argv[1], "rb")
csi = csiread.ESP32(None, False)
while True:
    line = port.readline().decode()
    if line.startswith("CSI_DATA"):
        head, _, values = line.partition('"')
        status = csi.pmsg(head + "0," + values.strip().replace(",", " ").replace(']"', " ]"))
        assert status == 0xF200 and csi.csi.shape == (1, 64) and csi.csi.any()
"""

Send = Callable[[bytes], object]


def packets_of(radio: str, rate: int, seconds: float) -> list[bytes]:
    data = b"".join(Home(SEED, radio=radio, rate=rate).timeline(seconds, pause_s=(5, 7)).capture())
    if radio == "esp32":
        return data.splitlines(keepends=True)[1:]
    size = 2 + int.from_bytes(data[:2])
    return [data[at : at + size] for at in range(0, len(data), size)]


def enrolled_site(folder: Path, radio: str, rate: int) -> Path:
    home, site = Home(SEED, radio=radio, rate=rate), folder / f"site-{radio}-{rate}"
    for person, name in enumerate(["Ada", "Bo"]):
        csiwatch.Site(site).enroll(name, [home.walk(person, take=n).record() for n in range(10)])
    return site


@contextmanager
def started(command: Sequence[object]) -> Iterator[subprocess.Popen[bytes]]:
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            list(map(str, command)), 0, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.PIPE
        ) as child,
    ):
        child.output = output
        try:
            yield child
        finally:
            child.kill()


def printed(child: subprocess.Popen[bytes], kind: str) -> int:
    return os.pread(child.output.fileno(), 1 << 30, 0).count(f'"event": "{kind}"'.encode())


def next_port(child: subprocess.Popen[bytes], notice: str) -> tuple[str, int]:
    for line in child.stderr:
        if found := re.search(rf"{notice}.*:(\d+)", line.decode()):
            return "127.0.0.1", int(found[1])
    raise RuntimeError("the monitor did not start")


def serial_ports(number: int, stack: ExitStack) -> tuple[list[str], list[Send]]:
    names, sends = [], []
    for _ in range(number):
        wire, port = os.openpty()
        tty.setraw(port)
        stack.callback(os.close, port)
        names.append(os.ttyname(port))
        sends.append(stack.enter_context(os.fdopen(wire, "wb", buffering=0)).write)
    return names, sends


def connect(child: subprocess.Popen[bytes], scheme: str, stack: ExitStack) -> Send:
    kind = socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM
    radio = stack.enter_context(socket.socket(type=kind))
    radio.connect(next_port(child, "listening"))
    if scheme == "tcp":
        radio.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return radio.sendall


def view_dashboard(address: tuple[str, int], stop: threading.Event) -> None:
    """Asks what the page asks, as often."""
    query = ""
    with closing(HTTPConnection(*address)) as connection:
        while not stop.wait(0.3):
            connection.request("GET", f"/api/state?{query}")
            state = loads(connection.getresponse().read())
            if columns := state["waterfall"]["columns"]:
                query = f"run={state['run']}&after={columns[-1]['slot']}"


def play(pid: int, sends: Sequence[Send], packets: Sequence[bytes], rate: int) -> tuple[float, int]:
    """Send in real time. Returns the share of a core used after the warm-up, and resident bytes."""
    process, began = psutil.Process(pid), time.monotonic()
    for number, packet in enumerate(packets):
        if number == WARM_UP_S * rate:
            used, since = sum(process.cpu_times()[:2]), time.monotonic()
        for link, send in enumerate(sends):
            time.sleep(max(0, began + (number + link / len(sends)) / rate - time.monotonic()))
            send(packet)
    share = (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - since)
    return share, process.memory_info().rss


def live_row(
    radio: str, rate: int, links: int, way: str, seconds: float, options: Sequence[object] = ()
) -> str:
    packets = packets_of(radio, rate, WARM_UP_S + seconds)
    with ExitStack() as stack:
        sources, sends = [f"{way}://127.0.0.1:0"] * links, []
        if way == "serial":
            sources, sends = serial_ports(links, stack)
        command = [*LIVE, *(["-"] if way == "pipe" else sources), "--dashboard", 0, *options]
        child = stack.enter_context(started(command))
        if way != "serial":
            sends = [
                child.stdin.write if way == "pipe" else connect(child, way, stack) for _ in sources
            ]
        dashboard, stop = next_port(child, "dashboard"), threading.Event()
        if options:
            viewer = threading.Thread(target=view_dashboard, args=(dashboard, stop))
            viewer.start()
            stack.callback(viewer.join)
            stack.callback(stop.set)
        share, resident = play(child.pid, sends, packets, rate)
        motions, overloads = printed(child, "motion_start"), printed(child, "overload")
    load = f"{links} x {'ESP32' if radio == 'esp32' else 'Intel 5300 (3 x 30)'} at {rate:,}/s"
    extras = ", all features" if options else ""
    return (
        f"| {load}, {way}{extras} | {share:.1%} | {resident / 1e6:.0f} | {motions} | {overloads} |"
    )


def peer_row(reader: str, seconds: float) -> str:
    with ExitStack() as stack:
        names, sends = serial_ports(1, stack)
        child = stack.enter_context(started([sys.executable, "-c", PEER, *names, reader]))
        time.sleep(3)  # for it to open the port
        share, resident = play(child.pid, sends, packets_of("esp32", 100, WARM_UP_S + seconds), 100)
        if child.poll() is not None:
            raise RuntimeError(child.stderr.read().decode())
    name = f"The same, only parsed, by csiread and {reader}'s `readline`"
    return f"| {name} | {share:.1%} | {resident / 1e6:.0f} | | |"


def cpu(arguments: argparse.Namespace, folder: Path) -> Iterator[str]:
    def all_features(radio: str, rate: int) -> list[object]:
        mqtt = ["--mqtt", arguments.mqtt] if arguments.mqtt else []
        return ["--site", enrolled_site(folder, radio, rate), "--record", folder / "raw", *mqtt]

    seconds = arguments.seconds
    yield "| Load | Of one core | Memory, MB | Motions found | Overloads |"
    yield "| --- | ---: | ---: | ---: | ---: |"
    for way in ("pipe", "tcp", "udp"):
        yield live_row("intel", 1000, 1, way, seconds)
    yield live_row("intel", 1000, 1, "tcp", seconds, all_features("intel", 1000))
    for way in ("serial", "udp"):
        yield live_row("esp32", 100, 16, way, seconds)
    yield live_row("esp32", 100, 16, "serial", seconds, all_features("esp32", 100))
    yield live_row("esp32", 100, 1, "serial", seconds)
    yield peer_row("pyserial", seconds)
    yield peer_row("Python", seconds)


def memory(arguments: argparse.Namespace, folder: Path) -> Iterator[str]:
    """Ten simulated minutes, again and again on one clock, as fast as they are taken."""
    loop_s, hours = 600, arguments.hours
    chunks = list(Home(SEED).timeline(loop_s).chunks())
    site, sizes = enrolled_site(folder, "intel", 100), {}
    with started([*LIVE, "-", "--site", site, "--dashboard", 0, "--silence-s", 60]) as child:
        process = psutil.Process(child.pid)
        for loop in range(hours * 3600 // loop_s):
            shifted = (
                csiwatch.Recording(c.csi, c.times + loop * loop_s, rssi=c.rssi) for c in chunks
            )
            for data in WRITERS["intel"](shifted):
                child.stdin.write(data)
            sizes[(loop + 1) * loop_s / 3600] = process.memory_info().rss
        used, walks = sum(process.cpu_times()[:2]), printed(child, "walk")
    shown = sorted({1, *range(0, hours + 1, max(hours // 4, 1)), hours} - {0})
    yield "| After hour | " + " | ".join(map(str, shown)) + " |"
    yield "| --- |" + " ---: |" * len(shown)
    yield "| Memory, MB | " + " | ".join(f"{sizes[hour] / 1e6:.0f}" for hour in shown) + " |"
    yield f"\n{hours} hours with {walks:,} walks judged and stored took {used:.0f} s of CPU time."


def main() -> None:
    sections = {"cpu": cpu, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help="cpu, memory; default both")
    parser.add_argument("--seconds", type=float, default=30, help="measured for each load")
    parser.add_argument("--hours", type=int, default=24, help="replayed for the memory table")
    parser.add_argument("--mqtt", metavar="URL", help="a broker, for the rows with all features")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.sections or sections:
            for line in sections[name](arguments, Path(folder)):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
