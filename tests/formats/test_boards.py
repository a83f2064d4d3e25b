"""RuView and ESPectre boards, which send their buffers over Wi-Fi."""

import struct
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from csiwatch.errors import InputError
from csiwatch.formats import Decoder, decoder, follow
from csiwatch.formats.datagrams import Board, board_of, stamped
from csiwatch.recording import Recording
from tests.formats import encoders as e

CSI = e.random_csi(40, 52)
SPECTRA = [e.spread(values, e.LEGACY, 64) for values in CSI]
VITALS = struct.pack("<IB27x", 0xC5110002, 1)
ENCODERS = {
    "ruview": e.ruview,
    "espectre": e.espectre,
    "espectre without flags": lambda pairs, n: e.espectre(pairs, n, flags=False),
    "espectre over http": lambda pairs, n: e.espectre_record(pairs, 7**12 + 50_000 * n),
}


def decode(pieces, **options):
    reader = Decoder(**options)
    return Recording.join([chunk for it in pieces for chunk in reader.feed(it)] + reader.finish())


@pytest.mark.parametrize("kind", ENCODERS)
@settings(max_examples=15)
@given(step=st.integers(1, 3000), start=st.integers(1, 100))
def test_joined_datagrams_in_a_file_or_a_stream_cut_anywhere(read_bytes, kind, step, start):
    datagrams = [*map(ENCODERS[kind], SPECTRA, count())]
    datagrams[9] = datagrams[9][:-start]
    data = b"".join(datagrams)[start:]
    whole = np.delete(np.arange(40), [9] if "http" in kind and start <= 60 else [0, 9])
    pieces = [data[at : at + step] for at in range(0, len(data), step)]
    for recording in (read_bytes(data, rate=20), decode(pieces, rate=20)):
        assert_array_equal(recording.csi[:, :, 0, 0], CSI[whole])
        assert recording.subcarriers.tolist() == e.LEGACY
        assert recording.source.format == kind.split()[0]
        assert_allclose(np.median(np.diff(recording.times)), 0.05)


def test_joined_datagrams_have_no_clock(read_bytes):
    with pytest.raises(InputError, match="rate="):
        read_bytes(*map(e.ruview, SPECTRA, count()))


@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize(
    ("bins", "used", "later"),
    [
        *[(64, e.LEGACY, later) for later in (0, 64, 128, 242)],
        (57, e.HT20, 0),
        (117, e.HT40, 0),
        (128, e.HT40, 0),
        (256, e.VHT80, 0),
    ],
)
def test_a_buffer_is_ordered_by_its_nulls(read_bytes, bins, used, later, ascending):
    csi = e.random_csi(len(used))
    pairs = np.r_[e.spread(csi, used, bins, ascending=ascending), e.random_csi(later)]
    recording = read_bytes(e.ruview(pairs, 0), rate=1)
    assert recording.subcarriers.tolist() == used
    assert_array_equal(recording.csi.ravel(), csi)
    assert recording.rssi.tolist() == [-48]


def test_espectre_has_the_edges_of_an_ht_field_and_may_have_a_first_word(read_bytes):
    csi = e.random_csi(56)
    centred = e.espectre(e.spread(csi, e.HT20, 64, ascending=True), 0)
    assert_array_equal(read_bytes(centred, rate=1).csi.ravel(), csi)
    pairs = e.spread(csi, e.HT20, 64)
    pairs[:2] = 96 - 82j
    assert_array_equal(read_bytes(e.espectre(pairs, 0), rate=1).csi.ravel(), np.delete(csi, 28))


def test_buffers_without_known_nulls_are_not_mixed_with_others(read_bytes):
    cut_short = np.c_[np.zeros((40, 5)), e.random_csi(40, 59)]
    datagrams = [e.espectre(cut_short[n] if n % 8 else SPECTRA[n], n) for n in range(40)]
    recording = read_bytes(*datagrams, rate=1)
    assert_array_equal(recording.csi[:, :, 0, 0], np.delete(cut_short, np.s_[::8], axis=0)[:, 6:])
    assert recording.subcarriers is None


def test_boards_are_never_mixed_and_vital_signs_are_no_packets(read_bytes):
    nodes = np.where(np.arange(40) % 4, 2, 0)
    datagrams = [e.ruview(SPECTRA[n], n, node=nodes[n]) + VITALS * (n == 7) for n in range(40)]
    for open_ in (
        lambda **options: decode(datagrams, **options),
        lambda **options: read_bytes(*datagrams, **options),
    ):
        busiest = open_(rate=10)
        assert_array_equal(busiest.csi[:, :, 0, 0], CSI[nodes == 2])
        assert busiest.source.senders == {"node 2": 30, "node 0": 10}
        assert busiest.source.skipped == {"records without CSI": 1}
        assert "only node 2 is used; node=" in busiest.source.notes[0]
        assert_array_equal(open_(rate=10, node=0).csi[:, :, 0, 0], CSI[nodes == 0])
        with pytest.raises(InputError, match="no packet from node 5, only from node 2, node 0"):
            open_(rate=10, node=5)


def test_node_is_refused_where_it_cannot_choose(read_bytes):
    with pytest.raises(InputError, match="names no boards"):
        read_bytes(e.esp32(SPECTRA[0], 0), node=1)
    with pytest.raises(InputError, match="a node is a whole number"):
        read_bytes(e.ruview(SPECTRA[0], 0), node=-1)


