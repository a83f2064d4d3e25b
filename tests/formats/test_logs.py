"""What home-made loggers write: JSON, Parquet, workbooks, and ESP32 logs in any arrangement."""

import base64
import csv
import io
import json
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

from csiwatch.errors import InputError
from csiwatch.formats import edited_logs
from csiwatch.formats.tables import text
from tests.formats import encoders as e

ROWS = range(40)
TIMES = np.arange(40) / 20
CSI = e.random_csi(40, 52, limit=40)
SIZES = np.abs(CSI).round(3)
LATER_PAIRS = (0, 64, 128, 124, 242)


def pairs(n, *, ragged=True, ascending=False):
    later = e.random_csi(LATER_PAIRS[n % 5] if ragged else 128, seed=n)
    first = e.spread(CSI[n], e.LEGACY, 64, ascending=ascending)
    if ascending:  # a first word, and what smoothing spreads into the nulls
        first[[0, 1, 5, 32, 59]] = (
            96 - 82j,
            5j,
            CSI[n, 0].real // 4,
            CSI[n, 26],
            CSI[n, 51].real // 4,
        )
    return np.r_[first, later]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def delimited(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue().encode()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def parquet_of(records):
    parquet.write_table(pa.Table.from_pylist(records), out := io.BytesIO(), row_group_size=7)
    return out.getvalue()


def check(recording, values, skipped=None):
    assert_allclose(recording.csi[:, :, 0, 0], values, rtol=1e-5)
    assert_allclose(recording.times, TIMES, atol=1e-5)
    assert recording.source.skipped == (skipped or {})


def moment(n):
    return datetime.fromtimestamp(1.7e9 + n / 20, UTC)


COMPLEX_FIELDS = {
    "list": lambda n: {"csi": e.esp32_numbers(pairs(n))},
    "text": lambda n: {"data": " ".join(map(str, e.esp32_numbers(pairs(n))))},
    "hex": lambda n: {"iq_hex": e.esp32_bytes(pairs(n)).hex(), "subcarriers": 64},
    "datagram": lambda n: {"payload": e.ruview(pairs(n), n).hex()},
    "base64": lambda n: {"b64": base64.b64encode(e.esp32_bytes(pairs(n))).decode()},
    "raw first": lambda n: {"amplitudes": SIZES[n].tolist(), "iq": e.esp32_numbers(pairs(n))},
    "twins": lambda n: {"csi": {"real": CSI[n].real.tolist(), "imag": CSI[n].imag.tolist()}},
    "pairs": lambda n: {"csi": [[z.real, z.imag] for z in CSI[n]]},
    "objects": lambda n: {"csi": [{"re": z.real, "im": z.imag} for z in CSI[n]]},
    "complex text": lambda n: {"csi": [str(z) for z in CSI[n].tolist()]},
}


@pytest.mark.parametrize("kind", COMPLEX_FIELDS)
def test_json_lines_of_complex_values(read_bytes, kind):
    check(read_bytes(lines({"t_ms": 50 * n} | COMPLEX_FIELDS[kind](n) for n in ROWS)), CSI)


@pytest.mark.parametrize(
    "clock",
    [
        lambda n: {"timestamp": 1.7e9 + n / 20},
        lambda n: {"receivedAt": 17 * 10**11 + 50 * n + n % 3, "ts": 17 * 10**11 + 50 * n},
        lambda n: {"ts_ns": 17 * 10**17 + 50_000_000 * n},
        lambda n: {"when": moment(n).isoformat()},
        lambda n: {"meta": {"timestampUs": 9 + 50_000 * n, "seq": n}},
    ],
)
def test_json_lines_of_amplitudes_among_other_lists(read_bytes, clock):
    def record(n):
        others = {"phases": np.angle(CSI[n]).tolist(), "features": [n, np.nan] * 5}
        scaled = {"normalized_amplitudes": (SIZES[n] / 9).tolist(), "rssi_dbm": -50 - n % 3}
        return clock(n) | others | scaled | {"amplitudes": SIZES[n].tolist()}

    recording = read_bytes(lines(map(record, ROWS)))
    check(recording, SIZES)
    assert_array_equal(recording.rssi, -50 - np.arange(40) % 3)


RECORDS = [{"time_s": n / 20, "amps": SIZES[n].tolist()} for n in ROWS]


@pytest.mark.parametrize(
    "save",
    [
        lambda: json.dumps(RECORDS),
        lambda: json.dumps({"session": "hall", "frames": RECORDS}, indent=1),
        lambda: json.dumps({"time_s": TIMES.tolist(), "csi": SIZES.tolist()}),
        lambda: json.dumps({key: {n: RECORDS[n][key] for n in ROWS} for key in RECORDS[0]}),
        lambda: json.dumps({"columns": [*RECORDS[0]], "data": [[*it.values()] for it in RECORDS]}),
        lambda: "[\n" + ",\n".join(map(json.dumps, RECORDS)) + ",\n",
        lambda: "".join(f"I (5) csi: {json.dumps(record)}\r\n" for record in RECORDS),
        lambda: lines({"batch": RECORDS[at : at + 4]} for at in range(0, 40, 4)).decode(),
    ],
    ids=range(8),
)
def test_json_in_other_arrangements(read_bytes, save):
    check(read_bytes(save().encode()), SIZES)


def test_a_session_line_that_names_the_scale(read_bytes):
    session = {"type": "session", "createdAt": 17 * 10**11 - 900, "feature": "log10_amplitude"}
    packets = [{"ts": 17 * 10**11 + 50 * n, "amps": np.log10(SIZES[n]).tolist()} for n in ROWS]
    check(read_bytes(lines([session, *packets])), SIZES, {"rows without CSI": 1})


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("node_id", (1, 2)),
        ("device", ("esp-1", "esp-2")),
        ("board", ("hall", "stairs")),
        ("source_ip", ("192.0.2.1", "192.0.2.2")),
        ("rx_mac", (e.BOB, e.ADA)),
    ],
)
@pytest.mark.parametrize("own_clock_s", [0, 500])
def test_boards_are_never_mixed(read_bytes, key, names, own_clock_s):
    rows = []
    for n, record in enumerate(RECORDS):
        rows.append(record | {key: names[0], "rssi": 1})
        if n % 2:
            other = {"time_s": own_clock_s + n / 20, "amps": (SIZES[n] + 1).tolist()}
            rows += [other | {key: names[1]}, {key: names[1], "breathing_bpm": 14}]
    busiest, other = read_bytes(lines(rows)), read_bytes(lines(rows), node=2)
    check(busiest, SIZES, {"rows without CSI": 20})
    assert busiest.rssi is None
    assert busiest.source.senders == {"node 1": 40, "node 2": 20}
    assert "node=" in busiest.source.notes[-1]
    assert_allclose(other.csi[:, :, 0, 0], SIZES[1::2] + 1)
    assert_allclose(np.diff(other.times), 0.1)


