import pytest
from playwright.sync_api import expect

from tests.live.dashboard.household import home_of, play
from tests.live.parts import eventually

COLOURS = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
}"""


def test_a_room_leads_to_its_charts_and_tuning_and_a_reload_keeps_the_link(phone):
    with home_of("hall", "attic") as monitor:
        play(monitor, 0, 9, "attic")
        phone.goto(monitor.dashboard_url)
        phone.get_by_role("link", name="Attic").click()
        eventually(lambda: phone.locator("#waterfall").evaluate(COLOURS) > 20)
        phone.reload()
        expect(phone.locator("#shown-link")).to_have_text("attic")
        phone.get_by_label("Sensitivity").fill("0.3")
        eventually(lambda: phone.evaluate("1") and monitor.home.values["sensitivity/attic"] == 2)
        assert monitor.home.values["sensitivity/hall"] == 1


def test_a_catch_up_shows_the_radios_rate(phone):
    with home_of() as monitor:
        phone.goto(f"{monitor.dashboard_url}#boards")
        expect(phone.locator("#shown-link")).to_have_text("hall")
        for second in range(20):
            play(monitor, second, second + 1)
        facts = phone.locator("#links small").inner_text
        rate = eventually(lambda: int(facts().split()[0]))
        assert rate == pytest.approx(100, rel=0.2)
