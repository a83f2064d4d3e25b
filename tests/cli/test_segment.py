import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import csiwatch
from csiwatch.cli.segment_job import SegmentJob
from csiwatch.formats.labels import read_labels
from csiwatch.motion.paper import analyse
from csiwatch.simulation import Home, trial

WALK = trial(0, action="walking", faults=False)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    (folder / "walk.dat").write_bytes(b"".join(WALK.capture()))
    (folder / "empty room.dat").write_bytes(b"".join(Home(0).timeline(8, people=()).capture()))
    return folder


@pytest.fixture(autouse=True)
def captures(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(originals, "in")


def rows(path="out.csv"):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def spans(intervals):
    return np.array([(interval.start, interval.end) for interval in intervals])


def test_a_folder_as_csv(cli):
    Path("in/README.md").write_text("notes")
    for _ in range(2):  # the second run finds the first one's output in the folder
        assert cli("segment", "./in", "-o", "in/out.csv").status == 0
        quiet, walk = rows("in/out.csv")
    assert list(walk)[:3] == ["file", "start_s", "end_s"]
    assert (quiet["file"], quiet["start_s"]) == ("./in/empty room.dat", "")
    assert float(quiet["observed_s"]) == pytest.approx(8, abs=0.1)
    assert WALK.truth[0].iou(csiwatch.Interval(float(walk["start_s"]), float(walk["end_s"]))) > 0.7


def test_the_table(cli):
    header, quiet, walk = cli("segment", "in").out.splitlines()
    (found,) = csiwatch.segment(csiwatch.read("in/walk.dat"))
    assert header.split() == ["file", "start_s", "end_s", "length_s", "score"]
    assert quiet == "in/empty room.dat  no motion"
    assert walk.split()[:3] == ["in/walk.dat", f"{found.start:.2f}", f"{found.end:.2f}"]


@pytest.mark.parametrize(
    ("name", "format"),
    [("o.csv", "csv"), ("o.json", "json"), ("o.txt", "audacity"), ("o.rttm", "rttm")],
)
def test_each_format_holds_what_the_library_finds(cli, name, format):
    cli("segment", "in/walk.dat", "--sensitivity", 1.5, "-o", name)
    (labels,) = read_labels(name)
    expected = csiwatch.segment(csiwatch.read("in/walk.dat"), sensitivity=1.5)
    np.testing.assert_allclose(spans(s.interval for s in labels.spans), spans(expected), atol=2e-3)
    printed = cli("segment", "in/walk.dat", "--sensitivity", 1.5, "--format", format).out
    assert printed == Path(name).read_text()


def test_the_papers_parameters_reach_it(cli):
    options = "--window 0.3 --neighbours 0.8 --low 0.4 --top 0.1 --morphology 0.2 --keep-corrupt"
    cli("segment", "in/walk.dat", "--method", "paper", "-o", "out.csv", *options.split())
    settings = {"window_s": 0.3, "neighbours": 0.8, "low": 0.4, "top": 0.1, "morphology_s": 0.2}
    expected = analyse(csiwatch.read("in/walk.dat"), **settings, drop_corrupt=False).intervals
    found = [span.interval for span in read_labels("out.csv")[0].spans]
    np.testing.assert_allclose(spans(found), spans(expected), atol=1e-3)


def test_a_rival_gives_what_the_library_does_and_is_drawn(cli):
    cli("segment", "in/walk.dat", "--method", "correlation", "-o", "out.csv", "--plot", "out.png")
    expected = csiwatch.segment("in/walk.dat", method="correlation")
    found = [span.interval for span in read_labels("out.csv")[0].spans]
    np.testing.assert_allclose(spans(found), spans(expected), atol=1e-3)
    assert found
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["default", "paper", "envelope"])
def test_each_bad_file_gets_one_message_and_the_others_go_on(cli, method):
    walk = Path("in/walk.dat").read_bytes()
    bad = {"cut": walk[:50], "empty": b"", "foreign": b"Dear diary\n" * 99, "short": walk[:6450]}
    for name, content in bad.items():
        Path(f"in/{name}.dat").write_bytes(content)
    result = cli("segment", "in", "absent.dat", "--method", method, "-o", "out.csv")
    errors = [line.split(": ")[1] for line in result.err.splitlines() if line.startswith("error")]
    assert result.status == 1
    assert errors == [*(f"in/{name}.dat" for name in bad), "absent.dat"]
    assert "unexpected" not in result.err
    assert "in/short.dat: too short" in result.err
    assert {row["file"] for row in rows()} == {"in/empty room.dat", "in/walk.dat"}


