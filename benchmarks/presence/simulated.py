"""Nights, days and departures in the simulator. Low packet rates keep the long ones quick."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.presence.scoring import cells, score, throughout
from csiwatch.recording import Recording
from csiwatch.simulation import Home, Scene, rest

_RADIOS = ("esp32", "intel")
_RATE = 20.0
_HOUR_S = 3600.0


def pieces(recording: Recording, seconds: float) -> Iterator[Recording]:
    edges = np.searchsorted(recording.times, np.arange(0, recording.duration + seconds, seconds))
    return (recording[a:b] for a, b in zip(edges, [*edges[1:], len(recording)], strict=True))


def sleepers(first_seed: int) -> str:
    """Five nights of 8 h on each radio at 20 packets/s. The sleeper is asleep from the start."""
    return _resting(first_seed, "sleeping", 8 * _HOUR_S, 5)


def sitters(first_seed: int) -> str:
    """Ten half hours on each radio at 20 packets/s, with a fidget about every 90 s."""
    return _resting(first_seed, "sitting", _HOUR_S / 2, 10)


def _resting(first_seed: int, posture: str, duration: float, count: int) -> str:
    rows = []
    for index, radio in enumerate(_RADIOS):
        scores = []
        for seed in range(first_seed + index * count, first_seed + (index + 1) * count):
            scene = rest(seed, posture=posture, duration=duration, radio=radio, rate=_RATE)
            scores.append(score(scene.chunks(), scene.labels("").spans))
        each = ", ".join(cells(it, "held_percent")[0] for it in scores)
        rows.append([radio, *cells(scores, "held_percent", "rate_error_per_min"), each])
    return table(["Radio", "Held %", "Median rate error", "Held % of each"], rows)


def fans(first_seed: int) -> str:
    """An empty room with a running fan at 20 packets/s: a day in each of three homes a radio."""
    rows = []
    for number, radio in enumerate(3 * _RADIOS):
        scene = Home(first_seed + number, radio=radio, rate=_RATE).timeline(
            24 * _HOUR_S, people=[], fan=True
        )
        shares: Counter[str] = Counter()
        for span in csiwatch.presence(scene.chunks()):
            shares.update({span.state: 100 * (span.end - span.start) / scene.duration})
        rows.append([radio, *(f"{shares[it]:.2f}" for it in ("moving", "still", "empty"))])
    return table(["Radio", "Moving %", "Still %", "Empty %"], rows)


def clearing(first_seed: int) -> str:
    """Seconds from a sitter going out of the door until the pipeline gives the event `empty`.

    It is fed a second at a time, and the delay is on that clock. 20 rooms for each row.
    """
    rows = []
    for row, (radio, rate) in enumerate(product(_RADIOS, (10, 20, 100))):
        seeds = range(first_seed + 20 * row, first_seed + 20 * (row + 1))
        scenes = (rest(seed, duration=200, leaves=90, radio=radio, rate=rate) for seed in seeds)
        delays = np.array([*map(_clearing_delay, scenes)])
        within = f"{(delays <= 45).sum()} of {len(delays)}"
        rows.append([radio, str(rate), f"{np.median(delays):.1f}", f"{delays.max():.1f}", within])
    return table(["Radio", "Packets/s", "Median s", "Longest s", "Within 45 s"], rows)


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
        seconds: Counter[str] = Counter()
        for recording in sleeping:
            noise = rng.normal(0, share * np.abs(recording.csi).mean(), (*recording.csi.shape, 2))
            noisy = Recording(recording.csi + noise.view(complex)[..., 0], recording.times)
            for start, end, state, _ in csiwatch.presence(noisy):
                seconds.update({state: max(end - max(start, 30), 0)})
        states = ("moving", "still", "unknown", "empty")
        shares = (f"{100 * seconds[it] / sum(seconds.values()):.0f}" for it in states)
        rows.append([f"{100 * share:g}", *shares])
    return table(
        ["Noise added, % of amplitude", "Moving %", "Still %", "Unknown %", "Empty %"], rows
    )
