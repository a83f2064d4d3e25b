import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from csiwatch.errors import InputError
from csiwatch.formats import Decoder
from csiwatch.recording import GAP_S, Recording
from tests.formats import encoders as e


def decode(pieces, **options):
    decoder = Decoder(**options)
    return [chunk for piece in pieces for chunk in decoder.feed(piece)] + decoder.finish()


def troubled(format):
    """Two senders, a gap, a restart, a stray stamp, a repeat, a cut record and garbage."""
    clocks = np.r_[5000:6500:50, 9000:9300:50, 100:300:50, 800_000, 350:600:50] * 1000
    senders = [e.BOB if n % 5 == 0 else e.ADA for n in range(len(clocks))]
    header, records, _ = e.records(format, clocks, senders=senders)
    records[12] *= 2
    records[21] = records[21][:150]
    records[33] += np.random.default_rng(1).bytes(700) + b"\n"
    return header + b"".join(records) + records[1][:70]


TROUBLED = {format: troubled(format) for format in e.FORMATS}


def assert_same(chunks, recording):
    joined = Recording.join(chunks)
    assert_array_equal(joined.csi, recording.csi)
    assert_array_equal(joined.times, recording.times)
    assert_array_equal(joined.rssi, recording.rssi)


@pytest.mark.parametrize("format", e.FORMATS)
@given(shares=st.lists(st.floats(0, 1), max_size=30))
def test_any_split_gives_the_packets_of_read(read_bytes, format, shares):
    data = TROUBLED[format]
    cuts = sorted([0, len(data), *(int(share * len(data)) for share in shares)])
    assert_same(decode(data[start:end] for start, end in pairwise(cuts)), read_bytes(data))


@pytest.mark.parametrize("format", e.FORMATS)
def test_small_pieces_give_the_same_packets_and_counts(read_bytes, format):
    data = TROUBLED[format]
    chunks, whole = decode(data[at : at + 7] for at in range(0, len(data), 7)), read_bytes(data)
    assert_same(chunks, whole)
    assert chunks[-1].source.skipped["repeated packets"] == 1
    assert chunks[-1].source.notes == whole.source.notes


@pytest.mark.parametrize("format", ["intel5300", "atheros", "nexmon", "esp32", "feitcsi"])
def test_joining_in_mid_record(format):
    _, records, csi = e.records(format, range(0, 50_000, 10_000))
    assert_array_equal(Recording.join(decode([records[0][90:], *records[1:]])).csi, csi[1:])


@pytest.mark.parametrize(("format", "behind"), [("esp32", 0), ("intel5300", 1), ("nexmon", 1)])
def test_packets_come_out_as_they_go_in(format, behind):
    header, records, _ = e.records(format, range(0, 3_000_000, 100_000))
    decoder = Decoder()
    decoder.feed(header)
    out = np.cumsum([sum(map(len, decoder.feed(record))) for record in records])
    assert_array_equal(out[12:], np.arange(13, 31) - behind)
    assert (decoder.header, decoder.pending) == (header, 0)
    decoder.feed(records[0][:50])
    assert decoder.pending == 50


def test_bare_nexmon_payloads():
    csi = e.random_csi(40, 52)
    payloads = [e.nexmon(values, e.LEGACY) for values in csi]
    by_rate = Recording.join(decode([b"junk", *payloads], rate=20))
    assert_array_equal(by_rate.csi[:, :, 0, 0], csi)
    assert_allclose(by_rate.times, np.arange(40) / 20)
    for pieces in (payloads, [b"".join(payloads)]):
        assert_array_equal(Recording.join(decode(pieces)).csi, by_rate.csi)


def test_text_from_a_windows_shell():
    _, lines, csi = e.records("esp32", range(3))
    data = b"".join(lines).decode().encode("utf-16")
    assert_array_equal(Recording.join(decode(bytes([byte]) for byte in data)).csi, csi)


