import csv
import io
import json
import resource
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from csiwatch import Site, read
from csiwatch.events import Event
from csiwatch.live.outputs.log import EventLog
from csiwatch.site import events as log
from csiwatch.site.database import FILE_NAME, transaction
from csiwatch.site.events import stored_events
from tests.live import parts
from tests.live.parts import Feed, capture, eventually, process, read_until, running, walk_event


def stored(site, **filters):
    return [event.as_dict() for event in stored_events(site, **filters)]


def test_walks_get_the_verdicts_of_identify_and_are_stored(site, tmp_path):
    (tmp_path / "evening.csv").write_bytes(capture())
    with running(str(tmp_path / "evening.csv"), site=site) as monitor:
        monitor.until("walk", 3)
    expected = Site(site).identify(read(tmp_path / "evening.csv"))
    walks = [event for event in monitor.seen if event.kind == "walk"]
    assert [(w.verdict, w.person, w.details["score"]) for w in walks] == [
        (verdict.verdict, verdict.person, verdict.score) for verdict in expected
    ]
    assert list(stored_events(site)) == monitor.seen


def test_a_link_in_another_room_can_go_without_verdicts(cli, site, tmp_path):
    (tmp_path / "a").write_bytes(capture("esp32", 17))
    links = "[links.hall]\nsource = 'a'\n[links.attic]\nsource = 'a'\nverdicts = false"
    (tmp_path / "live.toml").write_text(links)
    assert cli("live", "--config", tmp_path / "live.toml", "--site", site).status == 0
    assert {event["link"] for event in stored(site, kind="motion_end")} == {"hall", "attic"}
    assert [event["link"] for event in stored(site, kind="walk")] == ["hall"]


def test_enroll_and_forget_elsewhere_take_effect_at_the_next_walk(tmp_path):
    feed, packets, folder = Feed(), parts.scene().record(), tmp_path / "new"
    with running(feed, site=folder) as monitor:
        feed.send(packets.between(0, 17))
        eventually(lambda: monitor.hall.health()["packets"])
        Site(folder).enroll("Bo", [parts.home().walk(1, take=n).record() for n in range(3)])
        feed.send(packets.between(17.001, 28))
        monitor.until("walk")
        Site(folder).forget("Bo")
        feed.send(packets.between(28.001, 45))
        monitor.until("motion_end", 3)
    assert [event.time_s < 28 for event in monitor.seen if event.kind == "walk"] == [True]


def test_forget_erases_the_name_from_events_even_late_ones(site):
    events = EventLog(site, keep_days=1)
    events.add(walk_event("resident", "Ada"))
    assert stored(site)[0]["person"] == "Ada"
    Site(site).forget("Ada")
    events.add(walk_event("resident", "Ada"))
    assert [event["person"] for event in stored(site)] == [None, None]
    assert not any(b"Ada" in path.read_bytes() for path in site.iterdir())


def test_old_and_surplus_events_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MOST_STORED", 4)
    events = EventLog(tmp_path, keep_days=2)
    for number, days in enumerate([0, 0, 3, 1, 0, 0]):
        events.add(Event("motion_start", "hall", number, unix=time.time() - days * 86_400))
    events.maintain()
    assert [event["time_s"] for event in stored(tmp_path)] == [3, 4, 5]


def test_a_run_that_sets_no_retention_keeps_the_sites(tmp_path):
    for days in (400, 200):
        old = Event("motion_start", "hall", days, unix=time.time() - days * 86_400)
        EventLog(tmp_path, keep_days=365).add(old)
    with running(Feed(), site=tmp_path):
        assert [event["time_s"] for event in stored(tmp_path)] == [200]


def test_a_clock_that_leaps_ahead_deletes_nothing_until_it_has_proved_right(tmp_path):
    now, day = time.time(), 86_400
    EventLog(tmp_path).add(Event("motion_start", "hall", 0, unix=now))
    EventLog(tmp_path).add(Event("motion_start", "hall", 1, unix=5.0))  # before the clock was set

    def left_after(days):
        with transaction(tmp_path, write=True) as database:
            log.prune(database, now + days * day)
        return len(stored(tmp_path))

    assert [left_after(days) for days in (365, 365.1, 1, 365, 366, 375)] == [2, 2, 2, 2, 2, 0]


def test_a_start_under_a_wrong_clock_keeps_the_history(tmp_path, monkeypatch):
    EventLog(tmp_path).add(Event("motion_start", "hall", 0))
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 365 * 86_400)  # noqa: B008
    with running(Feed(), site=tmp_path):
        assert len(stored(tmp_path)) == 1


