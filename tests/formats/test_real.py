"""The public samples, against csiread where it reads them rightly."""

import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from csiwatch.errors import InputError
from csiwatch.formats import read
from tests.formats import encoders as e

csiread = pytest.importorskip("csiread")


def oracle(reader, path, *arguments):
    capture = getattr(csiread, reader)(str(path), *arguments, if_report=False)
    capture.read()
    return capture


def test_every_sample_opens(real_data):
    samples = [path for path in real_data.glob("formats/*/*") if path.suffix != ".datstp"]
    samples += [path for path in real_data.glob("[mw]*/**/*") if path.is_file()]
    assert len(samples) > 400
    for path in samples:
        if path.stat().st_size:
            assert np.isfinite(read(path, rate=100).csi).all()
        else:
            with pytest.raises(InputError, match="empty"):
                read(path)


def test_times_line_up_with_the_labels(real_data):
    """Each labelled block of `slow-blocks` starts and ends on a packet."""
    with (real_data / "motion.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["set"] == "slow-blocks"]
    times = {file: read(real_data / file).times for file in {row["file"] for row in rows}}
    for row in rows:
        for edge in ("start_s", "end_s"):
            assert abs(times[row["file"]] - float(row[edge])).min() < 0.03


def test_intel(real_data):
    paths = [p for p in real_data.glob("formats/intel5300/*") if p.suffix != ".datstp"]
    paths += real_data.glob("motion/*/*.dat")
    for path in filter(lambda path: path.stat().st_size, paths):
        ours, theirs = read(path, rate=1), oracle("Intel", path, 3, 3)
        # After stray bytes, csiread finds no more records.
        assert len(ours) == theirs.count + 18 * (path.name == "wiar_unreadable_tail.dat")
        assert_array_equal(ours.csi[: theirs.count], theirs.csi[..., : ours.csi.shape[3]])
        assert_allclose(ours.rssi[: theirs.count], theirs.get_total_rss(), atol=0.01)


@pytest.mark.parametrize(("name", "order"), [("ath_csi_1", "little"), ("big_endian", "big")])
def test_atheros(real_data, name, order):
    path = real_data / f"formats/atheros/{name}.dat"
    theirs = csiread.Atheros(str(path), 3, 2, if_report=False)
    theirs.seek(str(path), int(order == "big"), 0, order)
    # csiread nests antennas and streams the wrong way round.
    assert_array_equal(read(path).csi, theirs.csi.reshape(-1, 56, 2, 3).transpose(0, 1, 3, 2))


@pytest.mark.parametrize(
    ("name", "chip", "width"),
    [
        ("formats/nexmon/43455c0_40mhz", "43455c0", 40),
        ("formats/nexmon/43455c0_80mhz", "43455c0", 80),
        ("motion/no-line-of-sight/p1_walk", "43455c0", 20),
        ("formats/nexmon/4358_80mhz_2x2", "4358", 80),
        ("formats/nexmon/4366c0", "4366c0", 80),
    ],
)
def test_nexmon(real_data, name, chip, width):
    ours = read(real_data / f"{name}.pcap")
    theirs = oracle("Nexmon", real_data / f"{name}.pcap", chip, width)
    values = ours.csi.transpose(0, 2, 3, 1).reshape(theirs.count, -1)
    expected = theirs.csi[:, ours.subcarriers]
    # csiread scales each floating-point record by a power of two, and cuts it to whole numbers.
    scale = 2 ** np.round(np.log2(abs(expected).max(axis=1) / abs(values).max(axis=1)))
    assert (scale == 1).all() or chip != "43455c0"
    assert_array_equal(
        np.trunc((values * scale[:, None]).ravel().view(float)), expected.ravel().view(float)
    )


def test_esp32(real_data):
    path = real_data / "formats/esp32_csi_tool/example_csi.csv"
    ours = read(path)
    assert_array_equal(ours.csi[:, :, 0, 0], oracle("ESP32", path).csi[:, ours.subcarriers + 32])


@pytest.mark.parametrize("name", ["rx_by_qca9300", "rx_by_iwl5300", "iwl5300_b", "rx_by_usrpN210"])
def test_picoscenes(real_data, name):
    path = real_data / f"formats/picoscenes/{name}.csi"
    ours, theirs = read(path), oracle("Picoscenes", path, {"CSI": (56, 3, 2), "MPDU": 16}).raw
    assert sum(ours.source.senders.values()) == len(theirs)
    header = theirs["StandardHeader"]
    theirs = theirs[[bytes(mac).hex(":") == ours.source.sender for mac in header["Addr2"]]]
    assert len(ours) == len(theirs)
    for packet, frame in zip(ours.csi, theirs["CSI"], strict=True):
        about = frame["Info"]
        rows = np.arange(about["NumRx"])
        slots = about["ANTSEL"] >> 2 * rows & 3 if "5300" in name else rows  # csiread leaves them
        numbers = frame["SubcarrierIndex"][: about["NumTones"]]
        _, mine, its = np.intersect1d(ours.subcarriers, numbers, return_indices=True)
        assert len(mine) >= 0.9 * len(ours.subcarriers)
        expected = frame["CSI"][its][:, rows, : about["NumTx"]]
        assert_allclose(packet[mine][:, slots, : about["NumTx"]], expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["ax200", "rx_8_211119"])
def test_picoscenes_ax200_has_no_pilots_left(real_data, name):
    """csiread takes the pilots out at the wrong places, so their junk stays in as spikes."""
    path = real_data / f"formats/picoscenes/{name}.csi"
    ours, theirs = read(path), oracle("Picoscenes", path, {"CSI": (56, 2, 1)}).raw["CSI"]["CSI"]
    assert sum(ours.source.senders.values()) == len(theirs)
    lowest = {tuple(frame[at : at + 3].ravel()) for frame in theirs for at in (0, 2)}
    assert {tuple(packet[:3].ravel()) for packet in ours.csi.astype(complex)} <= lowest

    def spikiness(csi):
        level = abs(csi[:, :48]).mean(axis=(0, 3))
        return (abs(np.diff(level, 2, axis=0)) / level.mean(axis=0)).max()

    assert spikiness(ours.csi) < spikiness(theirs) / 2


@pytest.mark.parametrize(
    ("name", "options", "packets", "subcarriers", "rate"),
    [
        ("ruview-amplitudes.csi.jsonl", {}, 253, 44, 13.82),
        ("ruview-raw.csi.jsonl", {}, 259, 52, 22.3),
        ("ruview-raw.csi.jsonl", {"node": 1}, 256, 52, 22.2),
        ("nexmon-log-amplitudes.ndjson", {}, 200, 124, 3.82),
        ("picoscenes-2025.csi", {}, 132, 48, 131 / 3.704),
        ("numbered-header.csv", {}, 200, 52, 77.68),
        ("ragged-a.csv", {}, 180, 52, None),
        ("ragged-b.csv", {}, 267, 52, None),
        ("ut-har-layout.csv", {}, 200, 90, 50),
        ("workbook.xlsx", {"rate": 10}, 300, 52, 10),
        ("ripple-still.csv", {}, 150, 52, None),
        ("two-senders-no-address.csv", {}, 350, 52, None),
        ("weak-walk.csv", {}, 600, 52, None),
    ],
)
def test_files_of_home_made_loggers(real_data, name, options, packets, subcarriers, rate):
    recording = read(real_data / "reports" / name, **options)
    assert recording.csi.shape[:2] == (packets, subcarriers)
    assert rate is None or recording.rate == pytest.approx(rate, rel=0.005)


def test_real_buffers_sent_as_datagrams_read_as_their_logs(real_data, read_bytes):
    path = real_data / "reports/ruview-raw.csi.jsonl"
    lines = [line for line in map(json.loads, path.read_text().splitlines()) if "iq_hex" in line]
    pairs = (
        np.frombuffer(bytes.fromhex(it["iq_hex"]), "i1").reshape(-1, 2) @ [1j, 1] for it in lines
    )
    datagrams = [
        e.ruview(it, 0, node=line["node_id"]) for it, line in zip(pairs, lines, strict=True)
    ]
    assert_array_equal(read_bytes(*datagrams, rate=20).csi, read(path).csi)

    for path in real_data.glob("motion/espectre/*.npz"):
        buffers = np.load(path)["csi_data"][:200]
        sent = read_bytes(*(b"SC\3\0\0\x40\0" + it.tobytes() for it in buffers), rate=100)
        assert len(sent) > 160  # the others are frames of another kind
        assert (sent.csi != 0).mean() > 0.98
        if len(sent) == 200 and sent.csi.shape[1] == (saved := read(path).csi[:200]).shape[1]:
            assert_array_equal(np.sort(sent.csi, axis=1), np.sort(saved, axis=1))
