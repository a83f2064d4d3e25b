"""What holds for files of every capture format."""

import gzip
import os
import shutil
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from csiwatch.errors import InputError
from csiwatch.formats import capture_file, read, stream
from tests.formats import encoders as e

CAPTURES = {format: e.records(format, range(0, 80_000, 10_000)) for format in e.FORMATS}


@pytest.mark.parametrize("format", e.FORMATS)
@given(share=st.floats(0, 1))
def test_a_cut_file_gives_exactly_its_whole_records(read_bytes, format, share):
    header, records, csi = CAPTURES[format]
    ends = len(header) + np.cumsum([len(record) for record in records])
    cut = round(share * ends[-1])
    whole = np.count_nonzero(ends - 2 * (format == "esp32") <= cut)  # a line is whole at its "]"
    data = (header + b"".join(records))[:cut]
    if whole:
        assert_array_equal(read_bytes(data).csi, csi[:whole])
    else:
        with pytest.raises(InputError, match="capture: it "):
            read_bytes(data)


@pytest.mark.parametrize("format", e.FORMATS)
@given(at=st.integers(0, 8), garbage=st.binary(min_size=1, max_size=300))
def test_stray_bytes_between_records_lose_nothing(read_bytes, format, at, garbage):
    header, records, csi = CAPTURES[format]
    recording = read_bytes(header, *records[:at], b"?" + garbage + b"\n", *records[at:])
    assert_array_equal(recording.csi, csi)
    if format != "esp32":
        assert recording.source.skipped == {"stray or cut bytes": len(garbage) + 2}


@pytest.mark.parametrize("format", e.FORMATS)
@given(at=st.integers(0, 6), share=st.floats(0.3, 0.95))
def test_a_record_cut_in_mid_file_loses_only_itself(read_bytes, format, at, share):
    header, records, csi = CAPTURES[format]
    cut = records[at][: int(share * len(records[at]))]
    recording = read_bytes(header, *records[:at], cut, *records[at + 1 :])
    assert_array_equal(recording.csi, np.delete(csi, at, axis=0))


@pytest.mark.parametrize("format", e.FORMATS)
def test_senders_are_never_mixed(read_bytes, format):
    senders = [e.BOB, e.ADA, e.ADA, e.BOB, e.ADA]
    header, records, csi = e.records(format, range(0, 500_000, 100_000), senders=senders)
    busiest = read_bytes(header, *records)
    assert_array_equal(busiest.csi, csi[[1, 2, 4]])
    assert_array_equal(busiest.times, [0.1, 0.2, 0.4])
    assert busiest.source.senders == {e.ADA: 3, e.BOB: 2}
    assert e.ADA in busiest.source.notes[0]
    assert_array_equal(read_bytes(header, *records, sender="1A-00-00-00-00-0B").csi, csi[[0, 3]])
    with pytest.raises(InputError, match=f"only from {e.ADA}, {e.BOB}"):
        read_bytes(header, *records, sender="02:00:00:00:00:00")


def test_a_file_that_goes_on_unlike_its_start(read_bytes, monkeypatch):
    monkeypatch.setattr(capture_file, "BLOCK_BYTES", 1500)
    _, lines, csi = e.records("esp32", range(30), senders=[e.BOB] * 10 + [e.ADA] * 20)
    assert_array_equal(read_bytes(*lines).csi, csi[10:])
    assert_array_equal(read_bytes(*lines[:10], b"log line\n" * 500).csi, csi[:10])
    assert_array_equal(read_bytes(b"log line\n" * 100, *lines[:10]).csi, csi[:10])
    _, records, csi = e.records("intel5300", range(20))
    wider = read_bytes(*records, e.intel(e.random_csi(30, 3, 2), 50))
    assert_array_equal(wider.csi[:20, ..., :1], csi)
    assert wider.measured[20].all()


