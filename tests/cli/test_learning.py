import json

import pytest

from csiwatch import Site
from csiwatch.simulation import Home
from tests.identity.walkers import walks


@pytest.fixture
def run(cli, tmp_path):
    return lambda *arguments: cli(*arguments, "--site", tmp_path / "home")


def test_a_live_walk_is_corrected_listed_renamed_and_undone(run, tmp_path):
    Home(1, radio="esp32").timeline(20, people=[0]).write(tmp_path / "hall.csv")
    assert run("at-home", "O'Neil", "--new").status == 0
    lines = run("live", tmp_path / "hall.csv", "--dashboard", "off").out.splitlines()
    events = list(map(json.loads, lines))
    walk = next(event for event in events if event["event"] == "walk")
    assert walk["verdict"] == "undecided"
    assert "only a walk" in run("correct", events[0]["id"], "--stranger").err

    def stored():
        return json.loads(run("events", "--event", "walk", "--format", "json").out.splitlines()[0])

    corrected = run("correct", walk["id"], "--person", "o\u2019neil")
    assert corrected.out == f"{walk['id']}: O'Neil; learnt\n"
    assert [it.link for it in Site(tmp_path / "home").serving().recogniser.roster.walks] == [""]
    assert run("rename", "O'NEIL", "Ada").status == 0
    assert (stored()["verdict"], stored()["person"]) == ("resident", "Ada")
    assert run("lessons").out.splitlines()[1].split()[-3:] == ["correction", "1", "Ada"]
    assert run("unlearn", "--day", "1999-01-01").err.startswith("0 ")
    assert run("unlearn", "--person", "ada").err.startswith("1 ")
    assert (json.loads(run("lessons", "--json").out), stored()) == ([], walk)


def test_who_is_at_home(run, tmp_path):
    Site(tmp_path / "home").enroll_walk("Ada", *walks(0, 1))
    assert "not known" in run("at-home").out
    assert "`csiwatch events` lists" in run("correct", "feed", "--stranger").err
    assert "`csiwatch lessons` lists" in run("unlearn", "feed").err
    assert "--new adds" in run("at-home", "Ada", "Ben").err
    assert "teach nothing" in run("at-home", "Ada", "Ben", "--new").out
    assert "teach the site about Ben" in run("at-home", "ben").out
    assert "Ben, with guests" in run("at-home", "--guests").out
    assert "no resident\n" in run("at-home", "--nobody").out
    assert "not known" in run("at-home", "--unknown").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["correct", "feed"], "one of --person, --stranger and --not-a-walk"),
        (["correct", "feed", "--stranger", "--not-a-walk"], "one of"),
        (["correct", "feed", "--stranger"], "not a site"),
        (["at-home", "Ada", "--nobody"], "only one"),
        (["at-home", "Ada"], "not a site"),
        (["at-home", "stranger", "--new"], "is a verdict"),
        (["rename", "Ada", "Ben"], "not a site"),
        (["unlearn"], "--all"),
    ],
)
def test_a_bad_command_is_one_error_and_makes_no_site(run, tmp_path, arguments, message):
    result = run(*arguments)
    assert (result.status, result.err.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert message in result.err
