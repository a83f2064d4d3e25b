"""Nights, days and departures in the simulator."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.presence.scoring import cells, score, throughout
from csiwatch.presence_detection import PresenceSpan
from csiwatch.recording import Recording
from csiwatch.simulation import Home, Scene, rest

_RADIOS = ("esp32", "intel")
_RATE = 20.0
_HOUR_S = 3600.0


def pieces(recording: Recording, seconds: float) -> Iterator[Recording]:
    edges = np.searchsorted(recording.times, np.arange(0, recording.duration + seconds, seconds))
    return (recording[a:b] for a, b in zip(edges, [*edges[1:], len(recording)], strict=True))


def _shares(spans: Iterable[PresenceSpan], start: float, end: float) -> list[float]:
    """% of the time that is held, `unknown` and `empty`."""
    seconds: Counter[str] = Counter()
    for span in spans:
        seconds.update({span.state: max(min(span.end, end) - max(span.start, start), 0)})
    parts = (seconds["moving"] + seconds["still"], seconds["unknown"], seconds["empty"])
    return [100 * part / sum(parts) for part in parts]


def sleepers(first_seed: int) -> str:
    """Ten nights of 8 h for each row. The sleeper is asleep from the start."""
    links = [("esp32", 20), ("esp32", 100), ("intel", 20)]
    return _resting(first_seed, links, 10, posture="sleeping", duration=8 * _HOUR_S)


def sitters(first_seed: int) -> str:
    """Ten minutes in 40 rooms for each row. The sitter walks in after a minute, and fidgets."""
    links = [*product(_RADIOS, (10, 20, 100))]
    return _resting(first_seed, links, 40, posture="sitting", duration=660, arrives=60)


def _resting(first_seed: int, links: Sequence[tuple[str, int]], count: int, **scene) -> str:
    rows = []
    for row, (radio, rate) in enumerate(links):
        shares = []
        for seed in range(first_seed + row * count, first_seed + (row + 1) * count):
            spans = csiwatch.presence(rest(seed, radio=radio, rate=rate, **scene).chunks())
            shares.append(_shares(spans, scene.get("arrives", 0) + 30, scene["duration"]))
        rows.append([radio, str(rate), *np.mean(shares, axis=0), min(shares)[0]])
    return table(["Radio", "Packets/s", "Held %", "Unknown %", "Empty %", "Least held %"], rows)


def fans(first_seed: int) -> str:
    """An empty room with a running fan at 20 packets/s: a day in each of three homes a radio."""
    rows = []
    for number, radio in enumerate(3 * _RADIOS):
        scene = Home(first_seed + number, radio=radio, rate=_RATE).timeline(
            24 * _HOUR_S, people=[], fan=True
        )
        rows.append([radio, *_shares(csiwatch.presence(scene.chunks()), 30, scene.duration)])
    return table(["Radio", "Occupied %", "Unknown %", "Empty %"], rows)


def starts(first_seed: int) -> str:
    """The first 400 s in 200 empty rooms a radio, at 20 packets/s.

    Breathing is believed most readily after a start or a walk, so noise passes for it most here.
    """
    rows = []
    for row, radio in enumerate(_RADIOS):
        seeds = range(first_seed + 200 * row, first_seed + 200 * (row + 1))
        scenes = (Home(seed, radio=radio, rate=_RATE).timeline(400, people=[]) for seed in seeds)
        shares = np.array([_shares(csiwatch.presence(it.chunks()), 30, 400) for it in scenes])
        rows.append([radio, *shares.mean(axis=0), np.count_nonzero(shares[:, 0])])
    return table(["Radio", "Occupied %", "Unknown %", "Empty %", "Rooms ever occupied"], rows)


def clearing(first_seed: int) -> str:
    """Seconds from a sitter going out of the door until the pipeline gives the event `empty`.

    It is fed a second at a time, and the delay is on that clock. Each row has 20 rooms in which
    the sitter came in two minutes before, and 20 in which they were there from the start.
    """
    rows = []
    for row, (radio, rate) in enumerate(product(_RADIOS, (10, 20, 100))):
        seeds = range(first_seed + 20 * row, first_seed + 20 * (row + 1))
        visit = partial(rest, duration=290, leaves=180, radio=radio, rate=rate)
        delays = np.array(
            [[_clearing_delay(visit(seed, arrives=it)) for seed in seeds] for it in (60, None)]
        )
        rows.append([radio, str(rate), f"{np.median(delays):.1f}", *(delays <= 45).sum(axis=1)])
    header = ["Radio", "Packets/s", "Median s", "Within 45 s: came in", "There from the start"]
    return table(header, rows)


def _clearing_delay(scene: Scene) -> float:
    left, pipeline = scene.stays[0].interval.end, csiwatch.Pipeline(presence=True)
    for chunk in pieces(scene.record(), 1.0):
        pipeline.push(chunk)
        if pipeline.presence == "empty" and pipeline.last_time > left:
            return pipeline.last_time - left
    return np.inf


def switching(first_seed: int) -> str:
    """False % in 5 minutes of 6 empty rooms whose channel is switched between smooth shapes.

    The columns give how much the shapes differ. What passes for motion counts too.
    """
    sizes, rows = (0.01, 0.03, 0.1, 0.3), []
    homes = [Home(first_seed + n, radio=radio, rate=_RATE) for n, radio in enumerate(3 * _RADIOS)]
    empties = [home.timeline(300, people=[]).record() for home in homes]
    rng = np.random.default_rng(first_seed)
    patterns = {
        "3 shapes, drawn for each packet": lambda t: rng.integers(0, 3, len(t)),
        "4 shapes, drawn every 0.3 s": lambda t: rng.integers(0, 4, 1001)[(t / 0.3).astype(int)],
        "2 shapes, 2 s each in turn": lambda t: t // 2 % 2,
        "A second shape for 0.5 s in every 5": lambda t: t % 5 < 0.5,
    }
    for name, pattern in patterns.items():
        row = [name]
        for size in sizes:
            switched = (_switched(it, pattern(it.times).astype(int), size, rng) for it in empties)
            row += cells(
                (score([it], throughout("empty", 300)) for it in switched), "false_percent"
            )
        rows.append(row)
    return table(["Switching", *(f"{100 * size:g} %" for size in sizes)], rows)


def _switched(
    recording: Recording, states: np.ndarray, size: float, rng: np.random.Generator
) -> Recording:
    _, width, rx, _ = recording.csi.shape
    echoes = np.exp(-2j * np.pi * np.outer(np.linspace(0, 0.8, width), (1, 2, 3)))
    shapes = 1 + size * echoes @ rng.normal(0, 6**-0.5, (4, 3, rx, 2)).view(complex)[..., 0]
    return Recording(recording.csi * shapes[states, ..., None], recording.times)


def noisy_links(first_seed: int) -> str:
    """A sleeper in 20 rooms for 2 minutes, on an ESP32 at 10 packets/s with noise added."""
    rng, rows = np.random.default_rng(first_seed), []
    sleeping = [
        rest(first_seed + n, posture="sleeping", duration=120, radio="esp32", rate=10).record()
        for n in range(20)
    ]
    for share in (0, 0.03, 0.06, 0.09, 0.12, 0.2):
        shares = []
        for recording in sleeping:
            noise = rng.normal(0, share * np.abs(recording.csi).mean(), (*recording.csi.shape, 2))
            noisy = Recording(recording.csi + noise.view(complex)[..., 0], recording.times)
            shares.append(_shares(csiwatch.presence(noisy), 30, 120))
        rows.append([f"{100 * share:g}", *np.mean(shares, axis=0)])
    return table(["Noise added, % of amplitude", "Held %", "Unknown %", "Empty %"], rows)