@pytest.mark.parametrize(
    ("clocks_ms", "times_ms", "note"),
    [
        ([-20, -10, 0, 10], [0, 10, 20, 30], None),
        ([0, 10, 5000, 5010], [0, 10, 5000, 5010], None),
        ([0, 20, 10, 30, 40], [0, 20, 20, 30, 40], None),
        ([9000, 9010, 300, 310, 320], [0, 10, 2010, 2020, 2030], "restarted"),
        ([3_000_000, 3_000_010, 300, 310], [0, 10, 2010, 2020], "restarted"),
        ([9000, 9010, 300, 310, 9040, 9050], [0, 10, 10, 10, 40, 50], "stray"),
        ([0, 10, 777_000, 30, 40], [0, 10, 10, 30, 40], "stray"),
        ([0, 10, *[20] * 11, 130], [0, 10, *[20] * 9, 30, 40, 130], "stood still"),
    ],
)
def test_clocks(read_bytes, clocks_ms, times_ms, note):
    recording = read_bytes(*e.records("intel5300", 1000 * np.array(clocks_ms))[1], rate=7)
    assert_allclose(1000 * recording.times, times_ms)
    assert [note in text for text in recording.source.notes] == [True] * bool(note)


def test_a_clock_that_stands_still_needs_a_rate(read_bytes):
    _, records, _ = e.records("intel5300", [4] * 20)
    with pytest.raises(InputError, match="rate="):
        read_bytes(*records)
    assert_allclose(read_bytes(*records, rate=50).times, np.arange(20) / 50)


def test_gzip_whole_cut_and_damaged(read_bytes):
    _, records, csi = CAPTURES["intel5300"]
    packed = gzip.compress(b"".join(records))
    assert_array_equal(read_bytes(packed).csi, csi)
    assert_array_equal(read_bytes(packed[:-100]).csi, csi[:-1])
    with pytest.raises(InputError, match="gzip"):
        read_bytes(packed[:-8], bytes(8))


def test_a_pipe(tmp_path):
    _, records, csi = CAPTURES["intel5300"]
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[b"".join(records)]).start()
    assert_array_equal(read(tmp_path / "pipe").csi, csi)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "capture: it is empty"),
        (b"\xef\xbb\xbf\r\n", {}, "capture: it is empty"),
        (b"import numpy\nprint(1, 2, 3)\n", {}, "capture: it is in no format"),
        (np.random.default_rng(0).bytes(100_000), {}, "capture: it is in no format"),
        (CAPTURES["intel5300"][1][0], {"sender": e.ADA}, "names no senders"),
        (b"", {"sender": "kitchen"}, "a sender is an address"),
        (b"", {"rate": 0}, "rate must be"),
        (b"", {"rate": float("nan")}, "rate must be"),
    ],
    ids=range(8),
)
def test_refusals(read_bytes, data, options, message):
    with pytest.raises(InputError, match=message):
        read_bytes(data, **options)


def test_stream_holds_little_of_a_long_capture(tmp_path):
    _, records, _ = CAPTURES["intel5300"]
    path = tmp_path / "long.dat"
    path.write_bytes(b"".join(records))
    read(path)
    path.write_bytes(b"".join(records) * 12_000)
    tracemalloc.start()
    packets = sum(map(len, stream(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert packets == 96_000
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize("format", ["intel5300", "esp32"])
def test_a_compiled_reader_loads_no_heavy_library(tmp_path, format):
    (tmp_path / "a.dat").write_bytes(b"".join(CAPTURES[format][1]))
    read(tmp_path / "a.dat")
    code = (
        "import sys, csiwatch; csiwatch.read(sys.argv[1]); "
        "assert not {'h5py', 'scipy.linalg', 'matplotlib', 'rich'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.dat"], check=True)


def test_a_tar_archive_is_not_read_as_one_capture(tmp_path):
    (tmp_path / "a.dat").write_bytes(b"".join(e.records("intel5300", [0, 10_000])[1]))
    archive = shutil.make_archive(str(tmp_path / "all"), "gztar", tmp_path, "a.dat")
    with pytest.raises(InputError, match="tar archive; unpack it"):
        read(archive)
