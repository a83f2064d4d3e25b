"""Each source through a whole monitor, and its recovery from what goes wrong with it."""

import os
import socket
import termios
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle

import numpy as np
import pytest

from csiwatch import read, segment
from csiwatch.errors import InputError
from csiwatch.formats.captures import pcap
from csiwatch.live import link
from csiwatch.live.sources import Replay, silence
from csiwatch.simulation.writers import espectre_records
from tests.live.parts import (
    Board,
    Feed,
    capture,
    eventually,
    kinds,
    motions,
    nexmon_payloads,
    running,
    scene,
    spans,
)

ONE_WALK = capture("esp32", 17)
BOOT_TEXT = (
    b"ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET)\r\n\x1b[0;32mI (29) boot\xff\r\n"
)
WALK = ["motion_start", "motion_end"]
WALK_BREAK_WALK = [*WALK, "signal_lost", "signal_back", *WALK]


def intervals_of(data, folder):
    (folder / "expected").write_bytes(data)
    found = spans(segment(read(folder / "expected")))
    assert found
    return found


def packets_in(monitor):
    return monitor.hall.health()["packets"]


@pytest.fixture
def board(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "REOPEN_S", 0.05)
    board = Board(tmp_path / "ttyUSB0")
    yield board
    board.unplug()


def test_a_serial_port_gives_the_intervals_of_segment(board, tmp_path):
    with running(str(board.path)) as monitor:
        board.wait_until_read(monitor.hall)
        board.send(ONE_WALK)
        monitor.until("motion_end")
    assert motions(monitor.seen) == intervals_of(ONE_WALK, tmp_path)


def test_an_unplugged_port_is_a_lost_signal_and_is_opened_again(board):
    with running(str(board.path)) as monitor:
        board.wait_until_read(monitor.hall)
        board.send(ONE_WALK)
        monitor.until("motion_end")
        board.unplug()
        assert "readiness" not in monitor.until("signal_lost").details["reason"]
        eventually(lambda: "No such file" in monitor.hall.health()["problems"][0])
        board.plug_in()
        board.wait_until_read(monitor.hall)
        board.send(ONE_WALK)
        monitor.until("motion_end", 2)
        assert monitor.hall.health()["problems"] == []
    assert kinds(monitor.seen) == WALK_BREAK_WALK
    assert sorted(monitor.seen, key=lambda event: event.time_s) == monitor.seen


def test_a_rebooted_esp32_is_a_gap_and_the_clock_goes_on(board):
    with running(str(board.path)) as monitor:
        board.wait_until_read(monitor.hall)
        board.send(ONE_WALK[:-100] + BOOT_TEXT + ONE_WALK)
        monitor.until("motion_end", 2)
    assert kinds(monitor.seen) == WALK_BREAK_WALK
    first, second = motions(monitor.seen)
    assert np.subtract(second, monitor.until("signal_back").time_s) == pytest.approx(first, abs=0.2)


def test_garbage_on_the_wire_changes_nothing(board, tmp_path):
    rng = np.random.default_rng(0)
    lines = ONE_WALK.splitlines(keepends=True)
    for at in range(len(lines) - 1, -1, -50):
        lines.insert(at, lines[at][:200] + rng.bytes(500) + b"\n")
    with running(str(board.path)) as monitor:
        board.wait_until_read(monitor.hall)
        board.send(rng.bytes(50_000) + b"".join(lines))
        monitor.until("motion_end")
    assert kinds(monitor.seen) == WALK
    assert motions(monitor.seen) == intervals_of(ONE_WALK, tmp_path)


def test_the_serial_speed_is_found_by_trial(board):
    lines = cycle(ONE_WALK.splitlines(keepends=True)[1:])

    def talk_at_115200():
        is_legible = termios.tcgetattr(board.wire)[4] == termios.B115200
        board.send(b"".join(next(lines) for _ in range(5)) if is_legible else b"\x80\0\xfe" * 50)
        return packets_in(monitor) > 100

    with running(str(board.path)) as monitor:
        board.wait_until_read(monitor.hall)
        eventually(talk_at_115200)


