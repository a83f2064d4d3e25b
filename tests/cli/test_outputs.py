"""No command replaces a file that csiwatch did not write, nor one capture with another."""

import shutil

import numpy as np
import pytest

from csiwatch import read
from csiwatch.events import Event
from csiwatch.live.outputs.log import EventLog
from csiwatch.simulation import trial


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    for seed, name in enumerate("ab"):
        trial(seed, radio="esp32", rate=30).write(folder / f"{name}.csv")
    EventLog(folder / "site").add(Event("motion_start", "hall", 1.0))
    return folder


@pytest.fixture(autouse=True)
def _among_captures(captures, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(captures, tmp_path / "here"))


WRITERS = [
    ("plot", "a.csv", "-o", "out.png"),
    *(("segment", "a.csv", "-o", f"out.{it}") for it in ("csv", "json", "txt", "rttm")),
    ("segment", "a.csv", "--format", "table", "-o", "out.log"),
    *(("segment", "a.csv", "--plot", f"out.{it}") for it in ("png", "pdf", "svg")),
    *(("presence", "a.csv", "-o", f"out.{it}") for it in ("csv", "json")),
    ("presence", "a.csv", "--format", "table", "-o", "out.log"),
    *(("events", "--site", "site", "-o", f"out.{it}") for it in ("csv", "jsonl")),
    ("events", "--site", "site", "--format", "table", "-o", "out.log"),
    *(("convert", "a.csv", f"out.{it}") for it in ("npz", "mat")),
]


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_only_an_earlier_result_is_replaced(cli, tmp_path, command):
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    output = tmp_path / "here" / command[-1]
    capture = (tmp_path / "here/b.csv").read_bytes()
    for mine in (
        capture,
        b"file,start_s,end_s,label\na.csv,1,2,walk\n",
        b"1.000000\t2.000000\tsit\n",
    ):
        output.write_bytes(mine)
        result = cli(*command)
        assert (result.status, output.read_bytes()) == (1, mine)
        assert "not replaced" in result.err


def test_one_converted_capture_does_not_replace_another(cli):
    assert [cli("convert", f"{name}.csv", f"{name}.npz").status for name in "ab"] == [0, 0]
    assert cli("convert", "a.npz", "b.npz").status == 1
    np.testing.assert_array_equal(read("b.npz").csi, read("b.csv").csi)


def test_the_demo_keeps_a_users_evening(cli):
    shutil.copy("a.csv", "evening.dat")
    assert "would replace" in cli("demo", "-o", ".").err