def test_another_board_does_not_stand_in_for_one_that_has_died(tmp_path):
    heard = [(n / 10, 1) for n in range(100)] + [(9 + n / 10, 2) for n in range(900)]
    records = (stamped(e.ruview(SPECTRA[0], 0, node=node), 1.7e9 + t) for t, node in sorted(heard))
    (tmp_path / "a").write_bytes(b"".join(records))
    chunks = [it for it in follow(tmp_path / "a") if isinstance(it, Recording)]
    assert {chunk.source.sender for chunk in chunks} == {"node 1"}


def test_devices_with_clocks_of_their_own_share_a_stream(read_bytes):
    records = [
        e.espectre_record(SPECTRA[n], 10**9 * (n % 2) + 50_000 * n, device=1 + n % 2)
        for n in range(39)
    ]
    assert_allclose(read_bytes(*records).times, np.arange(20) / 10)
    other = read_bytes(*records, sender=board_of(records[1]).sender)
    assert_array_equal(other.csi[:, :, 0, 0], CSI[1:39:2])
    assert_allclose(np.diff(other.times), 0.1)


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("encode", [e.ruview, e.espectre])
def test_a_pcap_has_the_clock(read_bytes, encode, blocks):
    records = [
        e.pcap_record(payload, 17 * 10**14 + 50_000 * n, blocks=blocks)
        for n in range(40)
        for payload in [encode(SPECTRA[n], n)] * (n != 20) + [VITALS] * (n == 5)
    ]
    recording = read_bytes(e.pcap_header(blocks=blocks), *records)
    assert_array_equal(recording.csi[:, :, 0, 0], np.delete(CSI, 20, axis=0))
    assert_allclose(recording.times, np.delete(np.arange(40), 20) / 20)
    assert recording.source.start_unix == 1.7e9
    assert recording.source.skipped == {"records without CSI": 1}


@pytest.mark.parametrize(("encode", "node"), [(e.ruview, 1), (e.espectre, 21)])
def test_boards_without_a_node_of_their_own_are_told_apart_by_host(read_bytes, encode, node):
    hosts = np.where(np.arange(40) % 4, "192.0.2.21", "192.0.2.22")
    records = [stamped(encode(SPECTRA[n], n), 1.7e9 + n / 20, hosts[n]) for n in range(40)]
    recording = read_bytes(*records, node=node)
    assert_array_equal(recording.csi[:, :, 0, 0], CSI[hosts == "192.0.2.21"])
    assert recording.source.sender == f"node {node} at 192.0.2.21"


@pytest.mark.parametrize("encode", [e.ruview, e.espectre])
def test_bursts_are_spread_by_the_sequence_number_and_a_pause_stays(monkeypatch, encode):
    sent = np.flatnonzero(np.random.default_rng(0).random(1000) > 0.1)
    measured = sent / 50 + 3 * (sent >= 700)
    arrived = np.ceil(measured / 0.2048) * 0.2048  # with every second beacon
    reader, chunks = Decoder(), []
    for n, now in zip(sent, arrived, strict=True):
        monkeypatch.setattr(decoder.time, "monotonic", lambda now=now: 1e8 + now)
        chunks += reader.feed(encode(SPECTRA[n % 40], n))
    recording = Recording.join(chunks + reader.finish())
    errors = np.abs(np.diff(recording.times) - np.diff(measured))
    assert errors.mean() < 0.2 * np.abs(np.diff(arrived) - np.diff(measured)).mean()
    assert [round(gap.duration) for gap in recording.gaps()] == [3]


def test_joined_nexmon_payloads_open_as_a_file(read_bytes):
    payloads = [e.nexmon(values, e.LEGACY) for values in CSI]
    assert_array_equal(read_bytes(*payloads, rate=5).csi[:, :, 0, 0], CSI)


@pytest.mark.parametrize(
    ("datagram", "board"),
    [
        (e.ruview(SPECTRA[0], 3, node=10), Board(node=10, format="ruview")),
        (VITALS, Board(format="ruview", has_csi=False)),
        (e.espectre(SPECTRA[0], 3), Board(format="espectre")),
        (
            e.espectre_record(SPECTRA[0], 3, device=258),
            Board(None, "00:00:00:00:01:02", "espectre"),
        ),
        (e.nexmon(CSI[0], e.LEGACY), Board(sender=e.ADA, format="nexmon")),
        (e.nexmon(CSI[0], e.LEGACY, fork=True), Board(sender=e.ADA, format="nexmon")),
        (e.esp32(SPECTRA[0], 3, variant="tool"), Board(sender=e.ADA, format="esp32")),
        (b"I (31) boot: ready\n", Board()),
        (b"", Board()),
    ],
    ids=range(9),
)
def test_board_of(datagram, board):
    assert board_of(datagram) == board


@pytest.mark.parametrize(("encode", "carrier_hz"), [(e.ruview, 2.437e9), (e.espectre, None)])
def test_only_ruview_states_its_carrier(read_bytes, encode, carrier_hz):
    assert read_bytes(*map(encode, SPECTRA, count()), rate=20).source.carrier_hz == carrier_hz
