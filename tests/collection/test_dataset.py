import numpy as np
import pandas as pd
import pytest

import csiwatch
from csiwatch import InputError, Recording, signal
from csiwatch.formats import write
from csiwatch.simulation import trial

ACTIONS = ("squatting", "walking")


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    for seed in range(4):
        action = ACTIONS[seed % 2]
        trial(seed, action=action).write(folder / action / f"p{seed // 2}_take{seed}.dat")
    (folder / "README.md").write_text("notes")
    return folder


def ramp(path, *, subcarriers=range(1, 9), antennas=1, times=np.r_[:1001] / 100):
    """Each amplitude is 100 times the antenna, plus the subcarrier's number, plus the time."""
    path.parent.mkdir(exist_ok=True)
    csi = times[:, None, None] + np.c_[subcarriers] + 100 * np.arange(antennas)
    write(path, Recording(csi, times, subcarriers=subcarriers))


def test_clips_of_motion_take_their_class_from_the_folder(captures):
    data = csiwatch.dataset(captures, groups=r"(p\d)_", length=20)
    assert data.X.shape == (4, 20, 90)
    assert data.y.tolist() == ["squatting"] * 2 + ["walking"] * 2
    assert data.group.tolist() == ["p0", "p1"] * 2
    (moved,) = csiwatch.segment(data.file[3])
    assert (data.start_s[3], data.end_s[3]) == (moved.start, moved.end)
    sizes = np.asarray(signal.amplitude(data.file[3]).between(moved)).mean(axis=0)
    np.testing.assert_allclose(data.X[3].mean(axis=0), sizes[:, :, 0].T.ravel(), rtol=0.03)


@pytest.mark.parametrize(("kind", "channels"), [("doppler", 60), ("phase", 90), (signal.ratio, 30)])
def test_other_kinds(captures, kind, channels):
    data = csiwatch.dataset(captures, kind=kind, classes=r"take(\d)", length=16)
    assert data.X.shape == (4, 16, channels)
    assert np.isfinite(data.X).all()
    assert data.y.tolist() == ["0", "2", "1", "3"]


def test_labels_give_spans_and_classes_and_windows_keep_the_time_scale(tmp_path, caplog):
    ramp(tmp_path / "a.npz")
    ramp(tmp_path / "unlabelled.npz")
    rows = {"file": "a.npz", "start_s": [1, 6], "end_s": [4, 99], "label": ["sit", "wave"]}
    data = csiwatch.dataset(tmp_path, labels=pd.DataFrame(rows), window_s=2, hop_s=1, length=4)
    assert data.y.tolist() == ["sit"] * 2 + ["wave"] * 3
    assert data.start_s.tolist() == [1, 2, 6, 7, 8]
    middles = data.start_s[:, None] + [0.25, 0.75, 1.25, 1.75]
    np.testing.assert_allclose(data.X[:, :, 0], 1 + middles, atol=0.01)
    assert "unlabelled.npz: no labelled span" in caplog.text


def test_found_motion_takes_the_label_that_covers_most_of_it(tmp_path):
    ramp(tmp_path / "a.npz")
    (labels := tmp_path / "labels.txt").write_text("0\t3\tsit\n3\t7\twalk\n")
    found = [(1, 4), (2.5, 6), (8, 9)]
    data = csiwatch.dataset(tmp_path, labels=labels, cut="motion", method=lambda _: found)
    assert data.y.tolist() == ["sit", "walk"]


def test_other_radios_are_brought_to_the_commonest_shape(tmp_path, caplog):
    for name in "abcd":
        ramp(tmp_path / f"{name}.npz", antennas=2)
    ramp(tmp_path / "e.npz", subcarriers=range(0, 12, 2), antennas=3)
    ramp(tmp_path / "f.npz", antennas=1)
    ramp(tmp_path / "g.npz", antennas=2, times=np.r_[:300, 700:1001] / 100)
    (tmp_path / "h.dat").write_bytes(b"\0" * 99)
    data = csiwatch.dataset(tmp_path, cut="whole", length=5)
    assert (data.links.tolist(), data.bins.tolist()) == ([[0, 0], [1, 0]], [*range(1, 9)])
    np.testing.assert_allclose(data.X, [data.X[0]] * 5, atol=1e-3)
    for told in ("f.npz: left out", "g.npz: 1 clip(s) left out: it has a gap", "h.dat:", "rx 2"):
        assert told in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classes": "("}, "no regular expression"),
        ({"groups": r"person\d"}, "neither in its name"),
        ({"kind": "power"}, "choices"),
        ({"length": 0}, "length"),
        ({"hop_s": 1}, "needs a window"),
        ({"window_s": 1, "hop_s": 1e-9}, "longer hop"),
        ({"window_s": 60}, "no capture gave a clip"),
        ({"cut": "labels"}, "a label for each packet"),
    ],
)
def test_bad_options_name_their_cause(captures, options, cause):
    with pytest.raises(InputError, match=cause):
        csiwatch.dataset(captures, **options)


def test_recordings_in_place_of_paths_are_refused_by_name():
    recording = Recording(np.ones((10, 8)), rate=10)
    for given in (recording, [recording]):
        with pytest.raises(InputError, match=r"paths .* not Recording"):
            csiwatch.dataset(given)


def test_the_command_writes_plain_arrays_and_replaces_only_its_own(cli, tmp_path):
    ramp(tmp_path / "sit" / "a.npz")
    out = tmp_path / "set.npz"
    for _ in range(2):
        ran = cli("dataset", tmp_path, "-o", out, "--cut", "whole", "--window", 5)
        assert (ran.status, "2 clips of 128 samples x 8 channels" in ran.out) == (0, True)
    stored, expected = np.load(out), csiwatch.dataset(tmp_path, cut="whole", window_s=5)
    for name in ("X", "y", "group", "file", "start_s", "end_s"):
        np.testing.assert_array_equal(stored[name], getattr(expected, name))
    ramp(other := tmp_path / "capture.npz")
    assert "not replaced" in cli("dataset", tmp_path / "sit", "-o", other).err


def test_convert_cuts_at_labels_and_keeps_them_out_of_the_path(cli, tmp_path):
    ramp(capture := tmp_path / "a.npz")
    (labels := tmp_path / "labels.csv").write_text("start_s,end_s,label\n2,3,=../x\n")
    ran = cli("convert", capture, tmp_path / "clips", "--clips", "--labels", labels)
    (clip,) = (tmp_path / "clips").iterdir()
    assert clip.name == "a.npz_000002.00s_----x.npz"
    assert ran.out.endswith(",'=../x\n")
    assert csiwatch.read(clip).csi[[0, -1], 0].ravel().tolist() == [3, 4]


def test_convert_takes_a_method_and_a_sensitivity(cli, captures, tmp_path):
    file = next((captures / "walking").iterdir())
    for name, value in (("method", "paper"), ("sensitivity", 0.1)):
        ran = cli("convert", file, tmp_path / name, "--clips", f"--{name}", value)
        starts = [float(line.split(",")[1]) for line in ran.out.splitlines()[1:]]
        expected = [it.start for it in csiwatch.segment(file, **{name: value})]
        assert starts == pytest.approx(expected, abs=0.03)
    assert "need --clips" in cli("convert", file, tmp_path / "a.npz", "--method", "paper").err


def test_info_lists_a_folder(cli, captures):
    ran = cli("info", captures)
    assert [line.split()[1] for line in ran.out.splitlines()] == ["format"] + ["intel5300"] * 4
    assert "intel5300 30 x 3 x 1 (4)" in ran.err
    assert cli("info", captures, "--json").out.count('"format": "intel5300"') == 4
