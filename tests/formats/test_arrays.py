import io
import tracemalloc

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import csiwatch
from csiwatch.errors import InputError
from csiwatch.formats import stream
from tests.formats.encoders import ADA, BOB, HT20, random_csi, spread

CSI = random_csi(200, 30, 3, 2)
AMPLITUDES = np.random.default_rng(0).uniform(5, 50, (200, 52)).astype(np.float32)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def npy(array):
    return saved(np.save, array)


def npz(**arrays):
    return saved(np.savez_compressed, **arrays)


def mat(**arrays):
    return saved(savemat, arrays)


def compressed_mat(**arrays):
    return saved(savemat, {"note": "text", "session": arrays}, do_compression=True)


def mat73(**arrays):
    file = io.BytesIO()
    with h5py.File(file, "w", userblock_size=512) as out:
        for name, array in arrays.items():
            stored = np.atleast_2d(array).T
            is_complex = np.iscomplexobj(stored)
            out[name] = (
                np.rec.fromarrays([stored.real, stored.imag], names="real,imag")
                if is_complex
                else stored
            )
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + file.getvalue()[128:]


@pytest.mark.parametrize(
    "array",
    [
        CSI,
        np.asfortranarray(CSI),
        CSI.astype(">c8"),
        CSI.transpose(0, 3, 2, 1),
        CSI.transpose(3, 2, 1, 0),
        CSI.transpose(1, 0, 2, 3)[None],
        np.stack([CSI.real, CSI.imag], axis=-1),
    ],
)
def test_axes_are_found(read_bytes, array):
    recording = read_bytes(npy(array), rate=50)
    assert_array_equal(recording.csi, CSI)
    assert_allclose(recording.times, np.arange(200) / 50)


@pytest.mark.parametrize(
    "shape", [(200, 52), (20, 52), (1024, 59), (996, 128), (2048, 64), (99, 256)]
)
def test_time_on_either_axis(read_bytes, shape):
    values = np.random.default_rng(0).uniform(5, 9, shape).astype(np.float32)
    for array in (values, values.T.copy()):
        assert_array_equal(read_bytes(npy(array), rate=1).csi[:, :, 0, 0], values)


def test_doubtful_axes_are_settled_by_the_option(read_bytes):
    data = npy(AMPLITUDES[:64].T)
    with pytest.raises(InputError, match=r"either of two axes.*axes="):
        read_bytes(data, rate=1)
    recording = read_bytes(data, rate=1, axes="Subcarrier, time")
    assert_array_equal(recording.csi[:, :, 0, 0], AMPLITUDES[:64])


@pytest.mark.parametrize("container", [npz, mat, compressed_mat, mat73])
def test_the_csi_is_picked_from_among_labels_phases_and_clocks(read_bytes, container):
    stamps = 1.7e9 + 0.125 + np.arange(200) / 8
    recording = read_bytes(
        container(data=CSI, phase=np.angle(CSI), label=np.ones(200), time=stamps, rssi=-stamps * 0),
        rate=3,
    )
    assert_array_equal(recording.csi, CSI)
    assert_allclose(recording.times, np.arange(200) / 8)
    assert recording.source.start_unix == stamps[0]


def test_two_candidates_are_settled_by_the_option(read_bytes):
    data = npz(walk=AMPLITUDES, sit=AMPLITUDES + 1, fs=25)
    with pytest.raises(InputError, match="'walk' or 'sit'; choose with variable="):
        read_bytes(data)
    recording = read_bytes(data, variable="sit")
    assert_array_equal(recording.csi[:, :, 0, 0], AMPLITUDES + 1)
    assert recording.rate == pytest.approx(25)


@pytest.mark.parametrize("names", [("real", "imag"), ("csi_re", "csi_im"), ("I", "Q")])
def test_real_and_imaginary_arrays_are_joined(read_bytes, names):
    data = npz(**dict(zip(names, (CSI.real, CSI.imag), strict=True)))
    assert_array_equal(read_bytes(data, rate=1).csi, CSI)


def test_senders_named_in_text_are_not_mixed(read_bytes):
    senders = np.where(np.arange(200) % 4, ADA, BOB)
    assert_array_equal(read_bytes(npz(csi=CSI, mac=senders), rate=1).csi, CSI[senders == ADA])


def test_a_missing_time_stamp_does_not_cost_the_clock(read_bytes):
    stamps = np.r_[np.arange(199) / 8, np.nan]
    assert_allclose(read_bytes(npz(csi=CSI, time_s=stamps)).times[:-1], stamps[:-1])


def test_a_matlab_trace_of_the_intel_tool(read_bytes):
    trace = np.empty((200, 1), object)
    for n in range(200):
        streams = CSI[n].T[: 2 if n == 7 else 1]
        trace[n, 0] = {"timestamp_low": (2**32 - 25_000 + 10_000 * n) % 2**32, "csi": streams}
    recording = read_bytes(mat(csi_trace=trace))
    assert_array_equal(recording.csi[..., 0], CSI[..., 0])
    assert_array_equal(recording.csi[7], CSI[7])
    assert_allclose(recording.times, np.arange(200) / 100)


