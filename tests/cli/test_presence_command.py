import csv
import json

import pytest

import csiwatch
from csiwatch.simulation import Home, rest

TRUTH = "file,start_s,end_s,label,breaths_per_min\na,0,130,somebody,15\na,130,260,empty,\n"
FOUND = """file,start_s,end_s,state,breaths_per_min
a,0,40,unknown,
a,40,100,still,15.4
a,100,120,still,19
a,120,170,moving,
a,170,180,unknown,
a,180,260,empty,
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    rest(3, duration=70, rate=20).write(folder / "den.dat", truth=folder / "den.truth.csv")
    Home(2, radio="esp32", rate=20).timeline(40, people=[]).write(folder / "=hall.csv")
    return folder


def evaluate(cli, tmp_path, truth, found, *options):
    (tmp_path / "truth.csv").write_text(truth)
    (tmp_path / "found.csv").write_text(found)
    return cli("evaluate", tmp_path / "truth.csv", tmp_path / "found.csv", *options)


def test_the_rows_of_a_folder_are_those_of_the_function(cli, folder, tmp_path):
    for _ in range(2):  # its own result may be replaced
        assert cli("presence", folder, "-o", tmp_path / "out.csv", "-j", 1).status == 0
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())

    assert header == ["file", "start_s", "end_s", "state", "breaths_per_min"]
    assert [row[3:] for row in rows if "hall" in row[0]] == [["unknown", ""], ["empty", ""]]
    assert [row[1:] for row in rows if "den" in row[0]] == [
        [f"{start:.3f}", f"{end:.3f}", state, f"{rate:.3f}" if rate else ""]
        for start, end, state, rate in csiwatch.presence(folder / "den.dat")
    ]


@pytest.mark.parametrize("name", ["found.csv", "found.json"])
def test_evaluate_scores_it_against_the_simulators_truth(cli, folder, tmp_path, name):
    cli("presence", folder / "den.dat", "-o", tmp_path / name)
    figures = json.loads(cli("evaluate", folder / "den.truth.csv", tmp_path / name, "--json").out)
    assert (figures["held_percent"], figures["false_percent"]) == (
        pytest.approx(100, abs=0.1),
        None,
    )
    assert figures["rate_error_per_min"] < 1.5


def test_a_users_truth_is_not_replaced(cli, folder):
    before = (folder / "den.truth.csv").read_text()
    assert cli("presence", folder / "den.dat", "-o", folder / "den.truth.csv").status == 1
    assert (folder / "den.truth.csv").read_text() == before


def test_a_table_and_a_plot_with_and_without_breathing(cli, folder, tmp_path):
    result = cli("presence", folder, "--plot", tmp_path / "plots.svg", "-j", 1)
    assert result.out.split()[:5] == ["file", "start_s", "end_s", "state", "breaths_per_min"]
    assert "no breathing seen" in (tmp_path / "plots" / "=hall.csv.svg").read_text()
    assert "shown in (d)" in (tmp_path / "plots" / "den.dat.svg").read_text()


def test_simulate_writes_a_visit(cli, tmp_path):
    options = ("--rate", 5, "--rest", "sleeping", "--arrives", 5, "--leaves", 40)
    assert cli("simulate", tmp_path / "bed.dat", *options).status == 0
    rows = csv.DictReader((tmp_path / "bed.truth.csv").read_text().splitlines())
    assert [row["state"] for row in rows] == ["empty", "somebody", "empty"]
    assert "need --rest" in cli("simulate", tmp_path / "x.dat", "--leaves", 5).err


def test_the_figures_of_a_worked_example(cli, tmp_path):
    figures = json.loads(evaluate(cli, tmp_path, TRUTH, FOUND, "--json").out)
    del figures["recordings"]
    assert figures == pytest.approx(
        {"held_percent": 90, "cleared_percent": 80, "false_percent": 10}
        | {"rates_close_percent": 100, "rate_error_per_min": 0.4}
    )
    assert "69.23 %" in evaluate(cli, tmp_path, TRUTH, FOUND, "--settling", 0).out


def test_a_missing_rate_is_a_wrong_one(cli, tmp_path):
    found = FOUND.replace("15.4", "").replace(",19", ",")
    figures = json.loads(evaluate(cli, tmp_path, TRUTH, found, "--json").out)
    assert (figures["rates_close_percent"], figures["rate_error_per_min"]) == (0, None)


def test_presence_is_not_scored_against_motion(cli, tmp_path):
    motion = "file,start_s,end_s\na,3,5\n"
    assert "must come from `presence`" in evaluate(cli, tmp_path, TRUTH, motion).err
    assert "needs `somebody` or `empty`" in evaluate(cli, tmp_path, motion, FOUND).err
