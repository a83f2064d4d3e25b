"""Whether a motion that is still going on is somebody walking, and no robot or fan.

A walker's echo is both strong and fast. A cleaning robot's is slow, so the amplitudes stay close
to a straight line over a few hundredths of a second. A fan's is fast but steady, so it becomes
the background. Where packets are too far apart to follow a robot, strength alone decides.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from csiwatch.arrays import Floats, join_padded
from csiwatch.identity.walks import PIECE_S
from csiwatch.recording import GAP_S, Recording
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.spectra import dct_components


class FlickerLimits(NamedTuple):
    """A walk's flicker is above `least` and `rise` times the background, or above `strong`."""

    least: float = 1e-4
    rise: float = 2.5
    strong: float = 5e-3


class Onset(NamedTuple):
    began: float
    sure_at: float


_LAG_S = 0.018  # passes 15 to 40 Hz; a robot at 0.3 m/s makes at most 5 Hz, or 12 at 5.8 GHz
_REACH_S = 2 * GAP_S
_QUANTILE = 0.3  # bad packets, and those in another state of the channel, lie above it
_WINDOW_S, _HOP_S = 1.0, 0.25
_AHEAD_S = 0.7  # a motion is settled at least this far behind the packets, which need not wait
_SPELL_HOPS, _SPELLS = 32, 36  # the background is the peak of the calmest 8 s in about 5 minutes
_BRIEF_HOPS = 3  # no peak: the first windows after a gap have few packets
_APPROACH_S = 3.0  # a motion that began no longer ago than this is the walk's own beginning
_MOST_PACKETS = 20_000  # bounds memory even if the clock stands still


class WalkOnsets:
    """Tells when walks begin within the motions of a stream. Any chunking gives the same ones."""

    def __init__(self, sensitivity: float = 1.0, limits: FlickerLimits | None = None) -> None:
        self.sensitivity, self._limits = sensitivity, limits or FlickerLimits()
        self._meter = FlickerMeter()
        self._walking_at: deque[float] = deque()
        self._spell: list[float] = []
        self._peaks: deque[float] = deque(maxlen=_SPELLS)
        self._moving_since = self._next_from = math.inf

    def add(self, chunk: Recording) -> None:
        least, rise, strong = self._limits
        for end, flicker in self._meter.push(chunk):
            background = min(self._peaks, default=0.0)
            risen = background + (flicker - background) * self.sensitivity
            if risen > min(max(least, rise * background), strong):
                self._walking_at.append(end - _AHEAD_S)
            self._spell.append(flicker)
            if len(self._spell) == _SPELL_HOPS:
                self._peaks.append(sorted(self._spell)[-_BRIEF_HOPS - 1])
                self._spell.clear()

    def begin(self, start: float) -> None:
        self._moving_since = self._next_from = start

    def end(self) -> None:
        self._next_from = math.inf

    def until(self, settled: float) -> Iterator[Onset]:
        """The first walk of the open motion, and another at most every `PIECE_S`."""
        while self._walking_at and self._walking_at[0] <= settled:
            if (sure_at := self._walking_at.popleft()) >= self._next_from:
                self._next_from = sure_at + PIECE_S
                is_new = sure_at - self._moving_since <= _APPROACH_S
                began = self._moving_since if is_new else sure_at + _AHEAD_S - _WINDOW_S
                yield Onset(began, sure_at)


class FlickerMeter:
    """The power of the amplitudes' fast changes, as a share of the channel's, over each second."""

    def __init__(self) -> None:
        self._subcarriers = 0
        self._hop = -math.inf
        self._times = np.zeros(0)
        self._shapes: Floats = np.zeros((0, 0, 0, 0), np.float32)
        self._levels: Floats = np.zeros((0, 0, 0), np.float32)
        self._bends: Floats = np.zeros(0)

    def push(self, chunk: Recording) -> list[tuple[float, float]]:
        """The end and the flicker of each window that these packets complete."""
        if chunk.csi.shape[1] != self._subcarriers:
            self._subcarriers = chunk.csi.shape[1]
            self._keep(slice(0))
        shapes, levels = _shapes_and_levels(chunk)
        self._times = times = np.concatenate([self._times, chunk.times])
        self._shapes = join_padded([self._shapes, shapes])
        self._levels = join_padded([self._levels, levels])
        bends = _bends(times, self._shapes, self._levels, len(self._bends))
        self._bends = np.concatenate([self._bends, bends])

        hops = np.unique(np.floor(times / _HOP_S))
        windows = []
        for hop in hops[:-1][hops[:-1] > self._hop].tolist():
            self._hop, end = hop, (hop + 1) * _HOP_S
            within = self._bends[slice(*np.searchsorted(times, (end - _WINDOW_S, end)))]
            if len(known := np.sort(within[within > 0])):
                windows.append((end, float(known[int(_QUANTILE * len(known))])))
        needed = int(np.searchsorted(times, times[-1] - _REACH_S))
        self._keep(slice(max(needed, len(times) - _MOST_PACKETS), None))
        return windows

    def _keep(self, packets: slice) -> None:
        self._times, self._bends = self._times[packets], self._bends[packets]
        self._shapes, self._levels = self._shapes[packets], self._levels[packets]


def _shapes_and_levels(chunk: Recording) -> tuple[Floats, Floats]:
    """Gain-free amplitudes `[packet, rx, tx, cosine]`, and each antenna's mean amplitude."""
    amplitudes = np.abs(chunk.csi).transpose(0, 2, 3, 1)
    *antennas, subcarriers = amplitudes.shape
    rows = amplitudes.reshape(-1, subcarriers)
    cosines = dct_components(unit_mean(rows)[:, None], 1 + math.isqrt(subcarriers))
    levels = np.nan_to_num(rows.mean(axis=1), posinf=0.0)
    return cosines.reshape(*antennas, -1) / math.sqrt(subcarriers), levels.reshape(antennas)


def _bends(times: Floats, shapes: Floats, levels: Floats, first: int) -> Floats:
    """For each packet from `first` on, how far it and two earlier ones are from a straight line.

    White noise gives its own power. 0 means that there is nothing to compare.
    """
    late = np.arange(first, len(times))
    middle = np.searchsorted(times, times[late] - _LAG_S) - 1
    early = np.searchsorted(times, times[middle] - _LAG_S) - 1
    usable = (middle >= 0) & (early >= 0) & (times[late] - times[early] < _REACH_S)
    share = (times[middle] - times[early]) / np.where(usable, times[late] - times[early], np.inf)
    along = share.astype(np.float32)[:, None, None, None]
    off = shapes[middle] - shapes[early] - along * (shapes[late] - shapes[early])
    weights = np.minimum.reduce([levels[early], levels[middle], levels[late]], dtype=float) ** 2
    power = (weights * np.square(off).sum(axis=3)).sum(axis=(1, 2))
    total = weights.sum(axis=(1, 2)) * (1 + share**2 + (1 - share) ** 2)
    return np.asarray(power / np.where(usable & (total > 0), total, np.inf))
