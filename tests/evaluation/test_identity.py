import json

import numpy as np
import pytest
from scipy import stats

from csiwatch.evaluation.identity.methods import untrained
from csiwatch.evaluation.identity.protocol import (
    Trial,
    auroc,
    confusion,
    draws,
    figures,
    mean_figures,
)
from csiwatch.evaluation.identity.subjects import Entry, read_entries, split
from tests.identity.walkers import saved

TRIALS = [
    Trial("a", True, "resident", "a", 0.9, "a"),
    Trial("a", True, "resident", "a", 0.8, "a"),
    Trial("a", True, "resident", "b", 0.7, "b"),
    Trial("b", True, "undecided", None, 0, "b"),
    Trial("x", False, "stranger", None, 0.1),
    Trial("x", False, "stranger", None, 0.2),
    Trial("y", False, "undecided", None, 0),
    Trial("y", False, "stranger", None, 0.3),
    Trial("y", False, "resident", "b", 0.75),
]


@pytest.fixture
def table(tmp_path):
    rows = [f"{path.name};p{person}" for person in range(4) for path in saved(tmp_path, person, 10)]
    (tmp_path / "set.csv").write_text("\n".join(["My walks", "File;Person", *rows]))
    return tmp_path / "set.csv"


def test_figures_of_a_worked_example():
    assert figures(TRIALS) == pytest.approx(
        {
            "balanced_accuracy": (2 / 4 + 4 / 5) / 2,
            "auroc": (5 + 5 + 4 + 0.5) / 20,
            "closed_set_accuracy": 3 / 4,
            "named": 2 / 4,
            "false_alarms": 0,
            "caught": 3 / 5,
            "false_rejects": 1 / 4,
            "false_accepts": 1 / 5,
            "wrong_name": 2 / 9,
            "undecided": 2 / 9,
            "accuracy": 6 / 9,
            "precision": 4 / 5,
            "recall": 4 / 5,
            "f1": 4 / 5,
        }
    )
    assert mean_figures([TRIALS[:4]])["auroc"] is None
    assert confusion([TRIALS])[2].tolist() == [[2, 1, 0, 0], [0, 0, 0, 1], [0, 1, 3, 1]]


def test_auroc_agrees_with_mann_whitney():
    higher, lower = np.random.default_rng(0).integers(0, 6, (2, 30)) + np.array([[1], [0]])
    assert auroc(higher, lower) == pytest.approx(stats.mannwhitneyu(higher, lower).statistic / 900)


def test_a_single_recording_is_divided_in_time(tmp_path):
    (path,) = saved(tmp_path, 0, 1, seconds=50)
    subject = split([Entry(path, "Ada", rate=30)])["Ada"]
    assert sum(walk.duration for walk, _ in subject.enrolment) == pytest.approx(30, abs=0.5)
    assert [walk.duration for walk in subject.tests] == pytest.approx([4.5] * 4, abs=0.6)


def test_tested_visits_are_never_enrolled(tmp_path):
    paths = saved(tmp_path, 0, 9, seconds=7)
    entries = [Entry(path, "Ada", "abc"[i // 3], i, 30) for i, path in enumerate(paths)]
    subject = split(entries, share=1, visits="ab", test_visits="c")["Ada"]
    assert ([visit for _, visit in subject.enrolment], len(subject.tests)) == (list("aaabbb"), 3)


def test_the_command_and_its_control(cli, table, tmp_path):
    plot = tmp_path / "matrix.png"
    options = "--residents", 2, "--draws", 3, "--rate", 30
    result = cli("evaluate-identity", table, *options, "--json", "--plot", plot)
    means = json.loads(result.out)
    assert means["light"]["balanced_accuracy"] > 0.9
    assert means["no walk"]["balanced_accuracy"] < 0.75  # everybody shares one room
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "Strangers called stranger" in cli("evaluate-identity", table, *options).out


def test_a_folder_as_a_closed_set(cli, tmp_path):
    for person in range(3):
        (folder := tmp_path / f"p{person}").mkdir()
        saved(folder, person, 10)
    options = "--residents", 3, "--strangers", 0, "--draws", 1, "--rate", 30, "--json"
    means = json.loads(cli("evaluate-identity", tmp_path, *options).out)
    assert means["light"]["closed_set_accuracy"] == 1
    assert means["light"]["false_accepts"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--residents", 4], "cannot be drawn"),
        (["--set", "other"], "choose one of its sets"),
        (["--test-visit", "never"], "no recording is of the visit"),
        (["--share", 1], "nothing is left to test"),
    ],
)
def test_an_impossible_protocol_is_refused(cli, table, options, message):
    result = cli("evaluate-identity", table, "--rate", 30, *options)
    assert result.status == 1
    assert message in result.err


def test_real_walks_through_a_doorway(real_data):
    subjects = split(read_entries(real_data / "walks.csv", subset="doorway"))
    runs = [
        draw.trials(untrained("light", draw.roster(subjects)), subjects)
        for draw in draws(subjects, residents=5, count=5)
    ]
    means = mean_figures(runs)
    assert min(means["named"], means["caught"]) > 0.85
    assert max(means["false_accepts"], means["false_alarms"]) < 0.05