@pytest.mark.parametrize("ascending", [False, True])
def test_espectre(read_bytes, ascending):
    csi = random_csi(100, 56)
    spectra = np.array([spread(values, HT20, 64, ascending=ascending) for values in csi])
    spectra[:, 0] = 96 - 82j  # the first word of a classic ESP32
    pairs = np.stack([spectra.imag, spectra.real], axis=-1).reshape(100, 128).astype(np.int8)
    recording = read_bytes(npz(csi_data=pairs, duration_ms=2000.0, chip="c3", num_subcarriers=64))
    assert_array_equal(recording.csi[:, :, 0, 0], csi)
    assert_allclose(recording.times, np.arange(100) / 50)


@pytest.mark.parametrize("offset_db", [-20, -90])
def test_decibels(read_bytes, offset_db):
    levels = AMPLITUDES * np.logspace(-1, 1, 52) * 10 ** (offset_db / 20)
    recording = read_bytes(npy(20 * np.log10(levels)), rate=1)
    assert_allclose(recording.csi[:, :, 0, 0], levels, rtol=1e-5)
    assert "dB" in recording.source.notes[0]


def test_columns_without_signal_and_packets_with_holes_are_dropped(read_bytes):
    rows = np.arange(200)
    extra = np.c_[rows * 0, rows * 0 + 7, rows * np.nan, rows, rows // 70, -50 - rows % 4, rows % 3]
    array = np.c_[extra, AMPLITUDES]
    array[5, 20] = np.nan
    recording = read_bytes(npy(array), rate=10)
    assert_array_equal(recording.csi[:, :, 0, 0], np.delete(AMPLITUDES, 5, axis=0))
    assert_allclose(recording.times, np.delete(rows, 5) / 10)
    assert recording.source.skipped == {"packets with missing values": 1}


def test_an_antenna_padded_with_nan_is_absent(read_bytes):
    padded = CSI.copy()
    padded[:150, :, 2] = np.nan
    assert_array_equal(read_bytes(npy(padded), rate=1).csi, np.nan_to_num(padded))


@pytest.mark.parametrize("transposed", [False, True])
def test_a_long_array_is_streamed_in_little_memory(read_bytes, tmp_path, transposed):
    values = np.tile(AMPLITUDES, (1000, 1))
    data = npy(values.T.copy() if transposed else values)
    assert_array_equal(read_bytes(data, rate=100).csi[:, :, 0, 0], values)
    (tmp_path / "long.npy").write_bytes(data)
    tracemalloc.start()
    assert sum(map(len, stream(tmp_path / "long.npy", rate=100))) == len(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(data) / 4


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (npy(AMPLITUDES), {"rate": None}, "no usable clock.*rate="),
        (npy(AMPLITUDES)[:-9], {}, "cut short"),
        (npy(AMPLITUDES).replace(b"(200, 52), }     ", b"(20000000, 52), }"), {}, "cut short"),
        (npz(csi=AMPLITUDES)[:-99], {}, "damaged or cut short"),
        (mat(csi=AMPLITUDES)[:-99], {}, "damaged or cut short"),
        (mat73(csi=AMPLITUDES)[:-99], {}, "damaged or cut short"),
        (npy(AMPLITUDES) * 2, {}, "several arrays"),
        (npy(np.stack([CSI.real, CSI.imag], axis=1)[..., 0]), {}, "name it 'part'"),
        (npy(np.array([Trap()])), {}, "pickled"),
        (npy(np.arange(500)), {}, "no array of numbers"),
        (npy(np.ones((0, 52))), {}, "no array of numbers"),
        (npy(np.ones((40, 300, 52))), {}, "not one recording"),
        (npy(AMPLITUDES * 0), {}, "zero or missing"),
        (npy(np.angle(CSI[:, :, 0, 0])), {}, "like phases"),
        (npy(AMPLITUDES), {"axes": "time,time"}, "axes= takes"),
        (npy(CSI), {"axes": "time,subcarrier"}, "names 2 axes"),
        (npz(a=CSI, b=CSI), {"variable": "c"}, "variable= takes 'a' or 'b'"),
    ],
    ids=range(17),
)
def test_refusals(read_bytes, data, options, message):
    with pytest.raises(InputError, match=f"capture: .*{message}"):
        read_bytes(data, **{"rate": 10, **options})


def test_signed_bytes_saved_without_their_sign(tmp_path):
    pairs = np.random.default_rng(0).integers(-40, 40, (300, 104)).astype(np.int8)
    np.save(tmp_path / "bytes.npy", pairs.view(np.uint8))
    found = csiwatch.read(tmp_path / "bytes.npy", rate=100).csi[:, :, 0, 0]
    assert np.array_equal(found, pairs[:, 1::2] + 1j * pairs[:, ::2])