def test_a_second_monitor_leaves_a_busy_port_alone(board):
    with running(str(board.path)) as first:
        board.wait_until_read(first.hall)
        with running(str(board.path)) as second:
            assert "another program" in eventually(lambda: second.hall.health()["problems"])[0]


def test_silence_ends_motion_and_is_never_stillness():
    packets, feed = scene().record(), Feed()
    feed.send(packets.between(0, 9))
    with running(feed, silence_s=1.5) as monitor:
        lost = monitor.until("signal_lost")
        assert kinds(monitor.seen) == [*WALK, "signal_lost"]
        assert lost.time_s == pytest.approx(9, abs=0.1)
        assert monitor.hall.health()["state"] == "lost"
        feed.send(packets.between(14, 17))
        assert monitor.until("signal_back").time_s == pytest.approx(14, abs=0.1)


@pytest.mark.parametrize(("data", "cause"), [(b"", "nothing arrives"), (b"\xfe", "no new CSI")])
def test_a_radio_that_never_starts_is_lost(monkeypatch, data, cause):
    monkeypatch.setattr(silence, "PATIENCE_S", 0)
    feed = Feed()
    feed.send(data)
    with running(feed, silence_s=1.5) as monitor:
        assert cause in monitor.until("signal_lost").details["reason"]


def send_datagrams(monitor, datagrams):
    """In lockstep with the monitor, so that no socket buffer overflows on a busy machine."""
    with socket.socket(type=socket.SOCK_DGRAM) as radio:
        sent = monitor.hall.received_bytes
        for number, datagram in enumerate(datagrams, 1):
            sent += radio.sendto(datagram, monitor.hall.source.socket.getsockname())
            if number % 80 == 0:
                eventually(lambda sent=sent: monitor.hall.received_bytes >= sent)


def test_udp_lines_need_no_line_ends(tmp_path):
    with running("udp://127.0.0.1:0") as monitor:
        assert monitor.hall.source.socket.getsockname()[0] == "127.0.0.1"
        send_datagrams(monitor, ONE_WALK.splitlines()[1:])
        monitor.until("motion_end")
    assert motions(monitor.seen) == intervals_of(ONE_WALK, tmp_path)


def test_bare_nexmon_payloads_are_recorded_as_pcap(tmp_path):
    with running("udp://127.0.0.1:0", record=tmp_path / "raw") as monitor:
        send_datagrams(monitor, nexmon_payloads(160))
        eventually(lambda: monitor.hall.received_bytes == 160 * (16 + 42 + 274))
    (file,) = (tmp_path / "raw").iterdir()
    recording = read(file)
    assert (recording.source.format, len(recording), packets_in(monitor)) == ("nexmon", 160, 160)


