import threading
import time
from itertools import repeat

import pytest

from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.live.config import load_config
from csiwatch.live.outputs import outbox
from csiwatch.live.outputs.outbox import Outbox
from tests.live.parts import PATIENCE_S, Feed, capture, eventually, hold_port, running, walk_event


def test_every_event_is_posted_in_order(receiver, monkeypatch):
    monkeypatch.setenv("CSIWATCH_WEBHOOK_URL", f"{receiver.url}/hook/s3cret?a=b")
    monkeypatch.setenv("CSIWATCH_WEBHOOK_TOKEN", "t0ken")
    feed = Feed()
    config = load_config(["-"])
    assert "s3cret" not in repr(config)
    with running(feed, webhook=config.webhook) as monitor:
        feed.send(capture())
        monitor.until("motion_end", 3)
    assert receiver.accepted == [event.as_dict() for event in monitor.seen]
    path, headers = receiver.requests[0]
    assert (path, headers["Authorization"]) == ("/hook/s3cret?a=b", "Bearer t0ken")


def test_a_stuck_receiver_does_not_stall_detection(receiver):
    awake, feed = threading.Event(), Feed()
    receiver.answer = lambda event: awake.wait(PATIENCE_S) and 200
    with running(feed, webhook=receiver.url) as monitor:
        feed.send(capture())
        monitor.until("motion_end", 3)
        assert not receiver.accepted
        awake.set()
        eventually(lambda: len({event["id"] for event in receiver.accepted}) == len(monitor.seen))


def test_alerts_are_delivered_on_return_but_not_old_news_of_residents(receiver):
    receiver.answer = lambda event: 503
    with running(Feed(), webhook=receiver.url) as monitor:
        monitor.publish(walk_event("resident", "Ada", unix=time.time() - 600))
        monitor.publish(stranger := walk_event("stranger", unix=time.time() - 600))
        assert "503" in eventually(monitor.problems)[0]
        receiver.answer = lambda event: 200
        eventually(lambda: not monitor.problems())
    assert receiver.accepted == [stranger.as_dict()]


def test_a_refused_event_does_not_hold_up_an_alert(receiver, no_farewell):
    receiver.answer = lambda event: 200 if event.get("verdict") == "stranger" else 400
    with running(Feed(), webhook=receiver.url) as monitor:
        for event in (
            Event("motion_start", "hall", 1),
            *map(walk_event, ("undecided", "stranger")),
        ):
            monitor.publish(event)
        eventually(lambda: receiver.accepted)


def test_refused_alerts_are_kept_and_later_events_do_not_wait(receiver, no_farewell, monkeypatch):
    monkeypatch.setattr("csiwatch.live.outputs.webhook.retry_delays", lambda: repeat(PATIENCE_S))
    receiver.answer = lambda event: 422 if event.get("verdict") else 200
    with running(Feed(), webhook=receiver.url) as monitor:
        for event in [*map(walk_event, ["stranger"] * 20), Event("motion_start", "hall", 1)]:
            monitor.publish(event)
        assert eventually(lambda: receiver.accepted)[0]["event"] == "motion_start"
        assert eventually(lambda: len(monitor.dispatcher.receivers[0].outbox) == 20)


def test_a_refused_alert_is_tried_again(receiver, monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_S", 0.1)
    receiver.answer = lambda event: 422 if len(receiver.requests) < 3 else 200
    with running(Feed(), webhook=receiver.url) as monitor:
        monitor.publish(alert := walk_event("stranger"))
        assert eventually(lambda: receiver.accepted) == [alert.as_dict()]


def test_a_redirect_is_not_followed(receiver):
    receiver.answer = lambda event: 307
    with running(Feed(), webhook=f"{receiver.url}/hook") as monitor:
        monitor.publish(Event("motion_start", "hall", 1))
        assert "307" in eventually(monitor.problems)[0]
    assert [path for path, _ in receiver.requests] == ["/hook"]


def test_no_message_shows_the_url(caplog, no_farewell):
    with hold_port() as closed:
        port = closed.getsockname()[1]
        with running(Feed(), webhook=f"http://127.0.0.1:{port}/s3cret") as monitor:
            monitor.publish(walk_event("stranger"))
            assert eventually(monitor.problems) == ["webhook: Connection refused"]
    assert "not delivered" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "s3cret",
        "ftp://127.0.0.1/s3cret",
        "http://127.0.0.1:s3cret/",
        "http://127.0.0.1/s3cret and more",
        "http://me:s3cret@127.0.0.1/",
        "http://[s3cret/",
    ],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(InputError, match="webhook") as refusal, running(Feed(), webhook=url):
        pass
    assert "s3cret" not in str(refusal.value)


def test_a_full_outbox_gives_up_strangers_last(monkeypatch):
    monkeypatch.setattr(outbox, "CAPACITY", 3)
    box, stranger = Outbox("webhook", None), walk_event("stranger")
    box.add(stranger)
    for _ in range(20):
        box.add(walk_event("undecided"))
        box.add(Event("motion_start", "hall", 1))
    assert (len(box), box.first()) == (3, stranger)


def test_a_walk_that_awaited_json_does_not_stop_ntfy(receiver, tmp_path, no_farewell):
    receiver.answer = lambda event: 503
    with running(Feed(), webhook=receiver.url, site=tmp_path) as monitor:
        monitor.home.take(walk_event("stranger"))
        monitor.dispatcher.flush()
    receiver.answer = lambda event: 200
    with running(Feed(), webhook=receiver.url, site=tmp_path, webhook_format="ntfy") as monitor:
        eventually(lambda: monitor._crash or not monitor.dispatcher.receivers[0].unsent)
    assert receiver.accepted[-1].startswith("Alarm: a stranger walked")
