"""Recordings with known motion, made without the project's simulator."""

import numpy as np

from csiwatch import Recording


def synthetic(moves=(), *, seconds=15, rate=100, subcarriers=30, rx=2, noise=0.02, seed=0):
    """A few wandering echoes on a fixed channel."""
    rng = np.random.default_rng(seed)
    times = np.arange(round(seconds * rate)) / rate
    moved = sum((np.clip(times, start, end) - start for start, end in moves), 0 * times)
    place = np.linspace(0, 1, subcarriers)[:, None]

    def path():
        return np.exp(2j * np.pi * (place * rng.uniform(0.3, 2.5) + rng.random(rx)))

    csi = np.tile(1 + 0.4 * path(), (len(times), 1, 1))
    for _ in range(4):
        turns = rng.uniform(-9, 9) * moved + 0.5 * np.sin(rng.uniform(3, 9) * moved)
        csi += 0.07 * path() * np.exp(2j * np.pi * turns)[:, None, None]
    csi += noise * (rng.normal(size=csi.shape) + 1j * rng.normal(size=csi.shape))
    return Recording(csi * np.exp(2j * np.pi * rng.random((len(times), 1, 1))), times)


def edges(intervals):
    return [edge for interval in intervals for edge in (interval.start, interval.end)]


def changed(recording, csi):
    return Recording(csi, recording.times)


def ripple(rng, count):
    return np.sin(np.linspace(0, 1, 30) * rng.uniform(3, 12, (count, 1)) + rng.random((count, 1)))
