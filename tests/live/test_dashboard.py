import base64
import json
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest

import csiwatch
from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.live import residents
from csiwatch.live.dashboard.waterfall import COLUMNS, Waterfall
from csiwatch.simulation import Home
from tests.live import parts
from tests.live.parts import PATIENCE_S, Feed, eventually, kinds, running, walk_event

TOKEN = "correct-horse-battery"
JSON = {"Content-Type": "application/json"}
BEGIN = {"action": "begin", "name": "Bo", "link": "hall"}
PACKETS = parts.scene().record()


def ask(monitor, path, headers=None, body=None):
    address = urlsplit(monitor.dashboard_url).netloc
    with closing(HTTPConnection(address, timeout=PATIENCE_S)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        answer = connection.getresponse()
        return SimpleNamespace(status=answer.status, text=answer.read(), headers=answer.headers)


def order(monitor, **fields):
    return ask(monitor, "/api/enrolment", JSON, json.dumps(fields))


@pytest.fixture
def monitor(tmp_path):
    with running(Feed(), dashboard="0", site=tmp_path / "new") as monitor:
        yield monitor


def test_the_state_brings_only_new_columns(monitor):
    monitor.hall.source.send(PACKETS.between(0, 9))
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
        assert ask(monitor, "/api/enrolment", JSON | headers, json.dumps(BEGIN)).status == 403
    as_form = ask(monitor, "/api/enrolment", {"Content-Type": "text/plain"}, json.dumps(BEGIN))
    assert as_form.status == 415
    assert monitor.residents.progress() is None
    page = ask(monitor, "/", {"Host": "localhost:1", "Sec-Fetch-Site": "cross-site"})
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_bad_requests_get_their_cause(monitor):
    for body in ["{", "[]", "[" * 4000, "{}", json.dumps(BEGIN | {"link": "attic"})]:
        assert ask(monitor, "/api/enrolment", JSON, body).status == 400
    for name in ["", " ", "a\nb", "\ud800", 5]:
        assert order(monitor, **BEGIN | {"name": name}).status == 400
    assert b"no walk" in order(monitor, action="save").text
    assert ask(monitor, "/api/enrolment", JSON | {"Content-Length": "9999"}, "").status == 413
    assert ask(monitor, f"/api/state?run={monitor.run_id}&after=x").status == 400
    assert ask(monitor, "/../api.py").status == 404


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


def test_an_abandoned_enrolment_ends_and_stores_nothing(site, monkeypatch):
    monkeypatch.setattr(residents, "ENROLMENT_S", -1)
    with running(Feed(), dashboard="0", site=site) as monitor:
        assert order(monitor, **BEGIN).status == 200
        monitor.hall.source.send(PACKETS.between(0, 17))
        monitor.until("walk")
    assert monitor.names() == {"Ada"}


@pytest.mark.parametrize(
    ("radio", "walks", "note"), [("intel", 1, "link changed"), ("esp32", 1, "link changed")]
)
def test_enrolling_on_another_link_is_noticed_at_the_first_walk(site, radio, walks, note):
    with running(Feed(), dashboard="0", site=site) as monitor:
        order(monitor, **BEGIN)
        monitor.hall.source.send(Home(9, radio=radio, faults=False).walk(0, still_s=4).record())
        assert note in eventually(lambda: monitor.residents.progress()["note"])
        assert monitor.residents.progress()["walks"] == walks


def test_a_forgotten_name_leaves_the_timeline(site):
    with running(Feed(), dashboard="0", site=site) as monitor:
        monitor.publish(walk_event("resident", "Ada"))
        assert b"Ada" in ask(monitor, "/api/events").text
        csiwatch.Site(site).forget("Ada")
        eventually(lambda: b"Ada" not in ask(monitor, "/api/events").text)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=parts.program("chromium"))


@pytest.fixture
def phone(browser):
    """A page that fails its test if it has an error, is too wide, or asks another host."""
    login = {"username": "", "password": TOKEN}
    with browser.new_context(viewport={"width": 360, "height": 740}, http_credentials=login) as tab:
        page, errors, hosts = tab.new_page(), [], set()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (errors, hosts) == ([], {"127.0.0.1"})


def test_the_page_follows_the_link_and_says_when_the_monitor_is_gone(phone, monkeypatch):
    from playwright.sync_api import expect

    colours = """() => {
        const canvas = document.getElementById("waterfall");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Set(new Uint32Array(data.buffer)).size;
    }"""
    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", TOKEN)
    feed, summary = Feed(), phone.locator("#summary")
    with running(feed, dashboard="0") as monitor:
        phone.goto(monitor.dashboard_url)
        expect(summary).to_have_text("Waiting: hall")
        feed.send(PACKETS.between(0, 9))
        expect(summary).to_have_text("Motion: hall")
        eventually(lambda: phone.evaluate(colours) > 20)
        feed.send(PACKETS.between(9.001, 17))
        expect(summary).to_have_text("All still")
        feed.send(None)
        expect(summary).to_have_text("No signal: hall")
        expect(phone.locator("#timeline strong")).to_have_text(["Signal lost", "Motion"])
        motion = Event("motion_end", "hall", 6.0, {"start_s": 1.0, "end_s": 6.0})
        for event in (motion, walk_event("stranger"), replace(motion, id="of a later run")):
            monitor.publish(event)
        titles = ["Motion", "Stranger", "Signal lost", "Motion"]
        expect(phone.locator("#timeline strong")).to_have_text(titles)
    expect(summary).to_have_text("The monitor does not answer")


def test_guided_enrolment_keeps_a_name_as_text(phone, monitor, tmp_path):
    from playwright.sync_api import expect

    name, step = "Zoë <img src=x>", phone.locator("#step")
    walks = parts.home().timeline(190, people=[0], pause_s=(5, 6))
    packets, ends = walks.record(), [0, *(walk.end + 4.5 for walk in walks.truth)]

    def walk(first, last):
        monitor.hall.source.send(packets.between(ends[first] + 1e-6, ends[last]))

    phone.goto(monitor.dashboard_url)
    phone.get_by_label("Name").fill(name)
    phone.get_by_role("button", name="Enrol").click()
    expect(step).to_have_text("Waiting: 1 of 10")
    walk(0, 4)
    expect(step).to_have_text("Walk now: 5 of 10")
    phone.get_by_role("button", name="Discard last walk").click()
    expect(step).to_have_text("Walk now: 4 of 10")
    walk(4, 11)
    expect(step).to_have_text("Done: 10 of 10")
    assert csiwatch.Site(tmp_path / "new").people() == []
    phone.get_by_role("button", name="Save").click()
    expect(phone.locator("#people")).to_have_text(f"{name} 10 walks")
    expect(phone.locator("#timeline")).to_contain_text(f"{name} was enrolled")
    eventually(lambda: phone.locator("#answer").inner_text().startswith("Saved.\n"))
    assert phone.locator("main img").count() == 0
    assert "walk" not in kinds(monitor.seen)
    walk(11, 12)
    monitor.until("walk")
