"""Getting in: with a password, through Home Assistant's ingress, and with a disability."""

import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.live.dashboard.household import TOKEN, collect, home_of, motion, play, store, walk
from tests.live.parts import PATIENCE_S

PROXY, PREFIX = "127.0.0.2", "/api/hassio_ingress/k3y"


def sign_in(phone, password):
    phone.get_by_label("Password").fill(password)
    phone.tap_on("Sign in")


def test_the_sign_in_says_when_a_password_is_wrong_or_has_changed(phone, monkeypatch):
    fault, challenges = phone.locator("#sign-in-fault"), set()
    phone.on("response", lambda it: challenges.add(it.headers.get("www-authenticate", "")[:5]))
    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", TOKEN)
    with home_of() as monitor:
        phone.goto(monitor.dashboard_url)
        sign_in(phone, "wrong")
        expect(fault).to_have_text("That password is wrong.")
        assert fault.bounding_box()["height"] >= 16
        sign_in(phone, TOKEN)
        expect(phone.locator("#headline")).to_have_text("Starting")
        phone.reload()
        expect(phone.locator("#headline")).to_have_text("Starting")
    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", f"{TOKEN}-ü€")
    with home_of(port=monitor.port):
        expect(fault).to_have_text("The password has changed. Sign in again.")
        sign_in(phone, f"{TOKEN}-ü€")
        phone.get_by_role("link", name="People").click()
        phone.tap_on("Sign out")
        expect(phone.get_by_label("Password")).to_be_visible()
    assert "Basic" not in challenges  # which would open the browser's own prompt


def test_the_page_works_in_a_frame_under_a_proxys_prefix(phone, site, monkeypatch):
    outside = []

    class Ingress(BaseHTTPRequestHandler):
        def relay(self):
            if not self.path.startswith(PREFIX):
                outside.append(self.path)
                frame = f'<link rel="icon" href="data:,"><iframe src="{PREFIX}/" height=600>'
                return self.answer(200, [("Content-Type", "text/html")], frame.encode())
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {**self.headers, "Host": "add-on", "X-Forwarded-Host": self.headers["Host"]}
            with closing(HTTPConnection("127.0.0.1", monitor.port, PATIENCE_S, (PROXY, 0))) as to:
                to.request(self.command, self.path.removeprefix(PREFIX), body, headers)
                answer = to.getresponse()
                return self.answer(answer.status, answer.getheaders(), answer.read())

        def answer(self, status, headers, body):
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = relay  # noqa: N815

    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", TOKEN)
    store(site, walk("resident", "Ada"))
    with (
        home_of(site=site, dashboard_proxy=PROXY) as monitor,
        ThreadingHTTPServer(("127.0.0.1", 0), Ingress) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        phone.goto(f"http://127.0.0.1:{proxy.server_port}/panel")
        frame = phone.frame_locator("iframe")
        frame.get_by_role("button", name="Disarm").click()
        expect(frame.locator("#alarm-state")).to_have_text("Disarmed")
        frame.get_by_role("link", name="History").click()
        expect(frame.locator("#timeline strong")).to_have_text(["Disarmed", "Ada"])
        proxy.shutdown()
    assert outside == ["/panel"]


def test_axe_finds_no_fault_on_any_screen_in_light_or_dark(phone, site, monkeypatch):
    faults, axe = [], Axe()

    def check(shown):
        expect(phone.locator(shown).first).to_be_visible()
        for scheme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
            phone.emulate_media(color_scheme=scheme)
            found = phone.evaluate("options => axe.run(options)", rules)["violations"]
            faults.extend((shown, scheme, it["id"], it["nodes"][0]["html"]) for it in found)

    def go(screen):
        phone.get_by_role("link", name=screen, exact=True).click()

    monkeypatch.setenv("CSIWATCH_DASHBOARD_TOKEN", TOKEN)
    stranger = walk("stranger")
    store(site, *motion(10.0, 15.0, stranger.unix), stranger)
    with home_of("hall", "attic", site=site) as monitor:
        play(monitor, 0, 9)
        phone.goto(monitor.dashboard_url)
        phone.evaluate(axe.axe_script)
        sign_in(phone, "wrong")
        check("#sign-in-fault")
        sign_in(phone, TOKEN)
        check("#away-rows li")
        phone.tap_on("Got it")
        go("History")
        check("#timeline li")
        phone.tap_on("Stranger")
        check("#sheet")
        phone.tap_on("Close")
        go("Boards")
        check("#links li")
        go("People")
        check("#people li")
        phone.tap_on("Ada")
        check("#sheet")
        phone.tap_on("Close")
        monitor.residents.enrolment.begin("Bo", "hall")
        collect(monitor, 0, 1)
        check("#collected li")
        phone.tap_on("Save")
        check("#saved")
    check("#offline-screen")
    assert faults == []