def test_senders_with_names_are_not_mixed_and_a_measurement_is_no_board(read_bytes):
    rows = [record | {"tx": "hall", "link": n / 7} for n, record in enumerate(RECORDS)]
    rows += [{"time_s": n / 20 + 0.01, "amps": [9] * 52, "tx": "attic"} for n in range(9)]
    recording = read_bytes(lines(sorted(rows, key=lambda row: row["time_s"])))
    check(recording, SIZES)
    assert "00:00:00:00:00:02 is 'attic'" in recording.source.notes[0]


def test_boards_listed_in_each_line_and_of_different_widths(read_bytes):
    def line(n):
        nodes = [{"node_id": 3, "amplitude": SIZES[n].tolist()}]
        nodes.append({"node_id": 7, "amplitude": SIZES[n, :30].tolist()})
        return {"timestamp": 1.7e9 + 0.5 + n / 20, "nodes": nodes}

    data, skipped = lines(map(line, ROWS)), {"packets on other subcarriers": 40}
    check(read_bytes(data, node=3), SIZES, skipped)
    check(read_bytes(data, node=7), SIZES[:, :30], skipped)


WIDE = [{"at": moment(n)} | {f"amp{k}": size for k, size in enumerate(SIZES[n])} for n in ROWS]


@pytest.mark.parametrize(
    ("records", "values"),
    [
        (WIDE, SIZES),
        (RECORDS, SIZES),
        ([{"t_s": n / 20, "buffer": e.esp32_bytes(pairs(n))} for n in ROWS], CSI),
        ([{"elapsed": moment(n) - moment(0), "csi": SIZES[n].tolist()} for n in ROWS], SIZES),
    ],
    ids=range(4),
)
def test_parquet(read_bytes, records, values):
    check(read_bytes(parquet_of(records)), values)


