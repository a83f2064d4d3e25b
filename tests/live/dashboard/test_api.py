import base64
import json
import time
from contextlib import closing
from http.client import HTTPConnection
from itertools import product
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest

import csiwatch
from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.live.dashboard.orders import ORDERS
from csiwatch.live.dashboard.waterfall import COLUMNS, Waterfall
from csiwatch.site import events
from csiwatch.site.database import transaction
from tests.live.dashboard.household import TOKEN, collect, packets
from tests.live.parts import PATIENCE_S, Feed, eventually, running, walk_event

JSON = {"Content-Type": "application/json"}
BEGIN = {"name": "Bo", "room": "hall"}


def ask(monitor, path, headers=None, body=None):
    address = urlsplit(monitor.dashboard_url).netloc
    with closing(HTTPConnection(address, timeout=PATIENCE_S)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        answer = connection.getresponse()
        return SimpleNamespace(status=answer.status, text=answer.read(), headers=answer.headers)


def order(monitor, path, **fields):
    return ask(monitor, f"/api/{path}", JSON, json.dumps(fields))


@pytest.fixture
def monitor(tmp_path):
    with running(Feed(), dashboard="0", site=tmp_path / "new") as monitor:
        yield monitor


def test_the_state_brings_only_new_columns(monitor):
    monitor.hall.source.send(packets().between(0, 9))
    eventually(lambda: monitor.hall.health()["packets"])
    state = json.loads(ask(monitor, "/api/state").text)
    columns = state["waterfall"]["columns"]
    assert (state["links"][0]["state"], len(columns)) == ("motion", pytest.approx(90, abs=1))
    for run, count in [(state["run"], 3), ("another", len(columns))]:
        later = ask(monitor, f"/api/state?run={run}&after={columns[-4]['slot']}")
        assert json.loads(later.text)["waterfall"]["columns"] == columns[-count:]


def test_the_waterfall_is_bounded_and_shows_an_antenna_that_is_there():
    csi = np.zeros((9000, 128, 2, 1))
    csi[:, :, 1, 0] = np.repeat([1, 3], 64)
    csi[:, 0, 0] = np.nan
    waterfall = Waterfall()
    waterfall.add(csiwatch.Recording(csi, np.arange(9000) / 100), score=np.inf)
    columns = json.loads(json.dumps(waterfall.after(-1), allow_nan=False))
    assert len(columns) == COLUMNS
    assert columns[-1]["levels"] == [50] * 32 + [150] * 32


def test_other_sites_can_neither_read_nor_change_anything(monitor):
    disarm = json.dumps({"mode": "off"})
    for headers in [
        {"Host": "rebound.example:8765"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "127.0.0.2"},
    ]:
        assert ask(monitor, "/api/events", headers).status == 403
        assert ask(monitor, "/api/history", headers).status == 403
        for name in ORDERS:
            assert ask(monitor, f"/api/{name}", JSON | headers, disarm).status == 403
    for name in ORDERS:
        assert ask(monitor, f"/api/{name}", {"Content-Type": "text/plain"}, disarm).status == 415
        assert ask(monitor, f"/api/{name}?mode=off").status == 404
    assert monitor.home.house.alarm.mode == "home"
    page = ask(monitor, "/", {"Host": "localhost:1", "Sec-Fetch-Site": "cross-site"})
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_bad_requests_get_their_cause(monitor):
    for body in [
        "{",
        "[]",
        "[" * 4000,
        "{}",
        b'{"name": "\xff"}',
        json.dumps(BEGIN | {"room": "x"}),
    ]:
        assert ask(monitor, "/api/enrolment/begin", JSON, body).status == 400
    for name in ["", " ", "a\nb", "\ud800", 5]:
        assert order(monitor, "enrolment/begin", **BEGIN | {"name": name}).status == 400
    assert order(monitor, "enrolment/begin", **BEGIN).status == 200
    assert b"no walk" in order(monitor, "enrolment/save", batch=1, walks=[]).text
    assert order(monitor, "enrolment/cancel", batch=2**70).status == 400
    assert (
        b"0.1 to 10" in order(monitor, "adjust", setting="sensitivity", name="hall", value=0).text
    )
    assert ask(monitor, "/api/mode", JSON | {"Content-Length": "9999"}, "").status == 413
    assert ask(monitor, "/api/history?topic=x").status == 400
    assert ask(monitor, f"/api/state?run={monitor.run_id}&after=x").status == 400
    assert ask(monitor, "/../api.py").status == 404


@pytest.mark.parametrize("site", [None, "new"])
def test_the_history_has_the_same_topics_without_a_site(tmp_path, site):
    kinds = ["presence", "alarm", "blind", "walk"]
    with running(Feed(), dashboard="0", site=site and tmp_path / site) as monitor:
        for kind in kinds:
            details = {"room": "hall"} | ({"verdict": "stranger"} if kind == "walk" else {})
            monitor.publish(Event(kind, "porch", 0.0, details))

        def listed(topic):
            found = json.loads(ask(monitor, f"/api/history?topic={topic}").text)["events"]
            return [it["event"] for it in reversed(found) if it["link"] == "porch"]

        assert {topic: listed(topic) for topic in events.TOPICS} == {
            "all": kinds[1:],
            "walks": ["walk"],
            "alerts": ["alarm", "walk"],
            "gaps": ["blind"],
        }


def test_a_token_is_demanded_for_everything_once_it_is_set(monkeypatch):
    def basic(password):
        return "Basic " + base64.b64encode(f"anybody:{password}".encode()).decode()

    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", TOKEN)
    with running(Feed(), dashboard="0") as monitor:
        for path in ("/", "/api/state"):
            for wrong in ("", "Bearer ", f"Bearer {TOKEN}x", basic("wrong"), "Basic é", TOKEN):
                assert ask(monitor, path, {"Authorization": wrong}).status == 401
            for right in (f"Bearer {TOKEN}", basic(TOKEN)):
                assert (
                    ask(monitor, path, {"Authorization": right, "Host": "pi.local"}).status == 200
                )
        as_browser = {"Accept": "text/html", "Host": "pi.local"}
        assert ask(monitor, "/", as_browser).status == 200
        for path in ("state", "events", "history", "batches", "state/app.js"):
            assert ask(monitor, f"/api/{path}", as_browser).status == 401
        for name in ORDERS:
            assert ask(monitor, f"/api/{name}", JSON | as_browser, "{}").status == 401
        assert ask(monitor, "/api/state").headers["WWW-Authenticate"].startswith("Basic ")
        foreign = {"Authorization": basic(TOKEN), "Origin": "http://other.example"}
        assert ask(monitor, "/api/state", foreign).status == 403


@pytest.mark.parametrize(("address", "token"), [("0.0.0.0:0", ""), ("[::]:0", ""), ("0", "short")])
def test_without_a_good_token_nothing_is_bound(monkeypatch, address, token):
    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", token)
    monkeypatch.setattr(
        "csiwatch.live.dashboard.server.bind", lambda *_: pytest.fail("it was bound")
    )
    with pytest.raises(InputError, match="16 characters"), running(Feed(), dashboard=address):
        pass


def test_a_forgotten_name_leaves_the_timeline(site):
    with running(Feed(), dashboard="0", site=site) as monitor:
        monitor.publish(walk_event("resident", "Ada"))
        assert b"Ada" in ask(monitor, "/api/events").text
        csiwatch.Site(site).forget("Ada")
        eventually(lambda: b"Ada" not in ask(monitor, "/api/events").text)


def test_an_enrolments_unsaved_name_follows_a_rename_and_is_erased_by_forget(site):
    with running(Feed(), dashboard="0", site=site) as monitor:
        order(monitor, "enrolment/begin", name="ada", room="hall")
        collect(monitor, 0, 1)
        assert b"finish the enrolment" in order(monitor, "forget", name="Ada").text
        csiwatch.Site(site).rename("Ada", "Zaphod")
        csiwatch.Site(site).learn(unix=time.time() + 30 * 86_400)
        eventually(lambda: monitor.residents.enrolment.batch.name == "Zaphod")
        assert len(monitor.residents.enrolment.batch.walks) == 1
        csiwatch.Site(site).forget("Zaphod")
        eventually(lambda: not monitor.residents.enrolment.batch)
    assert b"Zaphod" not in (site / "site.sqlite").read_bytes()


def test_history_is_the_same_work_with_a_million_events_as_with_a_hundred(tmp_path):
    def steps(count):
        """SQLite's, for each topic's first page and for a day before all the others."""
        with transaction(tmp_path / str(count), write=True) as database:
            for number in range(12):
                events.store(database, walk_event("stranger", unix=number))
                events.store(database, Event("blind", "hall", 0.0, unix=number))
            database.execute(
                "WITH RECURSIVE n(i) AS (SELECT 25 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
                " INSERT INTO events (uid, unix, link, event, details) SELECT printf('%09d', i), i,"
                " 'hall', iif(i % 4, 'presence', 'motion_start'), '{\"time_s\": 0}' FROM n",
                (count,),
            )
            taken = []
            database.set_progress_handler(lambda: taken.append(1), 1)
            for topic, before in product(events.TOPICS, (np.inf, 12)):
                page, _ = events.history(database, topic, since=0, before=(before, 0), most=10)
                assert len(page) == 10
            database.set_progress_handler(None, 1)
            database.execute("ROLLBACK")
            database.execute("BEGIN")
        return len(taken)

    assert steps(1_000_000) == steps(100)


def test_pages_of_history_miss_no_event_of_one_instant(tmp_path):
    stored = [walk_event("stranger", unix=number // 7) for number in range(30)]
    found, before = [], (np.inf, 0)
    with transaction(tmp_path, write=True) as database:
        for event in stored:
            events.store(database, event)
        while before:
            page, before = events.history(database, "alerts", since=0, before=before, most=5)
            found += page
    assert found == stored[::-1]
