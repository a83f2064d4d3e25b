import time

import pytest

from csiwatch import CsiwatchError, Site
from csiwatch.events import Event
from csiwatch.identity.walks import make_walk
from csiwatch.recording import View
from csiwatch.site import events, judged, lone_stays, walks
from csiwatch.site.database import FILE_NAME, transaction
from tests.identity.walkers import walk

DAY_S = 86_400
NOON = time.mktime((2026, 3, 2, 12, 0, 0, 0, 0, -1))
ADA, BENEDIKTA, GUEST = 0, 1, 5


def observe(site, motion, unix=NOON):
    """As `live` does: the verdict goes into an event of the same id."""
    event = Event("walk", "hall", 5.0, unix=unix)
    verdict = site.observe(motion, event=event.id, unix=unix, room="hall")
    details = {"verdict": verdict.verdict, "score": verdict.score, "reason": verdict.reason}
    with transaction(site.folder, write=True) as database:
        events.store(database, Event("walk", "hall", 5.0, details, verdict.person, unix, event.id))
    return event.id


def stay(site, walker, *, day=0, hour=0, count=4, **options):
    """Some walks, and the learning after them. Returns their ids."""
    start, first = NOON + DAY_S * day + 3600 * hour, 100 + 240 * day + 20 * hour
    ids = [observe(site, walk(walker, first + n, **options), start + 30 * n) for n in range(count)]
    site.learn(unix=start + 1800)
    return ids


def alone(site, name, day=0):
    """They come home a minute before noon."""
    site.set_at_home([], unix=NOON + DAY_S * day - 3600)
    site.set_at_home([name], unix=NOON + DAY_S * day - 60)


def learnt(site):
    return [lesson.event for lesson in site.lessons()]


def stored(site, event):
    return next(it for it in events.stored_events(site.folder) if it.id == event)


def kept(site):
    with transaction(site.folder) as database:
        return [row[0] for row in database.execute("SELECT event FROM walks WHERE label IS NULL")]


def test_verdicts_alone_teach_nothing(site):
    before = site.people()
    ids = stay(site, ADA)
    assert {stored(site, event).person for event in ids} == {"Ada"}
    assert (site.lessons(), site.people(), kept(site)) == ([], before, ids)


def test_a_lone_resident_is_learnt_and_their_guest_is_not(site):
    own = []
    for day in range(4):
        alone(site, "ada", day)
        own += stay(site, ADA, day=day) if day else []
        stay(site, GUEST, day=day, hour=1, count=6)
    assert learnt(site) == own
    assert {(it.person, it.source, it.room) for it in site.lessons()} == {
        ("Ada", "at home", "hall")
    }
    assert site.judge(walk(GUEST)).verdict == "stranger"


def test_residents_are_learnt_without_any_enrolment(tmp_path):
    site = Site(tmp_path / "new")
    site.add_residents("Ada", "Ben")
    for day in range(lone_stays.MISSED_DAYS):
        assert site.lessons() == []
        for hour, (walker, name) in enumerate([(ADA, "Ada"), (BENEDIKTA, "Ben")]):
            site.set_at_home([name], unix=NOON + DAY_S * day + 7200 * hour)
            stay(site, walker, day=day, hour=2 * hour, count=5)
            if (day, name) == (1, "Ada"):
                guests = stay(site, GUEST, day=day, hour=1)
    assert not set(guests) & set(learnt(site))
    verdicts = [site.judge(walk(walker)) for walker in (ADA, BENEDIKTA, GUEST)]
    assert [it.person or it.verdict for it in verdicts] == ["Ada", "Ben", "stranger"]


def test_one_day_of_anybody_makes_no_resident(tmp_path):
    site = Site(tmp_path / "new")
    site.add_residents("Ada")
    alone(site, "Ada")
    for hour in range(4):
        stay(site, GUEST, hour=hour)
    assert site.judge(walk(GUEST)).verdict == "undecided"


def test_nobody_unknown_is_learnt_on_days_when_the_room_was_familiar(site):
    for day in range(lone_stays.MISSED_DAYS):
        alone(site, "Ada", day)
        stay(site, GUEST, day=day, count=1)  # refused, but in the room as the site knows it
        stay(site, 21, day=day, hour=1, room=3)
        site.set_at_home([], unix=NOON + DAY_S * day + 4000)
    site.learn(unix=NOON + DAY_S * day + 7200)
    assert site.lessons() == []


def test_a_cleaner_in_a_changed_room_is_not_learnt_unlike_somebody_who_leaves_with_the_phone(site):
    for day in range(lone_stays.MISSED_DAYS):
        alone(site, "Ada", day)
        stay(site, 21, day=day, hour=1, room=3)
        stay(site, 20, day=day, hour=2, room=3)
        site.set_at_home([], unix=NOON + DAY_S * day + 7600)
    site.learn(unix=NOON + DAY_S * day + 9000)
    assert [site.judge(walk(walker, room=3)).person for walker in (20, 21)] == ["Ada", None]


