import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

from csiwatch import Recording, read, stream
from csiwatch.errors import InputError
from csiwatch.formats import write
from csiwatch.simulation import trial
from tests.formats import encoders as e


def capture(path, format="nexmon"):
    clocks = 1_700_000_000_000_000 + np.arange(4) * 12_345
    header, records, _ = e.records(format, clocks, senders=[e.BOB] + [e.ADA] * 3)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + b"".join(records))
    return path


@pytest.mark.parametrize(("suffix", "load"), [(".npz", np.load), (".mat", loadmat)])
@pytest.mark.parametrize("format", ["nexmon", "atheros"])
def test_the_output_opens_as_the_same_recording(cli, tmp_path, format, suffix, load):
    source, out = capture(tmp_path / "in", format), tmp_path / f"out{suffix}"
    assert cli("convert", source, out).status == 0
    original = read(source)
    for again in (read(out), Recording.join(list(stream(out)))):
        for name in ("csi", "times", "subcarriers", "rssi"):
            assert_array_equal(getattr(again, name), getattr(original, name), strict=True)
        assert again.source == original.source
    assert_array_equal(load(out)["csi"], original.csi)


def test_a_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / "new.npz", csiwatch_format=2, csi=np.ones((3, 52)), times=np.arange(3))
    with pytest.raises(InputError, match="newer csiwatch"):
        read(tmp_path / "new.npz")


def test_a_folder_keeps_its_tree_and_a_bad_file_costs_only_itself(cli, tmp_path):
    capture(tmp_path / "in/a.pcap")
    capture(tmp_path / "in/day 2/a.pcap")
    (tmp_path / "in/empty.dat").touch()
    result = cli("convert", tmp_path / "in", tmp_path / "out", "--format", "mat")
    assert result.status == 1
    assert "empty.dat: it is empty" in result.err
    written = sorted(path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert written == [tmp_path / "out/a.pcap.mat", tmp_path / "out/day 2/a.pcap.mat"]


@pytest.mark.parametrize("out", ["clips", "clip.mat"])
def test_a_clip_for_each_movement(cli, tmp_path, out):
    scene = trial(0, faults=False)
    write(tmp_path / "trial.npz", recording := scene.record())
    result = cli("convert", tmp_path / "trial.npz", tmp_path / out, "--clips", "--margin", 1)
    (row,) = csv.DictReader(result.out.splitlines())
    start, end = float(row["start_s"]), float(row["end_s"])
    assert_allclose([start + 1, end - 1], [scene.truth[0].start, scene.truth[0].end], atol=0.7)
    clip = read(row["output"])
    assert clip.times[0] == 0
    assert_array_equal(clip.csi, recording.between(start - 0.00051, end + 0.00051).csi)


def test_nothing_is_destroyed(cli, tmp_path):
    good = tmp_path / "good.npz"
    cli("convert", capture(tmp_path / "in/a"), good)
    before = good.read_bytes()
    (tmp_path / "empty").touch()
    for arguments, message in [
        ((good, good), "also be the output"),
        ((tmp_path / "empty", good), "it is empty"),
        ((good, tmp_path / "out.csv"), "must end in .npz or .mat"),
        ((tmp_path / "in", tmp_path / "in/out"), "must not contain each other"),
    ]:
        result = cli("convert", *arguments)
        assert result.status == 1
        assert message in result.err
    assert good.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "good.npz", "in"]


def test_a_margin_without_clips_is_refused(cli, tmp_path):
    ran = cli("convert", capture(tmp_path / "in"), tmp_path / "out.npz", "--margin", 3)
    assert ran.status != 0
    assert "need --clips" in ran.err
