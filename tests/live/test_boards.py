"""Wireless boards that share a UDP port, on loopback."""

import socket
import tomllib
from contextlib import ExitStack
from functools import cache
from itertools import zip_longest

import pytest

from csiwatch import read
from csiwatch.errors import InputError
from csiwatch.live.config import Config, LinkConfig
from csiwatch.live.sources import boards
from csiwatch.live.sources.network import is_readable
from csiwatch.simulation import Home
from csiwatch.simulation.writers import espectre_datagrams, ruview_datagrams
from tests.live.parts import NEVER_SILENT_S, capture, eventually, scene, watching

PORT = "udp://127.0.0.1:0"
WALKED = scene("esp32", 17)
EMPTY = Home(6, radio="esp32", faults=False).timeline(17, people=())


@cache
def text(moving, sender=b"1a:00:00:00:00:00"):
    data = capture("esp32", 17) if moving else b"".join(EMPTY.capture())
    return data.replace(b"1a:00:00:00:00:00", sender).splitlines()[1:]


def sharing(record=None, **links):
    options = {"silence_s": NEVER_SILENT_S, "rate": 100}
    configs = [LinkConfig(name, PORT, **options, **wishes) for name, wishes in links.items()]
    return watching(Config(configs, dashboard="off", record=record))


def send(monitor, *streams, one_socket=False):
    """Each stream is `(host, datagrams)`. They take turns, no faster than the port reads."""
    port = monitor.ports[PORT]

    def heard():
        return sum(peer.datagrams for peer in [*port._peers.values()])

    with ExitStack() as stack:
        radios = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in streams]
        for radio, (host, _) in zip(radios, streams, strict=True):
            radio.bind((host, 0))
        sent = heard()
        for number, turn in enumerate(zip_longest(*(datagrams for _, datagrams in streams))):
            for radio, datagram in zip(radios, turn, strict=True):
                if datagram:
                    (radios[0] if one_socket else radio).sendto(datagram, port.socket.getsockname())
                    sent += 1
            if number % 50 == 0:
                eventually(lambda sent=sent: heard() >= sent)
        eventually(lambda: heard() >= sent)


def moved(monitor):
    return [event.link for event in monitor.seen if event.kind == "motion_end"]


@pytest.mark.parametrize(
    ("hall", "attic", "streams", "one_socket"),
    [
        ({"address": "127.0.0.2"}, {"address": "127.0.0.3"}, (text(True), text(False)), False),
        (
            {"sender": "1A:00:00:00:00:00"},
            {"sender": "02:00:00:00:00:07"},
            (text(True), text(False, b"02:00:00:00:00:07")),
            True,
        ),
    ],
    ids=["address", "sender"],
)
def test_each_link_gets_its_own_text_board(hall, attic, streams, one_socket):
    with sharing(attic=attic, hall=hall) as monitor:
        send(monitor, *zip(("127.0.0.2", "127.0.0.3"), streams, strict=True), one_socket=one_socket)
    assert moved(monitor) == ["hall"]
    assert [it.health()["packets"] for it in monitor.links.values()] == [*map(len, streams[::-1])]


@pytest.mark.parametrize("firmware", ["ruview", "espectre"])
def test_each_link_gets_its_own_node(tmp_path, firmware):
    def datagrams(scene, node):
        chunks = [scene.record()[:300]]
        return (
            ruview_datagrams(chunks, node=node)
            if firmware == "ruview"
            else espectre_datagrams(chunks)
        )

    with sharing(tmp_path, hall={"node": 2}, attic={"node": 3}) as monitor:
        streams = ("127.0.0.2", datagrams(WALKED, 2)), ("127.0.0.3", datagrams(EMPTY, 3))
        send(monitor, *streams, one_socket=firmware == "ruview")
    for link, scene_sent in (("hall", WALKED), ("attic", EMPTY)):
        (file,) = tmp_path.glob(f"{link}-*")
        recorded, sent = read(file, rate=100), scene_sent.record()[:300]
        shared = [number for number in sent.subcarriers if number in recorded.subcarriers]
        ours, theirs = (
            it.csi[:, [[*it.subcarriers].index(n) for n in shared]] for it in (recorded, sent)
        )
        assert (recorded.source.format, len(shared) > 45) == (firmware, True)
        assert (ours == theirs).all()


def test_two_boards_behind_one_address_are_not_mixed(caplog):
    with sharing(hall={}) as monitor:
        send(monitor, ("127.0.0.1", text(True)), ("127.0.0.1", text(False)))
    assert moved(monitor) == ["hall"]
    assert "another board has this address too" in caplog.text


def test_a_board_that_no_link_claims_is_listed_with_its_settings(caplog):
    with sharing(hall={"node": 1}) as monitor:
        send(monitor, ("127.0.0.1", ruview_datagrams([EMPTY.record()[:30]], node=7)))
        (settings,) = monitor.ports[PORT].unclaimed()
        source = f"udp://127.0.0.1:{monitor.ports[PORT].socket.getsockname()[1]}"
    assert tomllib.loads(settings) == {"links": {"node-7": {"source": source, "node": 7}}}
    assert settings in caplog.text
    assert monitor.links["hall"].received_bytes == 0


@pytest.mark.parametrize(("was_bystander", "packets"), [(False, 600), (True, 300)])
def test_a_rebooted_board_gets_its_link_back_but_a_bystander_does_not(
    monkeypatch, was_bystander, packets
):
    with sharing(hall={}) as monitor:
        send(monitor, ("127.0.0.1", text(False)[:300]))
        monkeypatch.setattr(boards, "HANDOVER_S", 0.0)
        monkeypatch.setattr(boards, "BYSTANDER_S", -1000 if was_bystander else 1000)
        send(monitor, ("127.0.0.1", text(False)[:300]))
    assert monitor.links["hall"].health()["packets"] == packets


def test_a_program_that_opens_a_socket_for_each_datagram_is_one_board():
    with sharing(hall={}) as monitor:
        for line in text(False)[:130]:
            eventually(lambda: not is_readable(monitor.ports[PORT].socket, 0))
            with socket.socket(type=socket.SOCK_DGRAM) as radio:
                radio.sendto(line, monitor.ports[PORT].socket.getsockname())
        eventually(lambda: monitor.links["hall"].health()["packets"] > 110)
    assert monitor.seen == []


def test_links_that_cannot_be_told_apart_are_refused():
    one = {"node": 1}
    with pytest.raises(InputError, match="node, sender or address"), sharing(a=one, b=one):
        pass


def test_links_that_ask_for_any_port_get_one_each():
    with sharing(a={}, b={}) as monitor:
        assert len({link.source.socket.getsockname() for link in monitor.links.values()}) == 2


def test_a_board_that_comes_back_under_an_earlier_address_gets_its_link_back(monkeypatch):
    monkeypatch.setattr(boards, "HANDOVER_S", 0.0)
    monkeypatch.setattr(boards, "BYSTANDER_S", 0.0)
    datagrams = [*ruview_datagrams([EMPTY.record()[:30]])]
    with sharing(hall={"node": 1}) as monitor, ExitStack() as stack:
        port, link = monitor.ports[PORT], monitor.links["hall"].source
        first, second = (stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in "ab")
        for radio, total in ((first, 30), (second, 30), (first, 60)):
            for datagram in datagrams:
                radio.sendto(datagram, port.socket.getsockname())
            own = radio.getsockname()[1]
            eventually(lambda own=own: link.peer and link.peer.key.port == own)
            eventually(lambda total=total: link.peer.datagrams == total)
