import pytest
from playwright.sync_api import expect

import csiwatch
from csiwatch.live import enrolment
from csiwatch.offline import find_walks
from csiwatch.recording import View
from csiwatch.simulation import Home
from tests.live import parts
from tests.live.dashboard.household import collect, home_of, play
from tests.live.parts import eventually, kinds

SPIES = """
    window.cues = [];
    navigator.vibrate = () => cues.push("vibration");
    OscillatorNode.prototype.stop = () => cues.push("tick");
    navigator.wakeLock.request = async () => {
        cues.push("awake");
        return { release: () => cues.push("asleep") };
    };
"""


def begin(phone, monitor, name):
    phone.goto(f"{monitor.dashboard_url}#people")
    phone.get_by_label("Name", exact=True).fill(name)
    phone.tap_on("Start walking")
    expect(phone.locator("#count")).to_have_text("0 of 10")


def counts(phone, walks):
    expect(phone.locator("#count")).to_have_text(f"{walks} of 10")


def walks_of(site):
    return {person.name: person.walks for person in csiwatch.Site(site).people()}


def test_a_first_resident_is_enrolled_without_looking_and_their_name_stays_text(phone, tmp_path):
    name, site = "Zoë <img src=x>", tmp_path / "new"
    walks = parts.home().timeline(190, people=[0], pause_s=(5, 6))
    packets, ends = walks.record(), [0, *(walk.end + 4.5 for walk in walks.truth)]
    phone.add_init_script(SPIES)
    with home_of(site=site) as monitor:

        def walk(first, last):
            monitor.links["hall"].source.send(packets.between(ends[first] + 1e-6, ends[last]))

        begin(phone, monitor, name)
        walk(0, 1)
        counts(phone, 1)
        assert phone.evaluate("cues") == ["awake", "vibration", "tick"]
        walk(1, 9)
        counts(phone, 9)
        expect(phone.locator("#step")).to_have_text("Walk now")
        walk(9, 10)
        expect(phone.locator("#step")).to_have_text("Done")
        eventually(lambda: phone.evaluate("cues.at(-1)") == "asleep")
        assert walks_of(site) == {}
        phone.mouse.wheel(0, 150)
        phone.tap_on("Save")
        expect(phone.locator("#saved-title")).to_have_text(f"Saved 10 walks of {name}")
        expect(phone.locator("#saved")).to_be_in_viewport(ratio=1)
        expect(phone.locator("#saved")).to_contain_text("In a trial with 3 recent walks")
        assert "held-out" not in phone.locator("main").inner_text()
        assert phone.locator("main img").count() == 0
        assert "walk" not in kinds(monitor.seen)
        walk(10, 11)
        monitor.until("walk")
        begin(phone, monitor, "Bo")
        expect(phone.locator("#saved")).to_be_hidden()


def test_without_a_wake_lock_a_video_keeps_the_screen_on(phone, site):
    phone.add_init_script("delete Navigator.prototype.wakeLock")
    with home_of(site=site) as monitor:
        begin(phone, monitor, "Bo")
        eventually(lambda: phone.locator("video").evaluate("video => video.currentTime > 0"))
        phone.tap_on("Cancel")
        expect(phone.locator("video")).to_have_count(0)


def test_another_spelling_adds_walks_and_another_day_gets_guidance(phone, site):
    with home_of(site=site) as monitor:
        begin(phone, monitor, " ada")
        expect(phone.locator("#enrolment-title")).to_have_text("More walks of Ada, in hall")
        (walk,) = find_walks(Home(9, faults=False).walk(0).record())
        monitor.residents.enrolment.collect([View.of(walk)], "hall")
        expect(phone.locator("#advice")).to_contain_text("so these walks are useful")
        phone.tap_on("Save")
        expect(phone.locator("#saved-title")).to_have_text("Saved 1 walk of Ada")
        assert walks_of(site) == {"Ada": 11}
        phone.tap_on("Ada 11 walks")
        phone.tap_on("Undo", within="#sheet")
        phone.tap_on("Undo", within="#sheet")
        expect(phone.locator("#people")).to_contain_text("10 walks")