def test_a_board_that_streams_over_http_is_asked_again(monkeypatch):
    monkeypatch.setattr(link, "REOPEN_S", 0.05)
    data = b"".join(espectre_records(scene("esp32", 17).chunks()))

    class Stream(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/espectre/v1/csi" else 404)
            self.end_headers()
            self.wfile.write(data)

    with HTTPServer(("127.0.0.1", 0), Stream) as board:
        serving = threading.Thread(target=lambda: [board.handle_request() for _ in range(2)])
        serving.start()
        with running(f"http://127.0.0.1:{board.server_port}/espectre/v1/csi") as monitor:
            monitor.until("motion_end", 2)
        serving.join()
    assert kinds(monitor.seen)[:6] == WALK_BREAK_WALK


@pytest.mark.parametrize("closes", [True, False])
def test_tcp_takes_the_next_sender_even_if_the_last_never_closed(tmp_path, closes):
    data = capture("intel", 17)
    with running("tcp://127.0.0.1:0") as monitor:
        address = monitor.hall.source.socket.getsockname()
        with socket.create_connection(address) as first:
            first.sendall(data[:-50])
            if closes:
                first.close()
            with socket.create_connection(address) as second:
                second.sendall(data)
                monitor.until("motion_end", 2)
    assert kinds(monitor.seen)[:6] == WALK_BREAK_WALK
    assert motions(monitor.seen)[:1] == intervals_of(data, tmp_path)


@pytest.mark.parametrize("how", ["emptied", "replaced"])
def test_a_growing_file_is_followed_when_it_starts_anew(tmp_path, how):
    data, path = capture("intel", 17), tmp_path / "csi.dat"
    with running(f"follow:{path}") as monitor:
        with path.open("ab", buffering=0) as file:
            for at in range(0, len(data), 4096):
                file.write(data[at : at + 4096])
        monitor.until("motion_end")
        eventually(lambda: monitor.hall.received_bytes == len(data))
        if how == "replaced":
            path.rename(tmp_path / "old.dat")
        path.write_bytes(capture("esp32", 17))
        monitor.until("motion_end", 2)
    assert kinds(monitor.seen) == WALK_BREAK_WALK


def test_following_skips_old_packets_but_not_the_file_header(tmp_path):
    records = [pcap.wrap(payload, n / 50) for n, payload in enumerate(nexmon_payloads(300))]
    path = tmp_path / "csi.pcap"
    path.write_bytes(pcap.FILE_HEADER + b"".join(records[:200]))
    with running(f"follow:{path}", record=tmp_path / "raw") as monitor:
        with path.open("ab") as file:
            file.writelines(records[200:])
        eventually(lambda: monitor.hall.received_bytes == 24 + 100 * len(records[0]))
    (file,) = (tmp_path / "raw").iterdir()
    assert packets_in(monitor) == len(read(file)) == 100


def test_a_named_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with running(str(tmp_path / "pipe")) as monitor:
        (tmp_path / "pipe").write_bytes(ONE_WALK)
        monitor.until("motion_end")
    assert motions(monitor.seen) == intervals_of(ONE_WALK, tmp_path)


def test_a_named_pipe_recovers_when_a_writer_comes_back(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with running(str(tmp_path / "pipe")) as monitor:
        for count in (1, 2):
            (tmp_path / "pipe").write_bytes(ONE_WALK)
            monitor.until("signal_lost", count)
    walk = ["motion_start", "motion_end", "signal_lost"]
    assert kinds(monitor.seen) == [*walk, "signal_back", *walk]


def test_a_named_pipe_that_brought_a_stored_capture_ends_the_run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(link, "NEXT_WRITER_S", 0.1)
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[ONE_WALK]).start()
    result = cli("live", tmp_path / "pipe")
    assert (result.status, result.out.count("motion_end")) == (0, 1)


def test_a_replay_keeps_its_pace(monkeypatch):
    class Clock:
        now = 0.0

        def wait(self, seconds):
            self.now += seconds

    clock, packets = Clock(), scene().record()
    monkeypatch.setattr("csiwatch.live.sources.files.monotonic", lambda: clock.now)
    played = [(clock.now, chunk) for chunk in Replay(scene().chunks(), speed=4).read(clock)]
    assert sum(len(chunk) for _, chunk in played) == len(packets)
    assert all(0 <= 4 * now - chunk.times[-1] < 0.5 for now, chunk in played)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("udp://:5500", "must be an address and a port"),
        ("tcp://127.0.0.1", "must be an address and a port"),
        ("udp://127.0.0.1:99999", "must be an address and a port"),
        ("ftp://127.0.0.1:0", "udp://, tcp:// or http://"),
        (".", "is a folder"),
    ],
)
def test_a_bad_source_is_refused(source, message):
    with pytest.raises(InputError, match=message), running(source):
        pass


def test_an_address_in_use_is_refused():
    with running("udp://127.0.0.1:0") as first:
        port = first.hall.source.socket.getsockname()[1]
        with pytest.raises(InputError, match="in use"), running(f"udp://127.0.0.1:{port}"):
            pass
