"""A monitor of the simulated home."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from csiwatch.live.config import Config, LinkConfig
from csiwatch.live.monitor import Monitor
from csiwatch.live.sources import Replay
from csiwatch.recording import Recording
from csiwatch.simulation import Home

_STILL_S = 3.5


def demo_monitor(home: Home, site: Path, *, people: int, day: int, speed: float = 1.0) -> Monitor:
    """`people` cross the hall in turn for ever. The last, a stranger, is who an enrolment gets."""

    def walker(turn: int) -> int:
        is_enrolling = monitor.residents and monitor.residents.progress()
        return people - 1 if is_enrolling else turn % people

    config = Config([LinkConfig("simulated-hall", "simulation", speed=speed)], site=site)
    source = Replay(_passages(home, day, walker), speed=speed)
    monitor = Monitor(config, sources={config.links[0].name: source})
    return monitor


def _passages(home: Home, day: int, walker: Callable[[int], int]) -> Iterator[Recording]:
    elapsed = 0.0
    for turn in count():
        scene = home.walk(walker(turn), day=day, take=turn, still_s=_STILL_S)
        recording = scene.record().between(0, scene.duration)
        recording.times += elapsed
        elapsed += scene.duration
        yield recording
