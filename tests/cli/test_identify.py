import csv
import io
import json

import pytest

from csiwatch import Site
from tests.identity.walkers import saved, walks


@pytest.fixture
def site(tmp_path):
    Site(tmp_path / "home").enroll("Ada", walks(0))
    return tmp_path / "home"


def test_enroll_people_identify_forget(cli, tmp_path, site):
    enrolled = cli("enroll", "=Ben, jr", *saved(tmp_path, 1, 10), "--site", site, "--rate", 30)
    assert enrolled.status == 0
    assert "10 added" in enrolled.out
    assert "enough to start, though many walks may stay undecided" in enrolled.out
    listed = json.loads(cli("people", "--site", site, "--json").out)
    assert [(p["name"], p["enough"]) for p in listed] == [("Ada", False), ("=Ben, jr", True)]

    clips = [saved(tmp_path, person, 1, first=50)[0] for person in range(3)]
    (still,) = saved(tmp_path, 9, 1, motion=0)
    result = cli("identify", *clips, still, "--site", site, "--rate", 30, "-j", 1)
    assert result.status == 0
    assert result.out.startswith("file,start_s,end_s,verdict,person,score,reason\n")
    assert [
        (r["file"], r["verdict"], r["person"]) for r in csv.DictReader(io.StringIO(result.out))
    ] == [
        (str(clips[0]), "resident", "Ada"),
        (str(clips[1]), "resident", "'=Ben, jr"),
        (str(clips[2]), "stranger", ""),
    ]
    assert "encoder: light" in result.err
    assert f"{still}: no walk found" in result.err

    assert cli("forget", "=Ben, jr", "--site", site).status == 0
    assert "Ben" not in cli("people", "--site", site).out


def test_a_bad_file_costs_only_itself(cli, tmp_path, site):
    bad, output = tmp_path / "bad.npy", tmp_path / "walks.csv"
    bad.write_bytes(b"nothing")
    good = saved(tmp_path, 1, 4)
    for command in (["enroll", "Ben"], ["identify", "-j", 1, "-o", output]):
        result = cli(*command, bad, *good, "--site", site, "--rate", 30)
        assert result.status == 1
        assert f"error: {bad}" in result.err
    assert output.read_text().count("resident,Ben") == 4


@pytest.mark.parametrize("command", [["people"], ["forget", "Ada"], ["train"], ["identify", "x"]])
def test_a_missing_site_is_not_made(cli, tmp_path, command):
    result = cli(*command, "--site", tmp_path / "typo")
    assert result.status == 1
    assert "is not a site" in result.err
    assert not (tmp_path / "typo").exists()


def test_the_output_cannot_be_the_site(cli, tmp_path, site):
    result = cli("identify", *saved(tmp_path, 0, 1), "--site", site, "-o", site / "site.sqlite")
    assert result.status == 1
    assert Site(site).people()


def test_train_then_identify_with_the_network(cli, tmp_path, site):
    trained = cli("train", "--site", site, "--epochs", 1, "--window", 1, "--sample-rate", 8)
    assert trained.status == 0
    assert "training: epoch 1" in trained.err
    clips = saved(tmp_path, 0, 1)
    result = cli("identify", *clips, "--site", site, "--rate", 30, "--encoder", "tffiid")
    assert "encoder: TFF-IID" in result.err
    assert len(result.out.splitlines()) == 2