def test_a_changed_room_is_learnt_again_and_the_old_one_is_still_known(site):
    assert site.judge(walk(20, room=3)).verdict == "undecided"  # Ada's pattern in the changed room
    for day in range(lone_stays.MISSED_DAYS):
        alone(site, "Ada", day)
        stay(site, 20, day=day, count=5, room=3)
    assert [site.judge(it).person for it in (walk(20, room=3), walk(ADA, 50))] == ["Ada", "Ada"]


@pytest.mark.parametrize(
    "tell",
    [
        lambda site: site.set_at_home(["Ada", "Benedikta"], unix=NOON),
        lambda site: site.set_at_home(["Ada"], guests=True, unix=NOON),
        lambda site: site.set_at_home(["Ada"], unix=NOON - 2 * DAY_S),
        lambda site: site.set_at_home(["Benedikta"], unix=NOON),
        lambda site: site.set_at_home([], unix=NOON),
        lambda site: site.set_at_home(None, unix=NOON),
        lambda site: (alone(site, "Ada"), site.add_residents("Cy")),
    ],
    ids=["two", "guests", "stale", "another", "nobody", "unknown", "untold"],
)
def test_only_a_resident_who_is_known_to_be_alone_teaches(site, tell):
    tell(site)
    stay(site, ADA)
    assert site.lessons() == []


def test_switches_tell_of_one_resident_at_a_time(site):
    site.set_home("ADA", True)
    assert site.at_home().alone(time.time()) is None
    site.set_home("Benedikta", False)
    assert Site(site.folder).at_home().alone(time.time()) == "Ada"
    site.set_guests(True)
    assert site.at_home().alone(time.time()) is None


def test_a_late_phone_takes_back_the_last_minutes(site):
    alone(site, "Ada")
    early = stay(site, ADA)
    observe(site, walk(ADA, 60), NOON + 3600)
    assert site.learn(unix=NOON + 3800) == 1
    observe(site, walk(ADA, 61), NOON + 3850)
    site.set_at_home(["Ada", "Benedikta"], unix=NOON + 3900)
    site.learn(unix=NOON + 7200)
    assert learnt(site) == early


def test_a_day_teaches_only_so_much(site, monkeypatch):
    monkeypatch.setattr(lone_stays, "MOST_A_DAY", 5)
    alone(site, "Ada")
    ids = stay(site, ADA) + stay(site, ADA, hour=1)
    assert learnt(site) == ids[:5]


def test_corrections_teach_a_changed_room_and_can_be_undone(site):
    before = site.serving().state
    ids = stay(site, 20, count=6, room=3)
    first = stored(site, ids[0])
    for event in ids:
        assert site.correct(event, person="ADA").views == 1
    assert (stored(site, ids[0]).verdict, stored(site, ids[0]).person) == ("resident", "Ada")
    assert site.judge(walk(20, room=3)).person == "Ada"
    site.correct(ids[0], stranger=True)
    assert stored(site, ids[0]).person is None
    site.unlearn(*ids)
    assert (stored(site, ids[0]), site.lessons(), site.serving().state) == (first, [], before)


@pytest.mark.parametrize(
    ("correction", "verdict"),
    [({"stranger": True}, "stranger"), ({"not_a_walk": True}, "undecided")],
)
def test_a_walk_that_was_corrected_away_loses_its_name(site, correction, verdict):
    motion = walk(ADA, 50)
    event = observe(site, motion)
    site.correct(event, **correction)
    assert (stored(site, event).verdict, stored(site, event).person) == (verdict, None)
    assert site.judge(motion).person is None
    site.unlearn(event)
    assert site.judge(motion).person == stored(site, event).person == "Ada"


def test_what_was_undone_is_not_learnt_again(site):
    alone(site, "Ada")
    site.unlearn(*stay(site, ADA))
    later = stay(site, ADA, hour=1)
    assert learnt(site) == later


def test_a_cut_walk_is_corrected_but_not_learnt(site):
    before, event = site.people(), observe(site, View(walk(ADA, 50), cut=True))
    assert site.correct(event, person="Ada").views == 0
    assert (stored(site, event).person, site.people()) == ("Ada", before)


def test_a_refused_correction_changes_nothing(site):
    event = observe(site, walk(ADA, 50))
    before = (site.folder / FILE_NAME).read_bytes()
    for message, use in {
        "no event": lambda: site.correct("feed", person="Cy", new=True),
        "not enrolled": lambda: site.correct(event, person="Adda"),
        "one of": lambda: site.correct(event, person="Ada", stranger=True),
        "nothing was learnt": lambda: site.unlearn(event),
    }.items():
        with pytest.raises(CsiwatchError, match=message):
            use()
    assert (site.folder / FILE_NAME).read_bytes() == before