def test_a_busy_site_delays_storing_but_not_detection(tmp_path):
    feed = Feed()
    with running(feed, site=tmp_path) as monitor:
        with transaction(tmp_path, write=True):
            feed.send(capture())
            monitor.until("motion_end", 3)
            assert "locked" in monitor.problems()[0]
        eventually(lambda: not monitor.problems())
        assert list(stored_events(tmp_path)) == monitor.seen


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_no_event_is_lost_to_a_full_disk(tmp_path):
    """A limit of one byte on the size of files makes every real write fail."""
    site, data = tmp_path / "site", capture("intel")
    options = ["--site", site, "--record", tmp_path / "raw", "--silence-s", parts.NEVER_SILENT_S]

    def send(part):
        child.stdin.write(part)
        child.stdin.flush()
        return read_until(child, "motion_end")

    with process("-", *options) as child:
        printed = send(data[:365_000])
        limits = resource.prlimit(child.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
        printed += send(data[365_000:600_000])
        assert [event["event"] for event in stored(site)].count("motion_end") == 1
        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, limits)
        printed += send(data[600_000:])
        child.stdin.close()
        rest, notices = child.stdout.read(), child.stderr.read().decode()
        child.wait()
    assert child.returncode == 0
    assert stored(site) == printed + list(map(json.loads, rest.splitlines()))
    assert "recording: File too large" in notices
    assert "event log: works again" in notices


def test_a_killed_process_loses_no_event_and_no_alert(site, receiver):
    receiver.answer = lambda event: 503
    with process("-", "--site", site, "--webhook", receiver.url) as child:
        child.stdin.write(capture())
        child.stdin.flush()
        printed = [event for _ in range(3) for event in read_until(child, "walk")]
        child.kill()
    assert stored(site)[: len(printed)] == printed
    with closing(sqlite3.connect(site / FILE_NAME)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    alerts = [event for event in printed if event.get("verdict") in ("stranger", "undecided")]
    assert alerts
    with parts.Receiver() as returned, running(Feed(), site=site, webhook=returned.url):
        eventually(lambda: returned.accepted == alerts)
        returned.shutdown()
    assert EventLog(site, keep_days=1).undelivered("webhook") == []


@pytest.fixture
def history(site):
    events = EventLog(site, keep_days=9)
    events.add(Event("signal_lost", "attic", 0.0, {"reason": "=1+1"}, unix=time.time() - 7200))
    events.add(walk_event("resident", "Ada"))
    events.add(walk_event("stranger"))
    events.add(Event("overload", "hall", 9.0, {"dropped": 12}))
    return site


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ([], [0, 1, 2, 3]),
        (["--since", "1h"], [1, 2, 3]),
        (["--since", "2001-01-01"], [0, 1, 2, 3]),
        (["--link", "attic"], [0]),
        (["--link", "' OR 1 --"], []),
        (["--verdict", "stranger"], [2]),
        (["--last", "9"], [0, 1, 2, 3]),
        (["--event", "walk", "--last", "1"], [2]),
    ],
)
def test_events_lists_what_is_asked_for(cli, history, monkeypatch, options, rows):
    everything = stored(history)
    monkeypatch.setattr(log, "_PAGE", 2)
    result = cli("events", "--site", history, "--format", "json", *options)
    assert list(map(json.loads, result.out.splitlines())) == [everything[row] for row in rows]


def test_events_prints_a_table_and_exports_a_private_inert_csv(cli, history, tmp_path):
    assert "walk          5.0 s, resident, Ada, id " in cli("events", "--site", history).out
    assert cli("events", "--site", history, "-o", tmp_path / "all.csv").status == 0
    rows = list(csv.DictReader(io.StringIO((tmp_path / "all.csv").read_text())))
    assert (rows[0]["reason"], rows[1]["person"], rows[3]["dropped"]) == ("'=1+1", "Ada", "12")
    assert stat.S_IMODE((tmp_path / "all.csv").stat().st_mode) == 0o600


def test_events_refuses_what_it_cannot_do(cli, history, tmp_path):
    for message, options in {
        "not a site": ["--site", tmp_path / "none"],
        "--since takes": ["--site", history, "--since", "yesterday"],
        "end the name": ["--site", history, "-o", tmp_path / "out.xls"],
        "not replaced": ["--site", history, "-o", history / FILE_NAME, "--format", "csv"],
    }.items():
        result = cli("events", *options)
        assert (result.status, result.out) == (1, "")
        assert message in result.err
    assert not (tmp_path / "none").exists()
    assert len(stored(history)) == 4
