import socket
import sys
import threading
from itertools import pairwise

import pytest

from csiwatch import Pipeline
from csiwatch.live.config import LinkConfig
from csiwatch.live.link import Link
from csiwatch.live.sources import inbox, open_source
from csiwatch.live.sources.inbox import Break, Inbox
from tests.live.parts import PATIENCE_S, Feed, capture, eventually, kinds, running


def test_a_lossy_inbox_stays_bounded_and_accounts_for_every_byte():
    box, piece = Inbox(lossy=True), bytes(1 << 20)
    box.put(Break.RESTART)
    for _ in range(100):
        box.put(piece)
    *breaks, kept = box.take(0)
    assert breaks == [Break.OVERLOAD, Break.RESTART]
    assert len(kept) <= inbox.CAPACITY_BYTES
    assert len(kept) + box.dropped_bytes == 100 * len(piece)


def test_what_arrives_while_kernels_compile_is_no_overload_up_to_a_limit():
    box, piece = Inbox(lossy=True, is_compiling=lambda: True), bytes(1 << 20)
    for _ in range((inbox.CAPACITY_BYTES + inbox.COMPILING_BYTES) // len(piece)):
        box.put(piece)
    assert not box.dropped_bytes
    box.put(piece)
    assert box.take(0) == [Break.OVERLOAD, piece]


def test_any_other_inbox_makes_the_reader_wait():
    box, pieces = Inbox(lossy=False), [bytes([number]) * 500_000 for number in range(40)]
    threading.Thread(target=lambda: [box.put(p) for p in [*pieces, Break.END]], daemon=True).start()
    taken = []
    while Break.END not in taken:
        taken += box.take(PATIENCE_S)
    assert b"".join(taken[:-1]) == b"".join(pieces)
    assert max(map(len, taken[:-1])) < 2 << 20


def test_overload_is_visible_and_detection_recovers(monkeypatch):
    monkeypatch.setattr(inbox, "CAPACITY_BYTES", 215 * 1700)
    data, feed = capture("intel"), Feed()
    feed.lossy = True
    early, lost, late = (data[215 * a : 215 * b] for a, b in pairwise([0, 1000, 2700, 4500]))
    with running(feed) as monitor:
        # While this lock is held, the link is stuck at its first event.
        with monitor.dispatcher._publishing:
            feed.send(early + lost[:100])
            eventually(lambda: monitor.hall.pipeline.state == "motion")
            feed.send(lost[100:] + late[:100])
            feed.send(late[100:])
            eventually(lambda: monitor.hall.dropped)
        overload = monitor.until("overload")
        monitor.until("motion_end", 2)
    assert overload.details["dropped"] == pytest.approx(1700, rel=0.01)
    assert "could not keep up" in monitor.until("signal_lost").details["reason"]
    assert kinds(monitor.seen)[-3:] == ["signal_back", "motion_start", "motion_end"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts a socket's drops")
def test_datagrams_that_the_system_drops_are_counted():
    config = LinkConfig("hall", "udp://127.0.0.1:0")
    source = open_source(config, ports := {})
    link = Link(config, source, Pipeline(), emit=print, show=print)
    source.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
    with socket.socket(type=socket.SOCK_DGRAM) as radio:
        for _ in range(200):
            radio.sendto(b"x" * 500, source.socket.getsockname())
    received, _ = ports[config.source]._read_batch()
    source.close()
    assert link.health()["dropped"] == 200 - received > 100
