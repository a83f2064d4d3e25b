"""Each capture format against the naive encoders."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from csiwatch.errors import InputError
from csiwatch.formats.captures import intel5300
from csiwatch.formats.framing import Framer
from csiwatch.formats.selection import Selection
from tests.formats import encoders as e
from tests.formats.encoders import HT20, HT40, LEGACY, VHT80, random_csi, spread


@pytest.mark.parametrize("format", e.FORMATS)
def test_values_times_and_format(read_bytes, format):
    header, records, csi = e.records(format, [7_000, 17_000, 29_500])
    recording = read_bytes(header, *records)
    assert_array_equal(recording.csi, csi)
    assert_array_equal(recording.times, [0, 0.01, 0.0225])
    assert recording.source.format == format.replace("pcapng", "nexmon")
    assert not recording.source.skipped
    assert not recording.source.notes
    # Intel: two ports at 40 dB, less 44 and a gain of 30.
    rssi = {"intel5300": 10 * np.log10(2e4) - 74, "esp32": -55, "feitcsi": -47}.get(format, -50)
    assert_allclose(recording.rssi, rssi, atol=0.01)


def test_intel_rows_go_to_their_ports_as_antennas_and_streams_change(read_bytes):
    two, three = random_csi(30, 2, 1, limit=128), random_csi(30, 3, 3, limit=128)
    recording = read_bytes(
        e.intel(two, 0, ports=(2, 0)),
        e.intel(three, 5, ports=(1, 1, 0)),
        e.intel(three, 9, ports=(1, 2, 0)),
    )
    assert_array_equal(recording.csi[0, :, [2, 0], 0].T, two[:, :, 0])
    assert recording.measured[0].sum() == 2
    assert_array_equal(recording.csi[1][:, [1, 2, 0]], three)
    assert recording.source.skipped == {"damaged records": 1}


@pytest.mark.parametrize("streams", [1, 2, 3])
@pytest.mark.parametrize("antennas", [1, 2, 3])
def test_intel_fills_uncleared_room_in_every_shape_and_order(antennas, streams):
    orders = [*permutations(range(3), antennas)]
    csi = random_csi(len(orders), 30, antennas, streams, limit=128)
    data = b"".join(e.intel(csi[n], 1000 * n, ports=ports) for n, ports in enumerate(orders))
    batch = Framer(intel5300.FORMAT, data).push(data, final=True)
    selection = Selection(intel5300.FORMAT, 0, batch.kinds)
    room, expected = selection.room(batch.kinds), np.zeros((len(orders), 30, 3, streams), complex)
    room[:] = np.nan
    selection.decode(batch, room)
    for n, ports in enumerate(orders):
        expected[n][:, ports] = csi[n]
    assert_array_equal(room, expected)


def test_intel_keeps_both_widths_and_says_so(read_bytes):
    packets = [e.intel(random_csi(30, 3, 1), clock, wide=clock > 0) for clock in range(4)]
    recording = read_bytes(*packets)
    assert len(recording) == 4
    assert recording.subcarriers[[0, 14, 15, 29]].tolist() == [-58, -2, 2, 58]
    assert "20 and 40 MHz" in recording.source.notes[0]


@pytest.mark.parametrize(("order", "mark"), [("<", b""), (">", b"\xff"), ("<", b"\0")])
@pytest.mark.parametrize("tones", [56, 114])
def test_atheros_byte_orders_and_frames_without_csi(read_bytes, order, mark, tones):
    csi = random_csi(2, tones, 3, 2, limit=512)
    packets = [e.atheros(it, 1000 * n, order=order) for n, it in enumerate([csi[0], None, csi[1]])]
    recording = read_bytes(mark, *packets)
    assert_array_equal(recording.csi, csi)
    assert recording.source.skipped == {"records without CSI": 1}


def test_atheros_channels_are_not_mixed(read_bytes):
    csi = random_csi(3, 56, 1, 1)
    packets = [e.atheros(csi[n], n, channel=mhz) for n, mhz in enumerate([2412, 2437, 2437])]
    recording = read_bytes(*packets)
    assert_array_equal(recording.csi, csi[1:])
    assert recording.source.skipped == {"packets on other subcarriers": 1}


@pytest.mark.parametrize(
    ("tones", "high_efficiency", "pilots", "edge"),
    [
        (56, False, [7, 21], 28),
        (114, False, [11, 25, 53], 58),
        (242, False, [11, 39, 75, 103], 122),
        (484, False, [25, 53, 89, 117, 139, 167, 203, 231], 250),
        (242, True, [22, 48, 90, 116], 122),
        (484, True, [10, 36, 78, 104, 144, 170, 212, 238], 244),
        (996, True, [24, 92, 158, 226, 266, 334, 400, 468], 500),
    ],
)
def test_feitcsi_drops_the_pilots_of_the_standard(read_bytes, tones, high_efficiency, pilots, edge):
    csi = random_csi(tones, 2, 2, limit=3000)
    recording = read_bytes(e.feitcsi(csi, 0, high_efficiency=high_efficiency))
    assert len(recording.subcarriers) == tones - 2 * len(pilots)
    assert not np.isin(abs(recording.subcarriers), pilots).any()
    assert recording.subcarriers[-1] == edge
    assert_array_equal(recording.csi[0, [0, -1]], csi[[0, -1]])


def test_feitcsi_filler_is_dropped(read_bytes):
    csi = random_csi(484, 1, 1)
    filled = np.insert(csi, [242] * 14, 9999, axis=0)
    assert_array_equal(read_bytes(e.feitcsi(filled, 0)).csi, read_bytes(e.feitcsi(csi, 0)).csi)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
@pytest.mark.parametrize("device", [0x5300, 0x9300, 0x2000, 0x1234])
def test_picoscenes_devices_and_versions(read_bytes, device, version):
    csi = random_csi(2, 30 if device == 0x5300 else 56, 2, 2)
    frames = [
        e.picoscenes(csi[n], 5000 * n + 10, device=device, version=version, order=0b0001)
        for n in range(2)
    ]
    recording = read_bytes(*frames)
    expected = np.delete(csi, [7, 21, 34, 48], axis=1) if device == 0x2000 else csi
    assert_array_equal(recording.csi[:, :, [1, 0] if device == 0x5300 else [0, 1]], expected)
    assert_array_equal(recording.times, [0, 0.005])


def test_picoscenes_refuses_an_unknown_version(read_bytes):
    with pytest.raises(InputError, match="1 frames of an unknown device or version"):
        read_bytes(e.picoscenes(random_csi(56, 1, 1), 0, version=9))


@pytest.mark.parametrize(
    ("chip", "scale"), [(0x65, 1), (1, 1), (0xDEAD, 0.25), (0x6A, 0.25), (0x7777, 1), (0x99, 0.25)]
)
def test_nexmon_chips_known_or_not(read_bytes, chip, scale):
    csi = random_csi(242, limit=200)
    payload = e.nexmon(csi, VHT80, bins=256, chip=chip)
    recording = read_bytes(e.pcap_header(), e.pcap_record(payload, 0))
    assert recording.subcarriers.tolist() == [k for k in VHT80 if k != 2]
    assert_array_equal(recording.csi.ravel(), scale * np.delete(csi, VHT80.index(2)))


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("nanoseconds", [False, True])
@pytest.mark.parametrize(("order", "link", "extra"), [("<", 14, 4), (">", 16, 0), ("<", 20, 10)])
def test_nexmon_containers(read_bytes, order, link, extra, nanoseconds, blocks):
    csi, start = random_csi(2, 52), 1_700_000_000_900_000
    style = {"order": order, "nanoseconds": nanoseconds, "blocks": blocks}
    payloads = [e.nexmon(csi[0], LEGACY), b"other traffic" * 9, e.nexmon(csi[1], LEGACY, fork=True)]
    recording = read_bytes(
        e.pcap_header(**style),
        *(
            e.pcap_record(payload, start + 100_000 * n, link=link, extra=extra, **style)
            for n, payload in enumerate(payloads)
        ),
        e.pcap_block(5, bytes(40), order) * blocks,
    )
    assert_array_equal(recording.csi[:, :, 0, 0], csi)
    assert_array_equal(recording.times, [0, 0.2])
    assert recording.source.start_unix == start / 1e6
    assert recording.source.skipped == {"records without CSI": 1}


def test_nexmon_cores_and_streams_are_one_packet(read_bytes):
    csi = random_csi(3, 52, 2, 2)
    csi[1, :, 0, 1] = 0  # a lost datagram
    records = [
        e.pcap_record(e.nexmon(csi[n, :, c, s], LEGACY, core=c, stream=s), 20_000 * n + 3000 * c)
        for n, c, s in np.ndindex(3, 2, 2)
        if csi[n, 0, c, s]
    ]
    recording = read_bytes(e.pcap_header(), *records)
    assert_array_equal(recording.csi, csi)
    assert_array_equal(recording.times, [0, 0.02, 0.04])
    assert recording.source.senders == {e.ADA: 3}


@pytest.mark.parametrize(
    "used",
    [
        [k + 32 for k in LEGACY],
        [k - 96 for k in LEGACY],
        [k + 64 for k in HT40],
        [k + centre for centre in (-96, -32) for k in LEGACY],
        [k + centre for centre in (-96, -32, 32, 96) for k in LEGACY],
    ],
)
def test_nexmon_keeps_only_the_occupied_band(read_bytes, used):
    csi = random_csi(len(used))
    recording = read_bytes(e.pcap_header(), e.pcap_record(e.nexmon(csi, used, bins=256), 0))
    assert recording.subcarriers.tolist() == used
    assert_array_equal(recording.csi.ravel(), csi)


@pytest.mark.parametrize(("narrow", "packets", "width"), [(1, 19, 241), (8, 20, 52)])
def test_mixed_widths_keep_nearly_all_packets(read_bytes, narrow, packets, width):
    bands = [[k - 96 for k in LEGACY]] * narrow + [VHT80] * (20 - narrow)
    records = [
        e.pcap_record(e.nexmon(1000 + 1j * np.array(used), used, bins=256), 1000 * n)
        for n, used in enumerate(bands)
    ]
    recording = read_bytes(e.pcap_header(), *records)
    assert recording.csi.shape == (packets, width, 1, 1)
    assert (recording.csi[:, :, 0, 0].imag == recording.subcarriers).all()


def test_pcap_files_without_usable_packets(read_bytes):
    with pytest.raises(InputError, match="pcap file without Nexmon"):
        read_bytes(e.pcap_header(), e.pcap_record(b"hello" * 30, 0))
    with pytest.raises(InputError, match="fits no known Nexmon header"):
        read_bytes(e.pcap_header(), e.pcap_record(e.nexmon(50, LEGACY) + bytes(8), 0))


@pytest.mark.parametrize("variant", ["esp-csi", "tool", "radar", "base64"])
@pytest.mark.parametrize("secondary", [0, 1, 2])
def test_esp32_classic_variants(read_bytes, variant, secondary):
    csi = random_csi(52)
    pairs = spread(csi, LEGACY, 64, ascending=secondary > 0)
    pairs[:2] = 44 + 44j
    line = e.esp32(pairs, 5, variant=variant, secondary=secondary, first_word=1)
    recording = read_bytes(line)
    valid = [k != 1 or secondary > 0 for k in LEGACY]
    assert_array_equal(recording.csi.ravel(), csi[valid])
    assert recording.source.sender == e.ADA


def test_esp32_mixed_frames_share_the_legacy_field(read_bytes):
    csi = random_csi(3, 52, limit=300)
    lines = [
        e.esp32(np.r_[spread(csi[n], LEGACY, 64), random_csi(64 * n)], n, wide=n // 2)
        for n in range(3)
    ]
    assert_array_equal(read_bytes(*lines).csi[:, :, 0, 0], csi)


@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize(
    ("bins", "used"),
    [(53, LEGACY), (57, HT20), (64, LEGACY), (117, HT40), (128, HT40), (245, VHT80)],
)
def test_esp32_new_chips_are_ordered_by_their_zeros(read_bytes, bins, used, ascending):
    csi = random_csi(len(used))
    recording = read_bytes(e.esp32(spread(csi, used, bins, ascending=ascending), 0, variant="c6"))
    assert recording.subcarriers.tolist() == used
    assert_array_equal(recording.csi.ravel(), csi)


@pytest.mark.parametrize(
    "resave",
    [
        lambda n, line: line.replace(b"\n", b"\r\n"),
        lambda n, line: line.replace(b"\n", b"\r"),
        lambda n, line: b"%d," % n + line + b"\n,,,,\n",
        lambda n, line: b"\x1b[0;32m" + line[:-1] + b"\x1b[0m\n",
        lambda n, line: line[:-1] + b",walking\n",
        lambda n, line: line.replace(b",", b", "),
        lambda n, line: line.replace(b",", b";", 24),
        lambda n, line: line.replace(b",", b"\t", 24).replace(b'"', b""),
        lambda n, line: b'"' + line.replace(b'"', b"").replace(b",", b'","', 24)[:-1] + b'"\n',
        lambda n, line: b"\xff\xfe" * (n == 0) + line.decode().encode("utf-16-le"),
    ],
)
def test_esp32_logs_as_users_save_them(read_bytes, resave):
    _, lines, csi = e.records("esp32", [0, 10_000, 20_000])
    recording = read_bytes(*(resave(n, line) for n, line in enumerate(lines)))
    assert_array_equal(recording.csi, csi)
    assert_array_equal(recording.times, [0, 0.01, 0.02])
    assert not recording.source.skipped


def test_esp32_serial_damage_is_counted(read_bytes):
    _, lines, csi = e.records("esp32", range(0, 60_000, 10_000))
    recording = read_bytes(
        b"\xfe\x80\x00rst:0x1 (POWERON_RESET)\r\nI (31) boot: ready\n" * 400,
        b"1700000000.25;" + lines[0],
        lines[1][:200] + lines[2],
        lines[3][:150] + lines[3][170:],
        lines[4] * 2,
        lines[5].replace(b",0,0,0,", b",0,\xb0,0,"),
    )
    assert_array_equal(recording.csi, csi[[0, 2, 4]])
    assert recording.source.start_unix == 1700000000.25
    assert recording.source.skipped == {
        "damaged records": 3,
        "lines without CSI": 800,
        "repeated packets": 1,
    }


def test_esp32_builds_that_print_amplitudes_are_tables_and_phases_are_refused(read_bytes):
    start = e.esp32(random_csi(64), 0, variant="tool").partition(b"[")[0]
    values = np.random.default_rng(0).integers(20, 27, (80, 64))

    def lines(rows):
        return (start + f"[{' '.join(map(str, row))} ]\n".encode() for row in rows)

    assert_array_equal(read_bytes(*lines(values), rate=10).csi[:, :, 0, 0], values)
    with pytest.raises(InputError, match="like phases"):
        read_bytes(*lines(values - 23), rate=10)


def test_an_esp32_log_with_a_column_of_its_user_is_a_table(read_bytes):
    _, lines, csi = e.records("esp32", range(0, 900_000, 10_000))
    edited = [line.replace(b",-55,", b",-55,walk,", 1) for line in lines]
    assert_array_equal(read_bytes(*edited, rate=100).csi, csi)


@pytest.mark.parametrize("size", [100, 500, 2000])
def test_esp32_c5_legacy_frames_of_twelve_bits(read_bytes, size):
    words = np.random.default_rng(0).integers(-size, size, 53)
    low, high = (words & 0xFF).astype(np.int8), words >> 8 & 15
    recording = read_bytes(e.esp32(high + 1j * low, 0, variant="c6"))
    assert_array_equal(recording.csi.ravel(), words[1:52:2] + 1j * words[:52:2])


def test_esp32_c5_legacy_frames_with_small_real_parts_stay_bytes(read_bytes):
    csi = np.arange(52) % 7 + 1j * (70 + np.arange(52) % 5)
    recording = read_bytes(e.esp32(spread(csi, e.LEGACY, 53, ascending=True), 0, variant="c6"))
    assert_array_equal(recording.csi.ravel(), csi)


def test_picoscenes_of_2025_has_its_own_clock_and_the_date(read_bytes):
    frames = (
        e.picoscenes(csi, 5000 + 20_000 * n, device=0x2000, version=4, unix=1.76e9 + n / 50)
        for n, csi in enumerate(random_csi(20, 56, 2, 1))
    )
    recording = read_bytes(*frames)
    assert_array_equal(recording.times, np.arange(20) / 50)
    assert recording.source.start_unix == 1.76e9


@pytest.mark.parametrize(
    ("variant", "megahertz"),
    [("esp-csi", 2437), ("tool", 2437), ("radar", 2437), ("base64", 2437), ("c6", 2447)],
)
def test_an_esp32_line_states_its_channel(read_bytes, variant, megahertz):
    pairs = random_csi(1, 64, 1, 1).ravel()
    assert read_bytes(e.esp32(pairs, 0, variant=variant)).source.carrier_hz == megahertz * 1e6


def test_the_carrier_is_that_of_the_packets_that_are_read(read_bytes):
    channels = [2437, 5180, 5180, 5180]
    packets = zip(random_csi(4, 56, 2, 1), range(0, 40_000, 10_000), channels, strict=True)
    records = (e.atheros(csi, clock, channel=channel) for csi, clock, channel in packets)
    assert read_bytes(*records).source.carrier_hz == 5.18e9


@pytest.mark.parametrize(
    ("format", "carrier_hz"),
    [("nexmon", 2.437e9), ("picoscenes", 2.412e9), ("intel5300", None), ("feitcsi", None)],
)
def test_the_carrier_is_known_only_where_a_capture_states_it(read_bytes, format, carrier_hz):
    header, records, _ = e.records(format, [0, 10_000])
    assert read_bytes(header, *records).source.carrier_hz == carrier_hz


@pytest.mark.parametrize("fork", [False, True])
def test_the_carrier_of_nexmon_at_5_ghz(read_bytes, fork):
    payload = e.nexmon(random_csi(1, len(VHT80), 1, 1).ravel(), VHT80, bins=256, fork=fork)
    assert read_bytes(e.pcap_header(), e.pcap_record(payload, 0)).source.carrier_hz == 5.21e9
