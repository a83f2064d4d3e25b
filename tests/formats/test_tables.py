from datetime import UTC, datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from csiwatch.errors import InputError
from tests.formats import encoders as e

ROWS = np.arange(100)
VALUES = np.random.default_rng(0).integers(40, 400, (100, 12)) / 4
AMPLITUDES = {f"amp_{k}": VALUES[:, k] for k in range(12)}


def table(columns, *, header=True):
    rows = [columns] * header + list(zip(*columns.values(), strict=True))
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


CLEAN = table(
    {"session": ["a_1"] * 100, "time_s": ROWS / 8 + 3, "label": ROWS % 2, "rssi": -50 - ROWS % 3}
    | AMPLITUDES
    | {f"phase_{k}": VALUES[:, k] - 50 for k in range(12)}
)


def each_cell(text, change):
    return "".join(",".join(map(change, line.split(","))) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", "   "),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace("\n", ",\n").rstrip(),
        lambda text: "sep=,\nKitchen, 3 May\n\n" + text.replace("\n", "\n,,,\n\n"),
        lambda text: each_cell(text, lambda cell: f'"{cell.replace(".", ",")}"'),
        lambda text: text.replace("a_1", '"a, b"'),
        lambda text: "".join(f"{n or ''},{line}\n" for n, line in enumerate(text.splitlines())),
        lambda text: text + text.splitlines()[0],
        lambda text: text.replace("\n", "\n" + "-," * 27 + "rad\n", 1),
        lambda text: "".join(",".join(it.split(",")[::-1]) + "\n" for it in text.splitlines()),
        lambda text: text.encode("utf-16"),
    ],
)
def test_tables_as_users_save_them(read_bytes, resave):
    data = resave(CLEAN)
    recording = read_bytes(data if isinstance(data, bytes) else data.encode())
    assert_array_equal(recording.csi[:, :, 0, 0], VALUES)
    assert_array_equal(recording.times, ROWS / 8)
    assert_array_equal(recording.rssi, -50 - ROWS % 3)
    assert not recording.source.skipped


def test_damaged_and_repeated_rows_are_counted(read_bytes):
    lines = CLEAN.splitlines(keepends=True)
    lines[11] = lines[11][:30] + lines[11][50:]
    lines[21] *= 3
    lines[31] = lines[31].replace(f",{VALUES[30, 3]},", ",#N/A,")
    recording = read_bytes("".join(lines)[:-40].encode())
    assert_array_equal(recording.times, np.delete(ROWS, [10, 30, 99]) / 8)
    assert recording.source.skipped == {
        "damaged rows": 2,
        "repeated packets": 2,
        "packets with missing values": 1,
    }


