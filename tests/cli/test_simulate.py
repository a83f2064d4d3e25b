import json
import subprocess
import sys

import pytest

import csiwatch
from csiwatch.formats.labels import read_labels
from csiwatch.simulation import Home


@pytest.mark.parametrize(("name", "format"), [("a.dat", "intel5300"), ("a.CSV", "esp32")])
def test_the_suffix_chooses_the_radio(cli, tmp_path, name, format):
    assert cli("simulate", tmp_path / name, "--duration", 20, "--rate", 50).status == 0

    recording = csiwatch.read(tmp_path / name)

    assert recording.source.format.startswith(format)
    assert (recording.duration, recording.rate) == pytest.approx((20, 50), rel=0.07)


def test_a_simulated_capture_can_be_segmented_and_scored(cli, tmp_path):
    capture, found = tmp_path / "walks" / "a.dat", tmp_path / "found.csv"
    cli("simulate", capture, "--seed", 1)
    cli("segment", capture.parent, "-o", found)

    result = cli("evaluate", capture.with_suffix(".truth.csv"), found, "--json")

    figures = json.loads(result.out)
    assert figures["events"] == figures["matched"] >= 2
    assert figures["false_alarms_per_hour"] == 0


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        (["--action", "waving"], {"person 0 waving"}),
        (["--person", 5, "--person", 8], {"person 5 walking", "person 8 walking"}),
        (["--empty", "--fan"], set()),
    ],
)
def test_the_truth_says_who_did_what(cli, tmp_path, options, labels):
    cli("simulate", tmp_path / "a.dat", "--rate", 10, "--truth", tmp_path / "t.json", *options)

    assert {span.label for span in read_labels(tmp_path / "t.json")[0].spans} == labels


@pytest.mark.parametrize("name", ["a.dat", "a.truth.csv"])
def test_a_file_is_replaced_only_by_force(cli, tmp_path, name):
    (tmp_path / name).write_text("precious")
    command = ("simulate", tmp_path / "a.dat", "--duration", 2)

    assert "--force" in cli(*command).err
    assert (tmp_path / name).read_text() == "precious"
    assert cli(*command, "--force").status == 0
    assert (tmp_path / name).read_bytes() != b"precious"


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.npz"],
        ["."],
        ["a.dat", "--rate", 0],
        ["a.dat", "--duration", "inf"],
        ["a.dat", "--truth", "t.xlsx"],
        ["a.csv", "--truth", "a.csv"],
        ["a.dat", "--empty", "--person", 1],
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)

    result = cli("simulate", *arguments)

    assert (result.status, result.err.count("\n")) == (1, 1)
    assert not list(tmp_path.iterdir())


def test_a_dash_pipes_the_capture():
    command = [sys.executable, "-m", "csiwatch", "simulate", "-", "--duration", "3"]

    piped = subprocess.run(command, capture_output=True, check=True).stdout

    assert piped == b"".join(Home().timeline(3).capture())
