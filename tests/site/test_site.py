import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from csiwatch import CsiwatchError, InputError, Recording, Site, read
from csiwatch.identity.walks import make_walk
from csiwatch.offline import find_walks
from csiwatch.recording import Source
from csiwatch.simulation import trial
from csiwatch.site.database import FILE_NAME, transaction
from tests.identity.walkers import saved, walk, walks


def answers(site, clips):
    """The made-up walks have no stillness around them, so they count as cut out."""
    return [verdict.person or verdict.verdict for verdict in map(site.judge, clips)]


def test_residents_are_named_and_strangers_refused(home):
    assert answers(home, walks(0, 10, first=50)).count("Ada") >= 9
    assert answers(home, walks(1, 10, first=50)).count("Benedikta") >= 9
    assert answers(home, map(walk, range(2, 12))) == ["stranger"] * 10


def test_the_score_crosses_the_threshold_with_the_verdict(home):
    assert home.judge(walk(0, 50)).score >= 0.65 > home.judge(walk(5)).score


def test_one_resident_alone(tmp_path):
    site = Site(tmp_path)
    assert "one resident" in site.enroll_walk("Ada", *walks(0, 10)).notes[-1]
    assert answers(site, walks(0, 10, first=50)).count("Ada") >= 8
    assert answers(site, map(walk, range(2, 7))) == ["stranger"] * 5


def test_one_long_capture_is_cut_into_walks(tmp_path):
    person = Site(tmp_path).enroll("Ada", walk(0, seconds=62)).person
    assert (person.walks, person.enough) == (6, True)


def test_a_still_room_gets_no_verdict_and_enrols_nobody(home, tmp_path):
    still = walk(0, seconds=10, motion=0)
    assert home.identify(still) == []
    with pytest.raises(CsiwatchError, match="no walk"):
        Site(tmp_path / "new").enroll("Ada", [still])
    assert not (tmp_path / "new").exists()


def test_a_stranger_with_a_residents_mean_amplitude_stays_out(home):
    stranger, resident = walk(7, room=3), walk(0)
    disguised = stranger.csi * resident.csi.mean(axis=0) / stranger.csi.mean(axis=0)
    verdict = home.judge(Recording(disguised, stranger.times))
    assert verdict.verdict == "stranger"


@pytest.mark.parametrize(
    ("motion", "reason"),
    [
        (walk(0, room=3), "room changed"),
        (walk(0, subcarriers=30), "30 subcarriers"),
        (walk(0, rate=100), "packets/s"),
        (walk(0, motion=0.04), "too faint"),
        (walk(0, seconds=0.5), "too short"),
        (walk(0)[:0], "too short"),
        (walk(0)[np.r_[:30, 90:120]], "signal is lost"),
        (Recording(np.zeros((90, 24)), np.arange(90) / 30), "measured nothing"),
        (Recording(np.ones((90, 24)), np.arange(90) / 30), "repeats one packet"),
    ],
)
def test_doubt_is_undecided(home, motion, reason):
    verdict = home.judge(motion)
    assert (verdict.verdict, verdict.person, verdict.score) == ("undecided", None, 0)
    assert reason in verdict.reason


def test_too_few_walks_give_no_resident(tmp_path):
    site = Site(tmp_path)
    assert not site.enroll("Ada", walks(0, 2)).person.enough
    assert answers(site, [walk(0)]) == ["undecided"]


def test_enrolling_again_adds_visits_but_no_copies(site):
    assert site.enroll_walk("Ada", *walks(0, 2)).added == 0
    assert site.enroll("Ada", walks(0, 2, first=20), visit="sunday").person.visits == 2
    dated = walk(0, 30)
    dated.source = Source(start_unix=1.7e9)
    person = site.enroll("Ada", dated).person
    assert (person.walks, person.visits) == (13, 3)


def test_a_moved_link_works_again_once_it_is_enrolled(site):
    site.enroll("Ada", walks(0, 6, first=20, room=3), visit="moved")
    assert site.judge(walk(0, 50, room=3)).verdict != "undecided"


def test_a_visit_in_another_state_of_the_room_lets_no_stranger_in(site):
    # Walker 20 is Ada's pattern in the changed room.
    site.enroll("Ada", walks(20, 10, room=3), visit="moved")
    assert not any(site.judge(walk(p, room=room)).person for p in range(21, 30) for room in (0, 3))
    assert site.judge(walk(1, 50)).person == "Benedikta"


def test_another_kind_of_radio_is_pointed_out(site):
    assert "30 subcarriers" in site.enroll_walk("Ada", walk(0, subcarriers=30)).notes[0]


def test_lookalikes_are_pointed_out(site):
    assert site.enroll("Twin", walks(0, 10, first=20)).notes[-1] == "easily confused: Ada and Twin"