@pytest.mark.parametrize("method", ["default", "paper", "variance"])
def test_gaps_and_skipped_data_are_reported(cli, method):
    walk = Path("in/walk.dat").read_bytes()
    record = len(walk) // len(WALK.record())
    Path("gap.dat").write_bytes(walk[: 200 * record] + walk[500 * record : -10])
    result = cli("segment", "gap.dat", "--method", method, "-o", "out.csv")
    recording = csiwatch.read("gap.dat")
    (gap,) = recording.gaps()
    assert f"{gap.start:.1f}-{gap.end:.1f} s" in result.err
    assert "gap.dat: skipped" in result.err
    observed = recording.duration - gap.duration
    assert float(rows()[0]["observed_s"]) == pytest.approx(observed, abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in -o out.xls", ".csv, .json"),
        ("in -o nowhere/out.csv", "no folder"),
        ("in -o out.txt", "one recording"),
        ("in --window 1", "--method paper"),
        ("in --method variance --window 1", "--method paper"),
        ("in --keep-corrupt", "not for the default"),
        ("in --sensitivity 0", "above 0"),
        ("in --method paper --sensitivity 2", "no --sensitivity"),
        ("in --method paper --low 0.9", "shares"),
        ("in --plot out.doc", ".png"),
        ("in --format csv -o in/walk.dat", "is an input"),
        ("in/walk.dat --format csv -o in/../in/walk.dat", "is an input"),
    ],
)
def test_a_bad_request_is_refused_once_and_writes_nothing(cli, originals, arguments, cause):
    result = cli("segment", *arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert cause in result.err
    assert [path.name for path in Path().iterdir()] == ["in"]
    assert Path("in/walk.dat").read_bytes() == (originals / "walk.dat").read_bytes()


def test_a_failed_run_keeps_the_earlier_output(cli):
    Path("out.csv").write_text("earlier")
    assert cli("segment", "absent", "missing", "-o", "out.csv").status == 1
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["in", "out.csv"]


def test_an_interrupted_run_keeps_its_results_and_resumes(cli, monkeypatch):
    cli("segment", "in", "-o", "whole.csv")
    work, calls = SegmentJob.__call__, []

    def interrupt_second_call(job, file):
        calls.append(file)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return work(job, file)

    monkeypatch.setattr(SegmentJob, "__call__", interrupt_second_call)
    assert cli("segment", "in", "-o", "out.csv").status == 130
    assert [row["file"] for row in rows("out.csv.partial")] == ["in/empty room.dat"]
    assert cli("segment", "in", "-o", "out.csv").status == 0
    assert calls == ["in/empty room.dat", "in/walk.dat", "in/walk.dat"]
    assert rows() == rows("whole.csv")
    assert sorted(path.name for path in Path().iterdir()) == ["in", "out.csv", "whole.csv"]


def test_workers_give_the_same_output(cli):
    assert cli("segment", "in", "-j", 1) == cli("segment", "in", "-j", 2)


def test_hostile_file_names_stay_text(cli):
    Path("in/walk.dat").rename("=1+1\x1b[2J.dat")
    assert "=1+1\\x1b[2J.dat" in cli("segment", "=1+1\x1b[2J.dat").out
    cli("segment", "=1+1\x1b[2J.dat", "-o", "out.csv")
    assert rows()[0]["file"] == "./=1+1\x1b[2J.dat"


def test_plots(cli):
    assert cli("segment", "in/walk.dat", "--plot", "one.png").status == 0
    assert cli("segment", "in", "--method", "paper", "--plot", "all.png").status == 0
    for name in ("one.png", "all/walk.dat.png", "all/empty room.dat.png"):
        assert Path(name).read_bytes().startswith(b"\x89PNG")


def test_progress_on_a_terminal_stays_out_of_piped_results(cli):
    expected = cli("segment", "in", "--format", "csv").out
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "csiwatch", "segment", "in", "--format", "csv"]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, env={**os.environ, "TERM": "xterm"}
    )
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert result.stdout.decode() == expected
    assert b"0/2" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_workers_are_forked_since_nothing_heavy_is_loaded_before_them():
    code = "import os; os.register_at_fork(before=lambda: os.write(1, b'forked '))\n"
    code += "from csiwatch.cli import main; main()"
    command = [sys.executable, "-c", code, "segment", "in", "-j", "2", "-o", "out.csv"]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b"forked forked "


def test_a_capture_may_be_named_like_a_system_file(cli):
    Path("in/walk.dat").rename("in/desktop.dat")
    Path("in/desktop.ini").write_text("[.ShellClassInfo]")
    assert cli("segment", "in", "-o", "out.csv").status == 0
    assert {row["file"] for row in rows()} == {"in/desktop.dat", "in/empty room.dat"}