def test_one_walk_has_a_view_from_each_link(tmp_path):
    def views(walker, take):
        stairs = walk(walker + 50, take, room=4, subcarriers=30)
        return [View(walk(walker, take), "hall"), View(stairs, "stairs")]

    site = Site(tmp_path)
    assert site.enroll_walk("Ada", *(views(ADA, take) for take in range(8))).person.walks == 8
    assert [site.judge([view]).person for view in views(ADA, 50)] == ["Ada", "Ada"]
    assert site.correct(observe(site, views(ADA, 50)), person="Ada").views == 2
    assert site.people()[0].walks == 9


def test_judged_walks_are_kept_for_a_bounded_time_and_size(site, monkeypatch):
    lesson, *ids = stay(site, ADA)
    site.correct(lesson, person="Ada")
    site.learn(unix=NOON + (judged.KEPT_DAYS - 1) * DAY_S)
    assert kept(site) == ids
    with transaction(site.folder) as database:
        (size,) = database.execute("SELECT max(bytes) FROM views").fetchone()
    monkeypatch.setattr(judged, "KEPT_BYTES", 2 * size)
    site.learn(unix=NOON)
    assert kept(site) == ids[1:]
    site.learn(unix=NOON + (judged.KEPT_DAYS + 1) * DAY_S)
    assert (kept(site), learnt(site)) == ([], [lesson])


def test_a_full_site_goes_on_learning_and_keeps_what_was_enrolled(site, monkeypatch):
    ada, benedikta = (person.walks for person in site.people())
    monkeypatch.setattr(walks, "MOST_ENROLLED", ada + benedikta)
    monkeypatch.setattr(judged, "MOST_LESSONS", 5)
    with pytest.raises(CsiwatchError, match="at most"):
        site.enroll_walk("Ada", walk(ADA, 50))
    corrected = site.correct(observe(site, walk(ADA, 50), NOON - 60), person="Ada").event
    alone(site, "Ada")
    stay(site, ADA)
    latest = stay(site, ADA, hour=1)
    assert learnt(site) == [corrected, *latest]
    assert [person.walks for person in site.people()] == [ada + 5, benedikta]


def test_forget_erases_every_walk_that_may_be_theirs(site):
    motions = [walk(BENEDIKTA, 50), walk(BENEDIKTA, 51), walk(21, room=3)]
    ids = [observe(site, motion) for motion in motions]
    site.correct(ids[0], person="Benedikta")
    lesson = site.correct(observe(site, walk(ADA, 50)), person="Ada")
    alone(site, "Benedikta")
    traces = [b"Benedikta", *(make_walk(motion).profile.tobytes()[:16] for motion in motions)]
    assert all(trace in (site.folder / FILE_NAME).read_bytes() for trace in traces)
    site.forget("benedikta")
    assert not any(trace in (site.folder / FILE_NAME).read_bytes() for trace in traces)
    assert site.lessons() == [lesson]


def test_spellings_of_a_name_are_one_resident(site):
    site.enroll_walk("O'Neil", walk(2, 0), walk(2, 1))
    person = site.enroll_walk("o\u2019neil ", walk(2, 2)).person
    assert (person.name, person.walks, len(site.people())) == ("O'Neil", 3, 3)


def test_rename_reaches_events_lessons_and_other_processes(site):
    watching, event = Site(site.folder), observe(site, walk(ADA, 50))
    watching.judge(walk(ADA, 51))
    site.correct(event, person="Ada")
    assert not site.rename("ada", "Adele")
    assert stored(site, event).person == site.lessons()[0].person == "Adele"
    assert watching.judge(walk(ADA, 51)).person == "Adele"
    assert not site.rename("Adele", "ADELE")
    assert site.people()[0].name == "ADELE"


def test_rename_merges_two_who_are_one_person(site):
    ada, benedikta = site.people()
    site.enroll_walk("Mum", *(walk(ADA, take) for take in range(20, 30)))
    event = site.correct(observe(site, walk(ADA, 50)), person="Mum").event
    assert site.judge(walk(ADA, 51)).person is None
    site.set_at_home(["Mum", "Benedikta"])
    assert site.rename("Mum", "ada")
    assert site.at_home().names == ("Ada", "Benedikta")
    merged, other = site.people()
    assert (merged.name, merged.walks, other) == ("Ada", ada.walks + 11, benedikta)
    assert stored(site, event).person == site.judge(walk(ADA, 51)).person == "Ada"
