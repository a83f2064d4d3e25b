from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live import parts

PHONE = {"width": 360, "height": 640}
_PATIENCE_MS = 1000 * parts.PATIENCE_S  # a first run compiles
_QUICKER_POLLS = """
    const wait = setTimeout;
    window.setTimeout = (work, ms) => wait(work, ms === 500 ? 100 : ms);
"""


@pytest.fixture(scope="package")
def window():
    """One for all tests, since opening it costs more than most of them."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=parts.program("chromium"))
        window = browser.new_context(viewport=PHONE, locale="en-GB", timezone_id="UTC")
        window.add_init_script(_QUICKER_POLLS)
        window.set_default_timeout(_PATIENCE_MS)
        window.new_page()  # it would close with its last tab
        yield window
        browser.close()


@pytest.fixture
def phone(window):
    """A page that fails its test if it has an error, is too wide, or asks another host."""
    with window.new_page() as page:
        errors, hosts = [], set()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.button = lambda name: page.get_by_role("button", name=name)
        page.tap_on = partial(tap_on, page)
        yield page
        page.evaluate("localStorage.clear()")  # a later test may get the same port
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert (errors, hosts) == ([], {"127.0.0.1"})


def tap_on(page, name, within="body"):
    """Taps are ignored while an action is under way."""
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")
    page.locator(within).get_by_role("button", name=name).click()
