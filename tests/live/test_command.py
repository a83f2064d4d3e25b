import gzip
import io
import json
import os
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest

from csiwatch import read, segment
from csiwatch.live import link
from csiwatch.live.config import load_config
from csiwatch.live.dashboard import server as dashboard
from csiwatch.live.link import Link
from csiwatch.live.monitor import Monitor
from csiwatch.live.sources import silence, unpacker
from tests.live.parts import (
    NEVER_SILENT_S,
    Feed,
    capture,
    eventually,
    kinds,
    process,
    read_until,
    running,
)

PATIENT = ("--silence-s", NEVER_SILENT_S)


@pytest.fixture
def pipe(monkeypatch):
    """Stands in for standard input."""
    feed = Feed()
    feed.endless, feed.piped = False, True
    monkeypatch.setattr("csiwatch.live.monitor.open_source", lambda link, ports: feed)
    return feed


def said(notices):
    """The lines of standard error, but for the one that a cold cache adds."""
    return [line for line in notices.decode().splitlines() if not line.startswith("compiling")]


def assert_same_intervals(output, path, link=None):
    events = [e for e in map(json.loads, output.splitlines()) if link in (None, e["link"])]
    motion = [event for event in events if event["event"].startswith("motion")]
    expected = segment(read(path))
    assert expected
    assert [event["event"] for event in motion] == ["motion_start", "motion_end"] * len(expected)
    times = [time for interval in expected for time in (interval.start, interval.end)]
    assert [event["time_s"] for event in motion] == pytest.approx(times, abs=1e-6)


def test_a_piped_capture_gives_the_intervals_of_segment_and_nothing_else(tmp_path):
    with process("-", *PATIENT, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}) as child:
        output, notices = child.communicate(capture("intel"))
    assert (child.returncode, said(notices), list(tmp_path.iterdir())) == (0, [], [])
    (tmp_path / "capture").write_bytes(capture("intel"))
    assert_same_intervals(output, tmp_path / "capture")


@pytest.mark.parametrize("folder", ["loops", "no-line-of-sight", "one-minute", "quiet-or-walk"])
def test_real_captures_give_the_intervals_of_segment(real_data, cli, pipe, folder):
    path = next(p for p in sorted((real_data / "motion" / folder).iterdir()) if segment(read(p)))
    data = path.read_bytes()
    for piece in (*(data[at : at + 4096] for at in range(0, len(data), 4096)), None):
        pipe.send(piece)
    result = cli("live", "-", *PATIENT)
    assert result.status == 0
    assert_same_intervals(result.out, path)


def test_a_pause_of_a_stored_captures_writer_changes_nothing(pipe, monkeypatch, tmp_path):
    monkeypatch.setattr(silence, "PATIENCE_S", NEVER_SILENT_S)
    data = capture("intel")
    (tmp_path / "capture").write_bytes(data)
    with running("-", silence_s=1.5) as monitor:
        pipe.send(data[:200_000])
        monitor.until("motion_start")
        time.sleep(2)
        pipe.send(data[200_000:])
        monitor.until("motion_end", 3)
    assert len(kinds(monitor.seen)) == 6
    assert_same_intervals("\n".join(e.as_json() for e in monitor.seen), tmp_path / "capture")


@pytest.mark.parametrize("form", ["gzip", "table", "array"])
def test_what_is_no_stream_of_records_can_be_piped_too(cli, pipe, tmp_path, form):
    path, data = tmp_path / "capture", io.BytesIO()
    path.write_bytes(capture("esp32", 17))
    recording = read(path)
    amplitudes = np.abs(recording.csi[:, :, 0, 0])
    if form == "gzip":
        data.write(gzip.compress(path.read_bytes(), 1))
    elif form == "table":
        header = ",".join(["time_s", *(f"amp_{n}" for n in range(amplitudes.shape[1]))])
        np.savetxt(
            data, np.c_[recording.times, amplitudes], "%.6f", ",", header=header, comments=""
        )
    else:
        np.savez(data, csi=amplitudes, times=recording.times)
    path.write_bytes(data.getvalue())
    pipe.send(data.getvalue())
    pipe.send(None)
    assert_same_intervals(cli("live", "-", *PATIENT).out, path)


def test_endless_garbage_in_a_pipe_does_not_fill_the_disk(cli, pipe, monkeypatch):
    monkeypatch.setattr(unpacker, "MOST_SPOOLED_BYTES", 1000)
    pipe.send(b"garbage\n" * 200)
    result = cli("live", "-", *PATIENT)
    assert (result.status, "as a file" in result.err) == (1, True)


def test_false_markers_are_refused_after_a_bounded_search(cli, pipe, monkeypatch):
    searched = []
    monkeypatch.setattr(
        "csiwatch.formats.decoder.recognise", lambda data: searched.append(len(data))
    )
    for _ in range(12):
        pipe.send(b"CSI_DATA,1\n" * 100_000)
    pipe.send(None)
    result = cli("live", "-", *PATIENT)
    assert (result.status, "in no format" in result.err) == (1, True)
    assert sum(searched) < 7e6


