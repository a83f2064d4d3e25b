from csiwatch.live.dashboard import server as dashboard
from csiwatch.live.demo import demo_monitor
from tests.live import parts
from tests.live.parts import kinds


def test_the_demo_is_one_unbroken_stream_with_a_verdict_for_each_walk(site, monkeypatch, receiver):
    monkeypatch.setenv("CSIWATCH_WEBHOOK_URL", receiver.url)
    monkeypatch.setattr(dashboard, "DEFAULT_PORT", 0)
    seen = []
    with demo_monitor(parts.home(), site, people=2, day=0, speed=200) as monitor:
        monitor.links["simulated-hall"].source.punctual = False  # the test machine may stall
        assert monitor.dashboard_url
        for event in monitor.events():
            seen += [] if event.kind == "alarm" else [event]
            if len(kinds(seen)) == 12:
                break
    assert kinds(seen) == ["motion_start", "motion_end", "walk"] * 4
    assert {event.person for event in seen if event.kind == "walk"} == {"Ada", None}
    assert not receiver.requests  # a simulated stranger must not raise a real alarm
