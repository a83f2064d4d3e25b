"""Arrow reads regular blocks. It must give what the line-by-line readers give."""

import json

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from csiwatch.formats.tables import json_lines, text
from tests.formats import encoders as e

SIZES = np.abs(e.random_csi(300, 30, limit=40)).round(3)


def packet(n):
    return {
        "ts_ms": 50 * n,
        "node_id": 1 + n % 2,
        "radio": {"rssi": -40 - n % 7, "mac": "02:00:00:00:00:01"},
        "amplitudes": SIZES[n].tolist(),
        "note": "quiet",
    }


def changed(**fields):
    return lambda n: json.dumps(packet(n) | fields).encode()


HARMS = {
    "none": changed(),
    "NaN": changed(amplitudes=[np.nan] * 3 + [1.0] * 27),
    "null in the list": changed(amplitudes=[None] + [1.0] * 29),
    "too large": changed(amplitudes=[1e300] * 30),
    "another size": changed(amplitudes=[1.5] * 12),
    "too few": changed(amplitudes=[1, 2]),
    "no list": changed(amplitudes=None),
    "text for a number": changed(ts_ms="soon"),
    "fraction for a node": changed(node_id=1.0),
    "dotted key": changed(radio=None, **{"radio.rssi": -90, "radio.mac": "02:00:00:00:00:01"}),
    "deep": lambda n: changed()(n)[:-1] + b', "deep": ' + b"[" * 50 + b"]" * 50 + b"}",
    "no UTF-8": lambda n: changed()(n).replace(b"00:01", b"\xff\xfe"),
    "two objects": lambda n: changed()(n) + changed()(n + 2),
    "null behind": lambda n: changed()(n) + b" null",
    "null": lambda n: b"null",
    "blank": lambda n: b"",
    "cut": lambda n: changed()(n)[:90],
}


def assert_same(one, other):
    for name in ("csi", "times", "rssi"):
        assert_array_equal(getattr(one, name), getattr(other, name))
    assert one.source == other.source


@pytest.mark.parametrize("harm", HARMS)
def test_json_lines_read_the_same_with_and_without_arrow(read_bytes, monkeypatch, harm):
    data = b"\n".join((HARMS[harm] if n == 200 else changed())(n) for n in range(300))
    regular, blocks = json_lines._regular, []

    def counted(*arguments):
        blocks.append(block := regular(*arguments))
        return block

    monkeypatch.setattr(text, "_BLOCK_BYTES", 10_000)
    monkeypatch.setattr(json_lines, "_regular", counted)
    with_arrow = read_bytes(data, node=1)
    assert sum(map(bool, blocks)) > len(blocks) / 2
    assert len(with_arrow) in (149, 150)
    monkeypatch.setattr(json_lines, "_regular", lambda *arguments: None)
    assert_same(with_arrow, read_bytes(data, node=1))


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_blocks_keep_their_order_on_any_number_of_threads(read_bytes, monkeypatch, threads):
    rows = [",".join(map(str, [50 * n, *row])) for n, row in enumerate(SIZES.tolist())]
    rows.insert(200, "E (7) lost")
    monkeypatch.setattr(text, "_BLOCK_BYTES", 3000)
    monkeypatch.setattr(pa, "cpu_count", lambda: threads)
    header = ",".join(["ts_ms", *(f"amp_{k}" for k in range(30))])
    recording = read_bytes("\n".join([header, *rows]).encode())
    assert_array_equal(recording.csi[:, :, 0, 0], SIZES.astype(np.float32))


@pytest.mark.parametrize("data", [b"a", b"a\n", b"a\r\nb", b"a\rb\r", b"\n\r\n\r", b"a\n\nb\r\n"])
def test_lines_are_counted_as_python_splits_them(data):
    assert text._count_lines(data) == len(data.splitlines())


@pytest.mark.parametrize(("key", "first"), [("tx_id", 1), ("device_id", 2**60)])
def test_numbers_that_name_radios_stay_whole(read_bytes, monkeypatch, key, first):
    packets = [{"t": n / 20, key: first + n % 2, "amp": SIZES[n].tolist()} for n in range(300)]
    lines = [json.dumps(it).encode() for it in packets]
    lines.insert(200, b"rebooting")  # its block is left to the json module
    monkeypatch.setattr(text, "_BLOCK_BYTES", 10_000)
    recording = read_bytes(b"\n".join(lines))
    assert [*recording.source.senders.values()] == [150, 150]
    assert_array_equal(recording.csi[:, :, 0, 0], SIZES[::2].astype(np.float32))
