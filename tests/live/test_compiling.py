"""`csiwatch compile` leaves nothing to compile, and compiling in `live` loses no packet."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

from csiwatch import Site
from csiwatch.formats.datagrams import stamped
from csiwatch.simulation import writers
from csiwatch.simulation.resting import rest
from tests.formats import encoders
from tests.identity.walkers import TINY
from tests.live import parts

ROOT = Path(__file__).parents[2]
COUNTING_ITS_OWN_COMPILING = """
from numba.core import event
from csiwatch.cli import main

with event.install_recorder("numba:compile") as compiled:
    try:
        main()
    finally:
        print(len(compiled.buffer))
"""


def streams_of_every_format():
    clocks = [*range(0, 5_000_000, 20_000), *range(8_000_000, 10_000_000, 20_000)]
    for format in encoders.FORMATS:
        header, records, _ = encoders.records(format, clocks)
        yield header + b"".join(records)
    senders = [encoders.ADA, encoders.ADA, encoders.BOB] * 200
    yield b"".join(encoders.records("atheros", range(0, 12 * 10**6, 20_000), senders=senders)[1])
    csi = encoders.random_csi(len(clocks), 56, 2, 1)
    yield b"".join(encoders.picoscenes(*it, device=0x2000) for it in zip(csi, clocks, strict=True))
    spectra = [encoders.spread(it[:52, 0, 0], encoders.LEGACY, 64) for it in csi]
    for variant in ("c6", "tool", "radar", "base64"):
        lines = (encoders.esp32(*it, variant=variant) for it in zip(spectra, clocks, strict=True))
        yield b"".join(lines)
    chunks = list(parts.scene().chunks())
    yield b"".join(writers.espectre_records(chunks))
    for board in (writers.ruview_datagrams, writers.espectre_datagrams):
        yield b"".join(stamped(it, 2e9 + n / 100) for n, it in enumerate(board(chunks)))
    yield parts.capture("esp32")
    yield parts.capture("intel")
    for radio in ("esp32", "intel"):
        yield b"".join(rest(0, duration=90, radio=radio, rate=30).capture())


def test_live_needs_no_kernel_that_compile_leaves_out(site, tmp_path):
    Site(site).enroll("Bo", [parts.home().walk(1, take=take).record() for take in range(5)])
    Site(site).train(settings=replace(TINY, epochs=1, steps=1))
    captures = []
    for number, data in enumerate(streams_of_every_format()):
        captures.append(tmp_path / f"{number}.dat")
        captures[-1].write_bytes(data)
    command = [sys.executable, "-m", "tests.live.after_compiling", site, *captures]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def test_an_empty_cache_loses_no_packet_of_a_serial_port_or_of_udp(tmp_path):
    board, lines = parts.Board(tmp_path / "port"), parts.capture("esp32", 17).splitlines(True)[1:]
    arguments = ["live", f"hall={board.path}", "attic=udp://127.0.0.1:0", "--dashboard", "0"]
    command = [sys.executable, "-c", COUNTING_ITS_OWN_COMPILING, *arguments, "--baud", "921600"]
    command += ["--record", tmp_path / "raw"]
    settings = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}, "text": True}
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with (
        subprocess.Popen(command, **pipes, **settings) as child,
        socket.socket(type=socket.SOCK_DGRAM) as radio,
    ):
        try:
            udp, web = (int(re.search(r":(\d+)", child.stderr.readline())[1]) for _ in range(2))

            def links():
                with urlopen(f"http://127.0.0.1:{web}/api/state") as answer:
                    return json.load(answer)["links"]

            # Opening the port empties it, so nothing of value is sent before this is recorded.
            parts.eventually(lambda: board.send(b"\n") or [*(tmp_path / "raw").glob("hall*")])
            os.set_blocking(board.wire, False)  # a real board does not wait either
            for line in lines:
                assert os.write(board.wire, line) == radio.sendto(line, ("127.0.0.1", udp))
                time.sleep(0.005)
            parts.eventually(lambda: all(it["packets"] == len(lines) for it in links()))
            assert [it["dropped"] for it in links()] == [0, 0]
        finally:
            child.terminate()
        *events, own_compiling = map(json.loads, child.stdout)
        assert "compiling for this computer" in child.stderr.read()
    board.unplug()
    assert sorted(it["link"] for it in events if it["event"] == "motion_end") == ["attic", "hall"]
    assert own_compiling == 0
