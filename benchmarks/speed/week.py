"""A week of the monitor, as fast as it takes it. `benchmarks.speed.live` prints this."""

import gc
import logging
import tempfile
import threading
from collections import Counter
from pathlib import Path

import psutil

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import SEED
from csiwatch.live.config import Config, LinkConfig, RoomConfig
from csiwatch.live.monitor import Monitor
from csiwatch.live.sources import LiveSource
from csiwatch.simulation import Home
from csiwatch.site.database import FILE_NAME

_DAY_S, _LOOP_S, _CHUNK_S = 86_400, 1800, 60


class Looped(LiveSource):
    """The same half hour again and again, on one clock, and level with the other links."""

    endless = False

    def __init__(self, recording: csiwatch.Recording, days: int, level: threading.Barrier) -> None:
        starts = range(0, _LOOP_S, _CHUNK_S)
        self._chunks = [recording.between(at, at + _CHUNK_S - 1e-6) for at in starts]
        self._days, self._level = days, level

    def read(self, stop):
        for origin in range(0, self._days * _DAY_S, _LOOP_S):
            for chunk in self._chunks:
                self._level.wait()
                yield csiwatch.Recording(chunk.csi.copy(), chunk.times + origin)


def report(days: int, mqtt: str | None, links: int = 1, rate: int = 20) -> str:
    logging.disable(logging.WARNING)
    homes = {f"link-{n}": Home(SEED, radio="esp32", rate=rate, hall=n) for n in range(links)}
    level, rows, counts = threading.Barrier(links), [], Counter()
    sources = {
        name: Looped(home.timeline(_LOOP_S, pause_s=(300, 600)).record(), days, level)
        for name, home in homes.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        site = csiwatch.Site(folder)
        for person, name in enumerate(["Ada", "Bo"]):
            site.enroll(
                name, [homes["link-0"].walk(person, take=n, still_s=5).record() for n in range(10)]
            )
        config = Config(
            [LinkConfig(name, "simulation", silence_s=3600) for name in homes],
            rooms={"room": RoomConfig(tuple(homes))},
            site=Path(folder),
            mqtt=mqtt,
            dashboard="0",
        )
        with Monitor(config, sources=sources) as monitor:

            def note() -> None:
                gc.collect()
                stored = (site.folder / FILE_NAME).stat().st_size
                sizes = (f"{it / 1e6:.0f}" for it in (psutil.Process().memory_info().rss, stored))
                unsent = sum(receiver.unsent for receiver in monitor.dispatcher.receivers)
                rows.append([len(rows) + 1, counts.total(), counts["walk"], *sizes, unsent])

            for event in monitor.events():
                counts[event.kind] += 1
                if event.time_s >= (len(rows) + 1) * _DAY_S:
                    note()
            note()
    header = ["After day", "Events", "Walks", "Memory, MB", "Site, MB", "Queued for MQTT"]
    return f"{links} x esp32 at {rate}/s, with a site:\n\n{table(header, rows)}"
