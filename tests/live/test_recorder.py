import stat
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from csiwatch import read
from csiwatch.formats.captures import pcap
from csiwatch.live.outputs import recorder
from csiwatch.live.outputs.recorder import Recorder
from csiwatch.live.sources.unpacker import Unpacker
from tests.live.parts import Feed, capture, eventually, kinds, nexmon_payloads, running


def nexmon_capture():
    records = (pcap.wrap(payload, n / 100) for n, payload in enumerate(nexmon_payloads(1500)))
    return pcap.FILE_HEADER + b"".join(records)


def record(data, into):
    unpacker = Unpacker({}, into, spools=False)
    for at in range(0, len(data), 7001):
        unpacker.feed(data[at : at + 7001])
    into.close()


@pytest.mark.parametrize("radio", ["esp32", "intel", "nexmon"])
def test_rotated_files_each_open_and_together_hold_every_packet(tmp_path, monkeypatch, radio):
    monkeypatch.setattr(recorder, "FILE_BYTES", 100_000)
    data = nexmon_capture() if radio == "nexmon" else capture(radio, 17)
    (tmp_path / "whole").write_bytes(data)
    record(data, Recorder(tmp_path / "raw", "hall"))
    files = sorted((tmp_path / "raw").iterdir())
    assert len(files) >= 4
    parts = [read(file) for file in files]
    assert not any(part.source.skipped for part in parts)
    joined = np.concatenate([part.csi for part in parts])
    np.testing.assert_array_equal(joined, read(tmp_path / "whole").csi)
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert stat.S_IMODE((tmp_path / "raw").stat().st_mode) == 0o700


def test_a_limit_deletes_only_this_links_oldest_files(tmp_path):
    others = [tmp_path / "hall-2-20200101T000000.000000Z.dat", tmp_path / "hall-notes.dat"]
    for path in others:
        path.write_bytes(bytes(500_000))
    record(capture("intel"), Recorder(tmp_path, "hall", limit_mb=0.4))
    kept = b"".join(path.read_bytes() for path in sorted(set(tmp_path.iterdir()) - set(others)))
    assert 200_000 < len(kept) < 410_000
    assert capture("intel").endswith(kept)
    assert all(path.exists() for path in others)


def test_a_full_disk_pauses_the_recording_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "RETRY_S", 0)
    data, feed = capture("intel"), Feed()
    with running(feed, record=tmp_path) as monitor:
        with monkeypatch.context() as full:
            full.setattr(recorder.shutil, "disk_usage", lambda path: SimpleNamespace(free=1))
            feed.send(data[:400_000])
            monitor.until("motion_end")
            assert "recording" in monitor.hall.health()["problems"][0]
        for end in (500_000, 600_000, len(data)):
            feed.send(data[monitor.hall.received_bytes : end])
            eventually(lambda end=end: monitor.hall.received_bytes == end)
        monitor.until("motion_end", 3)
        assert monitor.hall.health()["problems"] == []
    assert kinds(monitor.seen) == ["motion_start", "motion_end"] * 3
    (file,) = tmp_path.iterdir()
    assert data.endswith(file.read_bytes())
    assert len(read(file)) * 215 == file.stat().st_size > 400_000


def test_a_stalled_disk_holds_up_no_radio_and_the_recording_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "MOST_QUEUED_BYTES", 50_000)
    data, feed, disk = capture("intel"), Feed(), threading.Event()
    feed.lossy = True
    room = SimpleNamespace(free=1 << 40)
    monkeypatch.setattr(recorder.shutil, "disk_usage", lambda path: disk.wait() and room)

    def send(end):
        feed.send(data[monitor.hall.received_bytes : end])
        eventually(lambda: monitor.hall.received_bytes == end)

    with running(feed, record=tmp_path) as monitor:
        send(400_000)
        monitor.until("motion_end")
        send(500_000)
        eventually(lambda: "too slow" in "".join(monitor.hall.health()["problems"]))
        disk.set()
        eventually(lambda: not monitor.hall.health()["problems"])
        for end in (600_000, 700_000, len(data)):
            send(end)
        monitor.until("motion_end", 3)
    before, after = sorted(tmp_path.iterdir())
    assert data.startswith(before.read_bytes())
    assert data.endswith(after.read_bytes())
    assert len(read(after)) * 215 == after.stat().st_size