@pytest.mark.parametrize(
    "clocks",
    [
        {"timestamp_us": (2**32 - 10**6 + 50_000 * ROWS) % 2**32},
        {"Time [ms]": 50 * ROWS},
        {"timestamp": 1_500_000_000 + 50_000 * ROWS},
        {"t": 50 * ROWS + 7},
        {"timestamp": 1_700_000_000_000 + 50 * ROWS},
        {"timestamp": 1_700_000_000 + ROWS // 20},
        {"time": [datetime.fromtimestamp(1.7e9 + n / 20, UTC).isoformat() for n in ROWS]},
        {"time": [f"12:00:{n / 20:06.3f}" for n in ROWS]},
        {"host_unix_us": 1.7e15 + 50_000 * ROWS + ROWS % 3 * 900, "timestamp_us": 50_000 * ROWS},
        {"seconds": ROWS / 20},
        {"elapsed_ms": 50 * ROWS},
        {"date": [f"3/5/2024 12:00:{n / 20:06.3f} PM" for n in ROWS]},
        {"time": [f"13:{n / 20:05.2f}" for n in ROWS]},
        {"time": [f"{datetime.fromtimestamp(86398 + n / 20, UTC):%X.%f}" for n in ROWS]},
        {"time": 45_000.5 + ROWS / 20 / 86_400},
        {"host_unix_us": ["1.7E+15"] * 100, "timestamp_us": 50_000 * ROWS},
    ],
)
def test_clocks_in_any_unit(read_bytes, clocks):
    recording = read_bytes(table(clocks | AMPLITUDES).encode())
    assert_allclose(recording.times, ROWS / 20, atol=2e-6)


@pytest.mark.parametrize("clocks", [{}, {"time": ROWS}, {"time_us": ["1.78508E+15"] * 100}])
def test_no_usable_clock(read_bytes, clocks):
    data = table(clocks | AMPLITUDES).encode()
    with pytest.raises(InputError, match="rate="):
        read_bytes(data)
    assert_allclose(read_bytes(data, rate=4).times, ROWS / 4)


@pytest.mark.parametrize(
    "text",
    [
        table(AMPLITUDES, header=False),
        table({"": ROWS} | dict(enumerate(VALUES.T))),
        table({"t": ROWS / 4} | AMPLITUDES | {"label": ROWS // 60, "x": ["a"] * 100}, header=False),
        table(dict(enumerate(VALUES)), header=False),
        table({"id": ROWS % 7} | dict(zip("abcdefghijkl", VALUES.T, strict=True))),
        table({"n": ROWS % 7, "csi": [f'"{row.tolist()}"' for row in VALUES], "label": ROWS % 2}),
    ],
    ids=range(6),
)
def test_tables_without_telling_names(read_bytes, text):
    assert_array_equal(read_bytes(text.encode(), rate=4).csi[:, :, 0, 0], VALUES)


def test_decibels_and_antennas_in_the_names(read_bytes):
    levels = np.random.default_rng(0).uniform(2, 50, (20, 10, 3, 2))
    levels[:, 4] = 0
    with np.errstate(divide="ignore"):
        columns = {
            f"Sub {k} RXTX {rx}/{tx}": 20 * np.log10(levels[:, k, rx, tx])
            for rx, tx, k in np.ndindex(3, 2, 10)
        }
    recording = read_bytes(table(columns).encode(), rate=1)
    assert_allclose(recording.csi, np.delete(levels, 4, axis=1), rtol=1e-5)


CSI = e.random_csi(30, 16)


@pytest.mark.parametrize(
    "columns",
    [
        {f"csi{k}": CSI[:, k] for k in range(16)},
        {f"csi{k}": [f"{z.real}{z.imag:+}i" for z in CSI[:, k]] for k in range(16)},
        {f"{part}_{k}": getattr(CSI[:, k], part) for k in range(16) for part in ("real", "imag")},
        {"data": [f"[{' '.join(f'{z.imag:g} {z.real:g}' for z in row)} ]" for row in CSI]},
    ],
)
def test_complex_values(read_bytes, columns):
    text = table({"type": ["CSI_DATA"] * 30, "mac": [e.ADA] * 30} | columns)
    assert_array_equal(read_bytes(text.encode(), rate=1).csi[:, :, 0, 0], CSI)


def test_senders_are_not_mixed(read_bytes):
    senders = np.where(ROWS % 4, e.ADA, e.BOB)
    data = table({"mac": senders, "time_s": ROWS / 8} | AMPLITUDES).encode()
    assert_array_equal(read_bytes(data).times, ROWS[senders == e.ADA] / 8)
    assert_array_equal(read_bytes(data, sender=e.BOB).csi[:, :, 0, 0], VALUES[::4])


def test_two_groups_of_columns_are_settled_by_the_option(read_bytes):
    columns = {f"{side}_{k}": VALUES[:, k] + n for n, side in enumerate("ab") for k in range(12)}
    with pytest.raises(InputError, match="'a_' or 'b_'; choose with variable="):
        read_bytes(table(columns).encode(), rate=1)
    recording = read_bytes(table(columns).encode(), rate=1, variable="b")
    assert_array_equal(recording.csi[:, :, 0, 0], VALUES + 1)


def test_totals_under_a_table_are_no_packets(read_bytes):
    last = CLEAN.splitlines()[-1].removeprefix("a_1")
    recording = read_bytes(f"{CLEAN}Total{last.replace('.', '')}\n\nMean:{last}\n".encode())
    assert_array_equal(recording.csi[:, :, 0, 0], VALUES)
    assert recording.source.skipped == {"summary rows": 2}


def test_a_slow_clock_of_dates_is_in_seconds(read_bytes):
    dates = [datetime.fromtimestamp(1.7e9 + n, UTC).isoformat() for n in ROWS]
    assert_array_equal(read_bytes(table({"time": dates} | AMPLITUDES).encode()).times, ROWS)


def test_a_clock_that_is_of_no_use_is_named(read_bytes):
    data = table({"time_us": [f'"{10**6 + n:,}"' for n in ROWS]} | AMPLITUDES).encode()
    assert "'time_us' does not hold plain numbers" in read_bytes(data, rate=1).source.notes[0]


def test_amplitudes_and_phases_in_two_lists(read_bytes):
    lists = {
        name: [f'"{row.tolist()}"' for row in values]
        for name, values in (("phases", np.sin(VALUES)), ("amplitudes", VALUES))
    }
    recording = read_bytes(table({"time_s": ROWS / 8} | lists).encode())
    assert_array_equal(recording.csi[:, :, 0, 0], VALUES)


@pytest.mark.parametrize(("name", "levels"), [("amp {} (dB)", VALUES), ("sub {}", abs(CSI))])
def test_positive_decibels_show_in_the_name_or_in_whole_powers(read_bytes, name, levels):
    columns = {name.format(k): 20 * np.log10(it.astype(float)) for k, it in enumerate(levels.T)}
    assert_allclose(read_bytes(table(columns).encode(), rate=1).csi[:, :, 0, 0], levels, rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table({k: [f'"{20 * n:,.0f}"' for n in it] for k, it in AMPLITUDES.items()}), "thousands"),
        (table({"csi": [f'"{np.tile(row, 99)}"' for row in VALUES]}), "NumPy shortened"),
        ("".join("5.5," * (10 + n % 7) + "3\n" for n in ROWS), "differ in length"),
    ],
    ids=range(3),
)
def test_tables_that_would_be_misread_are_refused(read_bytes, text, message):
    with pytest.raises(InputError, match=message):
        read_bytes(text.encode(), rate=1)


@pytest.mark.parametrize(("name", "axes"), [("packet_{}", None), ("x{}", "subcarrier,time")])
def test_named_columns_may_be_packets(read_bytes, name, axes):
    text = table({name.format(n): row for n, row in enumerate(VALUES)})
    assert_array_equal(read_bytes(text.encode(), rate=1, axes=axes).csi[:, :, 0, 0], VALUES)