def test_workbooks(read_bytes):
    header = ["time", *(f"sub {k}" for k in range(52))]
    table = [["Hall"], [], header, *([moment(n).replace(tzinfo=None), *SIZES[n]] for n in ROWS)]
    check(read_bytes(workbook(notes=[["a", 1]], blank=[], first=table)), SIZES)
    two = workbook(first=table, second=[e.esp32_numbers(pairs(n, ragged=False)) for n in ROWS])
    with pytest.raises(InputError, match="sheet 'first' or 'second'; choose with variable="):
        read_bytes(two)
    check(read_bytes(two, variable="second", rate=20), CSI)


@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize(
    "arrange",
    [
        lambda header, rows: [header, *rows],
        lambda header, rows: [header[:129], *rows],
        lambda header, rows: [header, *(row + [""] * (613 - len(row)) for row in rows)],
        lambda header, rows: [(row + [""] * (613 - len(row)))[::-1] for row in [header, *rows]],
        lambda header, rows: [header, *([f"({-x})" if x < 0 else x for x in row] for row in rows)],
        lambda header, rows: [["time", "csi", "label"], *([*row, "walk"] for row in rows)],
        lambda header, rows: [[row[0], -40 - n % 3, *row[1:]] for n, row in enumerate(rows)],
        lambda header, rows: [["csi", "time"], *([row[1:], row[0]] for row in rows)],
        lambda header, rows: [["csi", "time"], *([np.array(row[1:]), row[0]] for row in rows)],
    ],
    ids=range(9),
)
def test_buffers_of_several_widths_share_their_first_field(read_bytes, arrange, ascending):
    header = ["time", *(f"sc_{k}" for k in range(612))]
    rows = [[n / 20, *e.esp32_numbers(pairs(n, ascending=ascending))] for n in ROWS]
    recording = read_bytes(delimited(arrange(header, rows)))
    check(recording, CSI)
    assert recording.subcarriers.tolist() == e.LEGACY


@pytest.mark.parametrize(
    "line", ["{comma};{semicolons}", "{point},{semicolons}", "{point};{commas}"]
)
def test_semicolons_and_commas_in_one_line(read_bytes, line):
    def row(n):
        values = [*map(str, e.esp32_numbers(pairs(n)))]
        lists = {"semicolons": ";".join(values), "commas": ",".join(values)}
        return line.format(point=n / 20, comma=str(n / 20).replace(".", ","), **lists)

    check(read_bytes("\n".join(map(row, ROWS)).encode()), CSI)


def test_amplitudes_of_buffers_of_several_widths(read_bytes):
    check(read_bytes(lines({"t_s": n / 20, "amp": abs(pairs(n)).tolist()} for n in ROWS)), abs(CSI))


ESP32_HEADER = (
    "type,seq,mac,rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,"
    "fec_coding,sgi,noise_floor,ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len,"
    "rx_state,len,first_word,data"
)
ESP32_LINES = [e.esp32(pairs(n, ragged=False), 7 * 10**6 + 50_000 * n).decode() for n in ROWS]
ESP32_LOG = [*csv.reader([ESP32_HEADER, *ESP32_LINES])]