def test_a_clock_in_minutes(tmp_path):
    amplitudes = np.random.default_rng(0).uniform(5, 9, (601, 52))
    np.savez(tmp_path / "slow.npz", csi=amplitudes, time_min=np.linspace(0, 1, 601))
    assert csiwatch.read(tmp_path / "slow.npz").duration == pytest.approx(60)


def test_flattened_antennas_are_separated_only_if_they_take_turns(tmp_path):
    profiles = 20 + 8 * np.sin(np.arange(30)[:, None] / 5 + [0, 2, 4])
    amplitudes = (profiles + np.random.default_rng(0).normal(0, 0.5, (300, 30, 3))).astype("f4")
    np.save(tmp_path / "turns.npy", amplitudes.reshape(300, 90))
    np.save(tmp_path / "whole.npy", amplitudes.swapaxes(1, 2).reshape(300, 90))
    assert_array_equal(csiwatch.read(tmp_path / "turns.npy", rate=100).csi[..., 0], amplitudes)
    assert csiwatch.read(tmp_path / "whole.npy", rate=100).csi.shape == (300, 90, 1, 1)


SMOOTH = 20 + 8 * np.sin(np.arange(32) / 5) + np.random.default_rng(0).normal(0, 0.5, (200, 32))
TURNS = (np.random.default_rng(1).random((200, 1)) + np.arange(32) / 40) % 1


@pytest.mark.parametrize(
    "phases",
    [
        2 * np.pi * (TURNS - 0.5),
        2 * np.pi * TURNS,
        np.floor(360 * TURNS - 180),
        np.floor(256 * TURNS),
        np.unwrap(2 * np.pi * (TURNS - 0.5)) - np.arange(32) / 5,
        0.3 * np.sin(np.arange(32) / 3) + 0.05 * TURNS,
    ],
    ids=["radians", "positive", "degrees", "bytes", "unwrapped", "detrended"],
)
@pytest.mark.parametrize(
    "join",
    [
        lambda phases: np.c_[SMOOTH, phases],
        lambda phases: np.c_[phases, SMOOTH],
        lambda phases: np.stack([SMOOTH, phases], axis=2).reshape(200, 64),
    ],
)
def test_phases_beside_amplitudes_are_left_out(read_bytes, join, phases):
    recording = read_bytes(npy(join(phases)), rate=1)
    assert_allclose(recording.csi[:, :, 0, 0], SMOOTH, rtol=1e-6)
    assert "32 of its columns are phases" in recording.source.notes[0]


def test_a_stack_of_clips_is_not_taken_for_antennas(read_bytes):
    rng = np.random.default_rng(0)
    profile = 20 + 8 * np.sin(np.arange(52) / 5)
    clips = profile * rng.normal(1, 0.05, (3, 200, 1)) + rng.normal(0, 0.5, (3, 200, 52))
    with pytest.raises(InputError, match="looks like 3 clips"):
        read_bytes(npy(clips), rate=1)
    assert read_bytes(npy(clips), rate=1, axes="rx,time,subcarrier").csi.shape == (200, 52, 3, 1)
    antennas = profile * rng.normal(1, 0.05, (200, 1)) + rng.normal(0, 0.5, (3, 200, 52))
    assert not read_bytes(npy(antennas), rate=1).source.notes


def test_the_newest_packet_first_and_two_boards(read_bytes):
    data = npz(csi=CSI[::-1], time_s=np.arange(200)[::-1] / 8, node=np.arange(200)[::-1] % 2)
    recording = read_bytes(data, node=1)
    assert_array_equal(recording.csi, CSI[1::2])
    assert_array_equal(recording.times, np.arange(1, 200, 2) / 8)


@pytest.mark.parametrize("boards", [(1, 2), ("esp-1", "esp-2"), ("attic", "hall")])
def test_an_array_tells_boards_apart_as_a_table_does(tmp_path, boards):
    sizes = np.random.default_rng(0).uniform(5, 20, (300, 30)).round(2)
    packets = np.arange(300)
    beside = {
        "time_s": packets / 100,
        "device_id": np.array(boards)[np.minimum(packets % 3, 1)],
        "rssi_dbm": -40 - packets % 7,
    }
    np.savez(tmp_path / "a.npz", amplitude=sizes, **beside)
    rows = [[*beside, *(f"amp{k}" for k in range(30))]]
    rows += zip(*beside.values(), *sizes.T, strict=True)
    (tmp_path / "a.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    array, table = csiwatch.read(tmp_path / "a.npz"), csiwatch.read(tmp_path / "a.csv")
    assert len(array) == 200
    np.testing.assert_array_equal(array.csi, table.csi)
    np.testing.assert_array_equal(array.rssi, beside["rssi_dbm"][packets % 3 > 0])
    assert array.source.senders == table.source.senders
    assert {*array.source.notes} == {*table.source.notes} != set()