def test_walks_outlast_a_quarter_of_an_hour_a_restart_and_one_tap_on_cancel(
    phone, site, monkeypatch
):
    with home_of(site=site) as monitor:
        begin(phone, monitor, "Bo")
        collect(monitor, 1, 2)
        monkeypatch.setattr(enrolment, "COLLECTING_S", -1)
        monitor.residents.enrolment.resume(monitor.residents.enrolment.batch.id)
        monkeypatch.undo()
        expect(phone.locator("#step")).to_have_text("Paused")
        play(monitor, 0, 17)
        monitor.until("walk")  # verdicts are back
    with home_of(site=site, port=monitor.port) as monitor:
        phone.reload()
        counts(phone, 2)
        phone.tap_on("Cancel")
        phone.tap_on("Keep")
        phone.tap_on("Go on")
        expect(phone.locator("#step")).not_to_have_text("Paused")
        collect(monitor, 1, 1)
        counts(phone, 3)
        phone.tap_on("Cancel")
        phone.tap_on("Discard")
        expect(phone.locator("#enrolment")).to_be_hidden()
    assert walks_of(site) == {"Ada": 10}


def test_a_housemate_is_noticed_and_dropped_and_the_batch_is_undone(phone, site):
    with home_of(site=site) as monitor:
        begin(phone, monitor, "Bo")
        collect(monitor, 1, 1), collect(monitor, 0, 1)
        expect(phone.locator("#advice")).to_contain_text("That looked like Ada")
        collect(monitor, 1, 1)
        counts(phone, 3)
        first, _, last = monitor.residents.enrolment.batch.walks
        phone.button("Drop walk 2").dblclick(delay=150)
        counts(phone, 2)
        assert monitor.residents.enrolment.batch.walks == [first, last]
        phone.button("Save").dblclick()
        expect(phone.locator("#saved-title")).to_have_text("Saved 2 walks of Bo")
        monitor.until("enrolled")
        assert (kinds(monitor.seen), walks_of(site)) == (["enrolled"], {"Ada": 10, "Bo": 2})
        phone.tap_on("Undo")
        phone.tap_on("Undo", within="#sheet")
        expect(phone.locator("#people strong")).to_have_text(["Ada"])
    assert walks_of(site) == {"Ada": 10}


@pytest.mark.parametrize(
    ("meanwhile", "said"), [("another walk", "walks have changed"), ("Cy", "already saved or")]
)
def test_save_acts_only_on_what_the_page_showed(phone, site, meanwhile, said):
    with home_of(site=site) as monitor:
        guided, held = monitor.residents.enrolment, []
        begin(phone, monitor, "Bo")
        collect(monitor, 1, 1)
        counts(phone, 1)
        phone.route("**/api/enrolment/save", lambda route: held.append(route))
        phone.tap_on("Save")
        expect(phone.button("Cancel")).to_be_disabled()
        if meanwhile == "Cy":
            guided.cancel(guided.batch.id)
            guided.begin("Cy", "hall")
        collect(monitor, 2, 1)
        eventually(lambda: phone.evaluate("1") and held)[0].continue_()
        expect(phone.locator("#notice")).to_contain_text(said)
    assert walks_of(site) == {"Ada": 10}


def test_a_resident_is_renamed_given_walks_merged_and_removed(phone, site):
    csiwatch.Site(site).add_residents("Bo")
    names = phone.locator("#people strong")

    def rename(old, new):
        phone.tap_on(old)
        phone.get_by_label("New name").fill(new)
        phone.tap_on("Rename")

    with home_of(site=site) as monitor:
        phone.goto(monitor.dashboard_url)
        phone.tap_on("Ada")
        phone.tap_on("Add walks")
        expect(phone.get_by_label("Name", exact=True)).to_have_value("Ada")
        phone.get_by_label("We have guests").check()
        phone.tap_on("Ada")
        phone.tap_on("At home")
        expect(phone.locator("#people .state")).to_have_text(["At home"])
        assert csiwatch.Site(site).at_home().guests
        rename("Ada", "Eve")
        expect(names).to_have_text(["Eve", "Bo"])
        rename("Bo", "EVE")
        expect(phone.locator("#sheet-title")).to_have_text("Merge Bo into Eve?")
        phone.tap_on("Merge")
        expect(names).to_have_text(["Eve"])
        phone.tap_on("Eve")
        phone.tap_on("Remove")
        assert walks_of(site) == {"Eve": 10}
        phone.tap_on("Remove")
        expect(names).to_have_count(0)
    assert walks_of(site) == {}
