import re
import shutil
import time
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

import csiwatch
from csiwatch.simulation import Home
from tests.live.dashboard.household import home_of, motion, play, store, walk
from tests.live.parts import eventually


def test_an_old_stranger_is_found_by_filter_by_day_and_by_paging(phone, site):
    stranger, titles = walk("stranger", ago_s=3 * 86_400), phone.locator("#timeline strong")
    later = (motion(10.0 * n, 10.0 * n + 5, time.time() - 800 + 10 * n) for n in range(1, 76))
    store(site, stranger, *(event for pair in later for event in pair))
    with home_of(site=site) as monitor:
        phone.goto(f"{monitor.dashboard_url}#history")
        expect(titles).to_have_text(["Motion"] * 50)
        phone.tap_on("Older")
        expect(titles).to_have_text(["Motion"] * 75 + ["Stranger"])
        phone.get_by_label("Go to a day").fill(f"{datetime.fromtimestamp(stranger.unix, UTC):%F}")
        expect(titles).to_have_text(["Stranger"])
        phone.get_by_label("Go to a day").fill("")
        expect(titles).to_have_count(50)
        phone.tap_on("Alerts")
        expect(titles).to_have_text(["Stranger"])


def test_a_row_says_when_motion_began_and_stays_where_it_is(phone, site):
    ended, rows = time.time() - 60, phone.locator("#timeline li")
    store(site, *motion(0.0, 600.0, ended))
    with home_of(site=site) as monitor:
        phone.goto(f"{monitor.dashboard_url}#history")
        began = datetime.fromtimestamp(ended - 600, UTC)
        expect(rows).to_have_text([f"MotionHall · 10 min{began:%H:%M}"])
        place = rows.bounding_box()
        monitor.publish(walk("resident", "Ada", start_s=700.0, end_s=705.0))
        expect(phone.button("Show new entries")).to_be_in_viewport()
        assert rows.bounding_box() == place
        phone.tap_on("Show new entries")
        expect(rows.locator("strong")).to_have_text(["Ada", "Motion"])


def test_a_kill_during_motion_leaves_the_motion_and_the_gap(phone, site, tmp_path):
    with home_of(site=site) as monitor:
        play(monitor, 0, 9)
        monitor.until("motion_start")
        with monitor.residents.site._changing():  # nobody writes while it is copied
            killed = shutil.copytree(site, tmp_path / "killed")
    with home_of(site=killed) as monitor:
        phone.goto(f"{monitor.dashboard_url}#history")
        rows = phone.locator("#timeline li")
        expect(rows).to_contain_text(["Not watchingfrom ", "MotionHall · its end was not seen"])
        phone.get_by_role("link", name="Home").click()
        expect(phone.locator("#away-rows")).to_contain_text("Not watching")
        expect(phone.locator("#subline")).to_contain_text("Not watched for a while")
    assert not monitor.seen


def test_long_motion_on_an_unknown_link_is_one_plain_row(phone, site):
    elsewhere, elapsed = Home(9, faults=False, rate=50), 0
    with home_of(site=site) as monitor:
        # The middles of twelve walks, with the first one's start and the last one's end.
        for take, (start, end) in enumerate([(0, 8), *[(5, 8)] * 10, (5, 17)]):
            part = elsewhere.walk(0, take=take, still_s=4).record().between(start, end - 1e-6)
            part.times += elapsed - start
            elapsed += end - start
            monitor.links["hall"].source.send(part)
        ended = monitor.until("motion_end")
        eventually(lambda: any(it.verdict and it.time_s == ended.time_s for it in monitor.seen))
        assert sum("subcarriers" in it.details["reason"] for it in monitor.seen if it.verdict) > 2
        phone.goto(f"{monitor.dashboard_url}#history")
        row = re.compile(r"^Not recognisedHall · \d\d s · nobody has added walks here yet$")
        expect(phone.locator("#timeline .text")).to_have_text([row])


@pytest.mark.parametrize(("answer", "label"), [("Ada", "resident"), ("Not a walk", "not-a-walk")])
def test_a_wrong_verdict_is_corrected_and_that_is_undone(phone, site, answer, label):
    store(site, walk("stranger"))
    with home_of(site=site) as monitor:
        phone.goto(f"{monitor.dashboard_url}#history")
        phone.tap_on("Stranger")
        phone.tap_on(answer)
        expect(phone.locator("#timeline")).to_contain_text("corrected")
        expect(phone.locator("#headline")).not_to_contain_text("Stranger")
        assert [lesson.label for lesson in csiwatch.Site(site).lessons()] == [label]
        phone.tap_on("corrected")
        phone.tap_on("Undo the correction")
        expect(phone.locator("#timeline strong")).to_have_text("Stranger")
