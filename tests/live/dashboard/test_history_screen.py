import shutil
import time
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

import csiwatch
from csiwatch.simulation import Home
from tests.live.dashboard.household import home_of, motion, play, store, walk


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
    assert not monitor.seen


def test_long_motion_on_an_unknown_link_is_one_plain_row(phone, site):
    crowd = Home(9, faults=False, rate=50).timeline(50, people=[0], pause_s=(4, 4))
    with home_of(site=site) as monitor:
        reason = monitor.residents.site.judge(crowd.record().between(4, 9)).reason
        assert "subcarriers" in reason
        start, end = motion(0.0, 50.0, time.time())
        pieces = [
            walk("undecided", start_s=at, end_s=at + 10, reason=reason, ago_s=40 - at)
            for at in (0.0, 10.0, 20.0, 30.0, 40.0)
        ]
        store(site, start, *pieces[:-1], end, pieces[-1])
        phone.goto(f"{monitor.dashboard_url}#history")
        expect(phone.locator("#timeline .text")).to_have_text(
            ["Not recognisedHall · 50 s · nobody has added walks here yet"]
        )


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