def test_a_pipe_that_ends_beside_other_links_is_a_lost_signal():
    hall, attic = Feed(), Feed()
    hall.endless = False
    hall.send(capture("intel", 17))
    hall.send(None)
    config = load_config(["hall=a", "attic=b"], dashboard="off", silence_s=NEVER_SILENT_S)
    with Monitor(config, sources={"hall": hall, "attic": attic}) as monitor:
        lost = next(event for event in monitor.events() if event.kind == "signal_lost")
        assert (lost.link, monitor.links["hall"].state) == ("hall", "lost")


def test_a_stalled_link_is_not_shown_as_still(monkeypatch):
    feed = Feed()
    with running(feed) as monitor:
        feed.send(capture("intel", 17)[:200_000])
        monitor.until("motion_start")
        monkeypatch.setattr(link, "STALLED_S", 0.5)
        with (
            monitor.dispatcher._publishing
        ):  # the link sticks at its next event, as when nobody reads them
            feed.send(capture("intel", 17)[200_000:])
            eventually(lambda: monitor.hall.pipeline.state == "still")
            eventually(lambda: monitor.hall.health()["state"] == "lost")
        eventually(lambda: monitor.hall.health()["state"] == "still")


@pytest.mark.parametrize("data", [b"", b"hello\n" * 999])
def test_input_without_csi_is_one_error(data):
    with process("-", *PATIENT) as child:
        output, notices = child.communicate(data)
    assert (child.returncode, output, len(said(notices))) == (1, b"", 1)
    assert said(notices)[0].startswith("error: stdin: ")


def test_several_links_and_one_bad_file(cli, tmp_path):
    for name, data in {"a": capture("intel"), "b": capture("esp32"), "c": b"nonsense"}.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "live.toml").write_text("[links.hall]\nsource = 'a'\n[links.attic]\nsource = 'b'")
    result = cli("live", "--config", tmp_path / "live.toml", tmp_path / "c")
    assert_same_intervals(result.out, tmp_path / "a", "hall")
    assert_same_intervals(result.out, tmp_path / "b", "attic")
    assert result.status == 1
    assert str(tmp_path / "c") in result.err


def test_an_array_without_a_clock_is_replayed_at_a_given_rate(cli, tmp_path):
    (tmp_path / "capture").write_bytes(capture())
    np.save(tmp_path / "amplitudes.npy", np.abs(read(tmp_path / "capture").csi[:, :, 0, 0]))
    assert "--rate" in cli("live", tmp_path / "amplitudes.npy").err
    assert cli("live", tmp_path / "amplitudes.npy", "--rate", 100).out.count("motion_end") == 3


def test_a_missing_file_is_one_error(cli, tmp_path):
    result = cli("live", tmp_path / "none.dat", "--site", tmp_path / "site")
    assert (result.status, result.err.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_open_motion_and_a_terminal_gets_a_status_line(number):
    screen, terminal = os.openpty()
    with process("hall=-", *PATIENT, stderr=terminal) as child:
        child.stdin.write(capture("intel")[: 215 * 900])
        child.stdin.flush()
        read_until(child, "motion_start")
        shown = b""
        while b"\rhall: MOTION" not in shown:
            shown += os.read(screen, 999)
        child.send_signal(number)
        assert read_until(child, "motion_end")[-1]["time_s"] == pytest.approx(9, abs=0.3)
        assert child.wait() == 0
    os.close(screen)
    os.close(terminal)
    assert shown.count(b"\n") == shown.count(b"compiling")


def test_a_reader_that_leaves_ends_the_run_quietly(tmp_path):
    (tmp_path / "capture").write_bytes(capture("intel"))
    with process(tmp_path / "capture") as child:
        child.stdout.close()
        assert said(child.stderr.read()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_under_the_output_does_not_end_the_watch(receiver):
    with (
        Path("/dev/full").open("wb") as full,
        process("-", *PATIENT, "--webhook", receiver.url, stdout=full, stderr=full) as child,
    ):
        child.stdin.write(capture("intel"))
        child.stdin.flush()
        eventually(lambda: str(receiver.accepted).count("motion_end") == 3 or child.poll())
        assert child.poll() is None
        child.stdin.close()
        assert child.wait() != 0


def test_a_busy_default_port_does_not_stop_a_plain_run(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(dashboard, "DEFAULT_PORT", port)
        with running(Feed(), dashboard=None) as monitor:
            assert monitor.dashboard_url.startswith("http://127.0.0.1:")
            assert monitor.dashboard_url != f"http://127.0.0.1:{port}/"


def test_a_crash_in_one_link_ends_the_monitor(monkeypatch):
    monkeypatch.setattr(Link, "read", lambda self, stop: 1 / 0)
    monitor = Monitor(load_config(["hall=feed"], dashboard="off"), sources={"hall": Feed()})
    with pytest.raises(ZeroDivisionError), monitor:
        list(monitor.events())