def timeline(*spans):
    """ESP32 lines from (sender, start, end, rate), in order of time."""
    events = sorted(
        (t, who) for who, start, end, hz in spans for t in np.arange(start, end, 1 / hz)
    )
    pairs = e.spread(e.random_csi(52), e.LEGACY, 64)
    return [e.esp32(pairs, round(1e6 * t), sender=who) for t, who in events]


def spans_by_sender(chunks):
    spans = {}
    for chunk in chunks:
        spans.setdefault(chunk.source.sender, [chunk.times[0], 0])[1] = chunk.times[-1]
    return spans


def test_a_much_busier_sender_takes_over_after_a_gap():
    lines = timeline((e.BOB, 0, 30, 5), (e.ADA, 3.001, 30, 50))
    spans = spans_by_sender(decode(lines))
    assert spans[e.BOB][1] + GAP_S < spans[e.ADA][0] < 12
    assert spans == spans_by_sender(decode([b"".join(lines)]))


def test_a_dead_sender_is_not_replaced_by_beacons_nor_soon_by_a_bystander():
    beacons = timeline((e.ADA, 0, 20, 30), (e.BOB, 0.001, 100, 5))
    assert list(spans_by_sender(decode([b"".join(beacons)]))) == [e.ADA]
    beside = timeline((e.ADA, 0, 100, 15), (e.BOB, 0.001, 200, 8))
    assert 160 <= spans_by_sender(decode([b"".join(beside)]))[e.BOB][0] < 162


def test_a_wanted_sender_is_waited_for():
    lines = timeline((e.ADA, 0, 9, 20), (e.BOB, 5.001, 9, 2))
    assert_allclose(Recording.join(decode(lines, sender=e.BOB)).times, np.arange(5.001, 9, 0.5))
    with pytest.raises(InputError, match="no packet from"):
        decode(lines[:50], sender=e.BOB)


def test_a_change_of_subcarriers_is_followed_after_a_gap():
    lines = [
        e.esp32(e.spread(e.random_csi(len(used)), used, bins), 50_000 * n, variant="c6")
        for n, (used, bins) in enumerate([(e.HT20, 57)] * 100 + [(e.HT40, 117)] * 100)
    ]
    narrow, wide = (
        Recording.join([it for it in decode(lines) if it.csi.shape[1] == n]) for n in (56, 114)
    )
    assert len(narrow) == 100
    assert narrow.times[-1] + GAP_S < wide.times[0] <= 8
    assert wide.source.skipped == {"packets on other subcarriers": 100 - len(wide)}


@pytest.mark.parametrize("format", ["intel5300", "esp32", "nexmon"])
def test_garbage_and_many_senders_take_bounded_memory(format):
    senders = [e.ADA] * 40 + [f"02:00:00:00:{n // 256:02x}:{n % 256:02x}" for n in range(300)]
    header, records, _ = e.records(format, np.arange(340) * 10_000, senders=senders)
    decode([header, *records[:2]])
    garbage = np.random.default_rng(0).bytes(50_000).replace(b"\n", b"").replace(b"\r", b"")
    tracemalloc.start()
    chunks = decode([*[garbage] * 50, b"".join(records), *[garbage] * 100, b"\n", *records[:9]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(map(len, chunks)) >= 47
    assert len(chunks[-1].source.senders) <= 257  # and the chosen one
    assert peak < 2_000_000


def test_streams_without_packets_or_a_clock():
    assert decode([]) == []
    with pytest.raises(InputError, match="no capture format"):
        decode([b"1,2,3\n" * 100])
    _, records, _ = e.records("intel5300", [4] * 50)
    with pytest.raises(InputError, match="no whole intel5300 packet"):
        decode([records[0][:100]])
    with pytest.raises(InputError, match="rate="):
        decode(records)
    assert_allclose(Recording.join(decode(records, rate=10)).times, np.arange(50) / 10)
