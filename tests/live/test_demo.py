from urllib.parse import urlsplit

from csiwatch.live.demo import SHOWCASE_SEED, demo_monitor
from tests.live import parts


def test_the_demo_has_three_rooms_residents_a_stranger_and_an_alarm(
    tmp_path, monkeypatch, receiver
):
    monkeypatch.setenv("CSIWATCH_WEBHOOK_URL", receiver.url)
    with parts.hold_port() as holder:
        port = holder.getsockname()[1]
        monitor = demo_monitor(SHOWCASE_SEED, tmp_path, port=port, speed=40)
        seen = []
        with monitor:
            for link in monitor.links.values():
                link.source.punctual = False  # the test machine may stall
            assert urlsplit(monitor.dashboard_url).port == port
            for event in monitor.events():
                seen.append(event)
                if event.kind == "alarm" or (event.link == "hall" and event.time_s > 600):
                    break
    assert seen[-1].details == {"room": "hall", "mode": "home", "cause": "stranger"}
    moved = {event.link for event in seen if event.kind == "motion_start"}
    assert moved == {"hall", "kitchen", "living_room"}
    assert {event.person for event in seen if event.verdict == "resident"} & {"Ada", "Ben"}
    assert not receiver.requests  # a simulated stranger must not raise a real alarm