def swapped(row, one, other):
    return [row[{one: other, other: one}.get(at, at)] for at in range(len(row))]


@pytest.mark.parametrize(
    "edit",
    [
        lambda log: [row[1:] for row in log],
        lambda log: [row[1:] for row in log[1:]],
        lambda log: [row[::-1] for row in log],
        lambda log: [swapped(row, 3, 18) for row in log],
        lambda log: [swapped(row, 4, 18) for row in log],
        lambda log: [[row[18], row[3], row[24]] for row in log],
        lambda log: log[:1] + log[:0:-1],
        lambda log: [row[1:] for row in log[:1] + log[:0:-1]],
    ],
    ids=range(8),
)
def test_an_edited_esp32_log_reads_as_the_original(read_bytes, monkeypatch, edit):
    monkeypatch.setattr(edited_logs, "_BLOCK_BYTES", 5000)
    check(read_bytes(delimited(edit(ESP32_LOG))), CSI)


def test_an_esp32_log_in_a_workbook(read_bytes):
    check(read_bytes(workbook(log=ESP32_LOG)), CSI)


def test_a_shuffled_esp32_log_is_refused(read_bytes):
    log = [e.esp32(pairs(n % 40), 10**6 * n) for n in np.random.default_rng(0).permutation(99)]
    with pytest.raises(InputError, match="keeps jumping back"):
        read_bytes(*log)


def test_a_header_of_numbers_with_gaps(read_bytes):
    header = ["", *range(6, 32), *range(40, 66), "timestamp"]
    check(read_bytes(delimited([header, *([n, *SIZES[n], n / 20] for n in ROWS)])), SIZES)


FORMS = {
    "wide": lambda n: ",".join(map(str, [n / 20, *SIZES[n]])),
    "list": lambda n: f'{n / 20},"{SIZES[n].tolist()}"',
    "ragged": lambda n: ",".join(map(str, [n / 20, *e.esp32_numbers(pairs(n))])),
    "json": lambda n: json.dumps(RECORDS[n]),
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=12, phases=["generate"])
@given(
    harms=st.dictionaries(st.integers(0, 39), st.integers(0, 4), max_size=8),
    block_bytes=st.sampled_from([20_000, 1 << 20]),
)
def test_kept_and_skipped_rows_add_up(read_bytes, form, harms, block_bytes):
    rows = []
    for n in ROWS:
        row = FORMS[form](n)
        harmed = [
            [row[:99]],
            [row[:50] + '"' + row[50:]],
            [row, row],
            [row, "E (7) lost"],
            [row * 2],
        ]
        rows += harmed[harms[n]] if n in harms else [row]
    header = [] if form == "json" else ["time_s,csi"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK_BYTES", block_bytes)
        recording = read_bytes("\n".join(header + rows).encode())
    assert len(recording) + sum(recording.source.skipped.values()) == len(rows)
    assert len(recording) >= 40 - len(harms)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: lines({"ts": n, "motion": True} for n in ROWS), "none of its fields.*ts, motion"),
        (
            lambda: lines({"csi": (9 * SIZES[n]).astype("<i2").tobytes().hex()} for n in ROWS),
            "bytes",
        ),
        (lambda: parquet_of(RECORDS)[:-40], "damaged or cut short"),
        (lambda: workbook(a=ESP32_LOG[:3])[:-40], "damaged or cut short"),
        (
            lambda: b"15:33:04.16 IP 10.10.10.10.5500 > 255.255.255.255.5500: UDP, length 1042\n",
            "-w",
        ),
        (lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "git lfs pull"),
        (
            lambda: e.pcap_header() + e.pcap_record(b"\x11" * 4 + bytes(1030), 0),
            "extractor of 2018",
        ),
    ],
    ids=range(7),
)
def test_refusals_name_the_cause(read_bytes, data, message):
    with pytest.raises(InputError, match=message):
        read_bytes(data(), rate=1)
