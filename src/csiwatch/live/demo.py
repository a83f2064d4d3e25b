"""A monitor of a simulated home: people cross a hall and a kitchen, and sit in a living room."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from csiwatch.live.clock import in_steps
from csiwatch.live.config import Config, LinkConfig
from csiwatch.live.monitor import Monitor
from csiwatch.live.sources import Replay
from csiwatch.offline import find_walks
from csiwatch.recording import Recording, View
from csiwatch.simulation import Home, rest
from csiwatch.site.people import ENOUGH_WALKS
from csiwatch.site.site import Site

SHOWCASE_SEED = 5
"""Chosen because all verdicts occur in this home. In most, more walks are undecided."""

_RESIDENTS = ("Ada", "Ben")
_STRANGER = len(_RESIDENTS)
# Who comes to a room in turn, how often they cross it, and for how long it then stays empty.
_STAYS = {
    "hall": ((1, 3, 50), (_STRANGER, 5, 120), (0, 5, 120)),
    "kitchen": ((0, 5, 120), (1, 4, 120)),
}
_STILL_S = 3.5
_FLAKY_ROOM, _OUTAGE_S = "kitchen", 12.0  # its board is silent for so long after each round


def demo_monitor(seed: int, site: Path, *, port: int | None = None, speed: float = 1.0) -> Monitor:
    """Enrols the residents if the site has none. Whoever else is enrolled is the stranger."""

    def enrolling(room: str) -> int | None:
        assert monitor.residents
        if not (batch := monitor.residents.enrolment.awaited_in(room)):
            return None
        return _RESIDENTS.index(batch.name) if batch.name in _RESIDENTS else _STRANGER

    halls = {room: Home(seed, hall=number) for number, room in enumerate(_STAYS)}
    if not Site(site).people():
        _enrol(Site(site), halls)
    streams = {room: _passages(room, home, enrolling) for room, home in halls.items()}
    streams["living_room"] = _sitter(seed)
    links = [LinkConfig(it, "simulation", speed=speed, verdicts=it in halls) for it in streams]
    address = None if port is None else str(port)
    monitor = Monitor(
        Config(links, name="demo", site=site, dashboard=address, exit_delay_s=15, entry_delay_s=15),
        sources={room: Replay(stream, speed=speed) for room, stream in streams.items()},
    )
    return monitor


def _enrol(site: Site, halls: dict[str, Home]) -> None:
    for number, name in enumerate(_RESIDENTS):
        walks: list[View] = []
        for room, home in halls.items():
            for take in range(ENOUGH_WALKS):
                packets = home.walk(number, take=take, still_s=_STILL_S).record()
                walks += find_walks(packets, link=room)
        site.enroll_walk(name, *walks)


def _passages(room: str, home: Home, enrolling: Callable[[str], int | None]) -> Iterator[Recording]:
    elapsed = 0.0
    turns = [
        (walker, empty_s if crossing == crossings - 1 else 0)
        for walker, crossings, empty_s in _STAYS[room]
        for crossing in range(crossings)
    ]
    for take in count(ENOUGH_WALKS):
        turn = (take - ENOUGH_WALKS) % len(turns)
        walker, pause_s = turns[turn]
        if (pupil := enrolling(room)) is not None:
            walker = pupil
        walk = home.walk(walker, take=take, still_s=_STILL_S)
        played_s = 0.0
        chunks = replace(walk, duration=walk.duration + pause_s).chunks()
        for second in (second for chunk in chunks for second in in_steps(chunk, 1.0)):
            if played_s > walk.duration and enrolling(room) is not None:
                break
            played_s = float(second.times[-1])
            yield second.shifted(elapsed)
        elapsed += played_s + 1 / home.radio.rate
        if (room, turn) == (_FLAKY_ROOM, len(turns) - 1) and enrolling(room) is None:
            elapsed += _OUTAGE_S


def _sitter(seed: int) -> Iterator[Recording]:
    scene = rest(seed, duration=300, arrives=8, leaves=190, rate=30)
    for turn in count():
        for chunk in scene.chunks():
            yield chunk.between(0, scene.duration).shifted(turn * scene.duration)