@pytest.mark.parametrize(
    ("name", "motions", "message"),
    [
        ("Cy", [walk(2), walk(0)], "another name"),
        (" ", [walk(2)], "1 to 64"),
        ("a\x1b[2Jb", [walk(2)], "control characters"),
        ("Stranger", [walk(2)], "is a verdict"),
    ],
)
def test_a_refused_enrolment_changes_nothing(site, name, motions, message):
    before = site.people()
    with pytest.raises(CsiwatchError, match=message):
        site.enroll(name, motions)
    assert site.people() == before


@pytest.mark.parametrize("name", ["../x", "'); DROP TABLE people;--", "Zoë 李", "%"])
def test_a_name_is_only_text(site, name):
    site.enroll(name, walks(2))
    assert site.judge(walk(2, 50)).person == name
    site.forget(name)
    assert [person.name for person in site.people()] == ["Ada", "Benedikta"]
    assert [path.name for path in site.folder.parent.rglob("*")] == ["home", FILE_NAME]


def test_forget_leaves_no_bytes(site):
    with transaction(site.folder, write=True) as database:
        database.execute(
            "INSERT INTO events (uid, unix, link, event, person, details)"
            " VALUES ('u', 0, 'hall', 'walk', 'Benedikta', '{}')"
        )
    traces = [b"Benedikta", make_walk(next(find_walks(walk(1)))).profile.tobytes()[:16]]
    assert all(trace in (site.folder / FILE_NAME).read_bytes() for trace in traces)
    watching = Site(site.folder)
    assert watching.judge(walk(1, 50)).person == "Benedikta"
    site.forget("Benedikta")
    left = b"".join(path.read_bytes() for path in site.folder.iterdir())
    assert not any(trace in left for trace in traces)
    assert watching.judge(walk(1, 50)).verdict == "stranger"
    with pytest.raises(CsiwatchError, match="not enrolled"):
        site.forget("Benedikta")


def test_only_the_owner_can_read_a_site(home):
    assert not any(path.stat().st_mode & 0o077 for path in [home.folder, *home.folder.iterdir()])


def test_a_newer_format_is_refused_untouched(site):
    with closing(sqlite3.connect(site.folder / FILE_NAME)) as database:
        database.execute("PRAGMA user_version = 99")
    before = (site.folder / FILE_NAME).read_bytes()
    for use in (site.people, lambda: site.enroll("Cy", walks(2)), lambda: site.forget("Ada")):
        with pytest.raises(CsiwatchError, match="newer"):
            use()
    assert (site.folder / FILE_NAME).read_bytes() == before


def test_a_missing_or_damaged_site_is_an_error(tmp_path):
    site = Site(tmp_path)
    assert site.people() == []
    with pytest.raises(CsiwatchError, match="not a site"):
        site.identify(walk(0, motion=0))
    (tmp_path / FILE_NAME).write_bytes(b"garbage" * 100)
    with pytest.raises(CsiwatchError, match="not a database"):
        site.people()


def test_damaged_features_are_made_again(site):
    with transaction(site.folder, write=True) as database:
        assert database.execute("UPDATE views SET features = x'00'").rowcount == 20
    assert site.judge(walk(0, 50)).person == "Ada"


def test_writers_at_once_lose_nothing(tmp_path):
    def enrol(person):
        Site(tmp_path / "new").enroll_walk(str(person), *walks(person))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(enrol, range(4)))
    assert answers(Site(tmp_path / "new"), map(walk, range(4))) == list("0123")


def test_a_writer_killed_before_its_commit_loses_nothing(site):
    code = f"""if True:
        import os, pathlib
        from csiwatch.site.database import transaction
        with transaction(pathlib.Path({str(site.folder)!r}), write=True) as database:
            database.execute("PRAGMA cache_size = 1")  # so that the file itself is overwritten
            database.execute("DELETE FROM people")
            os.kill(os.getpid(), {signal.SIGKILL.value})"""
    before, stored = site.people(), (site.folder / FILE_NAME).read_bytes()
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert (site.folder / FILE_NAME).read_bytes() != stored
    assert site.people() == before
    assert site.judge(walk(0, 50)).person == "Ada"


def test_waves_and_squats_enrol_nobody(tmp_path):
    actions = [trial(seed, action=("waving", "squatting")[seed % 2]) for seed in range(100, 110)]
    with pytest.raises(CsiwatchError, match="not a walk"):
        Site(tmp_path / "new").enroll("Ada", [action.record() for action in actions])


def test_files_and_arrays_without_a_clock_take_a_rate(tmp_path):
    site, (clip,) = Site(tmp_path / "home"), saved(tmp_path, 0, 1, first=50)
    with pytest.raises(InputError, match="rate="):
        site.enroll("Ada", clip)
    files = saved(tmp_path, 0, 7)
    site.enroll("Ada", files[1:], rate=30)
    site.enroll("Ada", np.load(files[0]), rate=30)
    timed = Site(tmp_path / "timed").enroll("Ada", [read(it, rate=30) for it in files])
    assert site.people() == [timed.person]
    assert [it.person for it in site.identify(clip, rate=30)] == ["Ada"]
