from threading import Event as Flag

from playwright.sync_api import expect

from csiwatch.live import link as link_module
from csiwatch.live.sources import Replay
from tests.live.dashboard.household import home_of, motion, packets, play, store, walk
from tests.live.parts import eventually

HANG = "import('./actions.js').then(({ act }) => { act(() => new Promise(() => {})); })"


def test_a_stranger_is_seen_at_a_glance_after_many_later_events(phone, site):
    stranger = walk("stranger", ago_s=3600)
    later = (motion(10.0 * n, 10.0 * n + 5, stranger.unix + 10 * n) for n in range(1, 150))
    store(site, stranger, *(event for pair in later for event in pair))
    with home_of(site=site) as monitor:
        play(monitor, 0, 4)
        phone.goto(monitor.dashboard_url)
        expect(phone.locator("#headline")).to_have_text("Stranger in hall")
        expect(phone.locator("#away-rows li")).to_be_in_viewport(ratio=1)
        expect(phone.locator("#away-rows li")).to_contain_text("StrangerHall")
        phone.tap_on("Got it")
        expect(phone.locator("#headline")).to_have_text("All quiet")
        phone.reload()
        expect(phone.locator("#away-note")).to_contain_text("No alarm or stranger since")


def test_the_header_keeps_its_height_and_never_hides_a_lost_signal(phone):
    far = "the_room_at_the_far_end_of_the_first_floor"
    headline, places = phone.locator("#headline"), set()

    def shows(text):
        expect(headline).to_have_text(text)
        places.add((phone.locator("#summary").bounding_box()["height"], *modes().values()))

    modes = phone.locator("#modes").bounding_box
    with home_of("hall", far) as monitor:
        phone.goto(monitor.dashboard_url)
        shows("Starting")
        play(monitor, 0, 4), play(monitor, 0, 4, far)
        shows("All quiet")
        play(monitor, 4, 9)
        shows("Motion: hall")
        monitor.links[far].source.send(None)
        shows(f"No signal: {far.replace('_', ' ')}")
        expect(phone.locator("#subline")).to_have_text("Motion: hall")
        expect(phone.locator("#rooms .state")).to_have_text(["Motion", "No signal"])
        monitor.links["hall"].source.send(None)
        expect(phone.locator("#subline")).to_be_empty()
    assert len(places) == 1


def test_the_alarm_is_armed_raised_and_disarmed(phone):
    with home_of(exit_delay_s=0, entry_delay_s=600) as monitor:
        phone.goto(monitor.dashboard_url)
        phone.tap_on("Arm away")
        expect(phone.locator("#alarm-state")).to_have_text("Armed away")
        play(monitor, 0, 9)
        expect(phone.locator("#headline")).to_contain_text("Alarm in")
        monitor.home.house.alarm.until = 0
        expect(phone.locator("#headline")).to_have_text("Alarm")
        expect(phone.locator("#subline")).to_contain_text("Motion in hall")
        expect(phone.locator("#away-rows")).to_contain_text("AlarmHall · motion")
        phone.evaluate(HANG)
        phone.button("Disarm").click()  # even while another action hangs
        expect(phone.locator("#alarm-state")).to_have_text("Disarmed")
        assert monitor.home.house.alarm.mode == "off"


def test_without_a_connection_nothing_looks_current_and_no_old_fault_stays(phone):
    with home_of() as monitor:
        play(monitor, 0, 4)
        phone.goto(monitor.dashboard_url)
        expect(phone.locator("#headline")).to_have_text("All quiet")
        phone.route("**/api/mode", lambda route: route.abort())
        phone.tap_on("Arm away")
        expect(phone.locator("#notice")).to_contain_text("No answer came")
    expect(phone.locator("#headline")).to_have_text("Not connected")
    shown = phone.locator("body").inner_text()
    assert not any(word in shown for word in ("quiet", "Armed", "Hall", "packets"))
    with home_of(port=monitor.port):
        expect(phone.locator("#headline")).to_have_text("Starting")
        expect(phone.locator("#notice")).to_be_empty()


def test_a_link_that_compiles_is_starting(phone, monkeypatch):
    compiled = Flag()
    with home_of() as monitor:
        play(monitor, 0, 2)
        phone.goto(monitor.dashboard_url)
        expect(phone.locator("#headline")).to_have_text("All quiet")
        monkeypatch.setattr(monitor.pipelines["hall"], "push", lambda _: compiled.wait(60) and [])
        play(monitor, 2, 3)
        monkeypatch.setattr(link_module, "STALLED_S", 0.3)
        eventually(lambda: monitor.links["hall"].is_stalled)
        expect(phone.locator("#headline")).to_have_text("Starting")
        assert "signal" not in phone.locator("body").inner_text()
        compiled.set()


def test_a_finished_replay_does_not_look_live(phone):
    with home_of(sources={"hall": Replay([packets().between(0, 4)])}) as monitor:
        phone.goto(monitor.dashboard_url)
        expect(phone.locator("#headline")).to_have_text("The replay has ended")
        expect(phone.locator("#rooms .state")).to_have_text("Ended")


def test_an_empty_site_introduces_itself(phone, tmp_path):
    with home_of(site=tmp_path / "new") as monitor:
        phone.goto(monitor.dashboard_url)
        expect(phone.locator("#alarm-hint")).to_contain_text("No stranger can be noticed")
        phone.get_by_role("link", name="Add the first resident").click()
        expect(phone.button("Start walking")).to_be_in_viewport()
