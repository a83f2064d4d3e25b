"""Finding walks in a recording, and splitting each into the room's part and the walker's."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.recording import Recording

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
_Result = TypeVar("_Result")

SHORTEST_S = 1.0
LONGEST_S = 25.0
PIECE_S = 10.0
"""Motion that lasts longer than `LONGEST_S` is cut into walks of about this length."""
_HINDSIGHT_S = 30.0  # well over what the segmenter takes to settle a start
_FEWEST_PACKETS = 10
_HIGHEST_RATE = 500.0


@dataclass(frozen=True)
class Layout:
    """The shape of a radio's packets."""

    subcarriers: int
    links: tuple[tuple[int, int], ...]
    """The `(rx, tx)` pairs that are measured."""

    def __str__(self) -> str:
        rx, tx = ({link[side] + 1 for link in self.links} for side in (0, 1))
        antennas = ", ".join(map(str, sorted(rx)))
        return f"{self.subcarriers} subcarriers, antennas {antennas}, {len(tx)} stream(s)"


@dataclass(frozen=True, eq=False)
class Walk:
    """One stretch of motion. Encoders see `relative`; only the link check sees `profile`."""

    times: Floats
    """`[packet]`, seconds from the first packet."""
    relative: Floats
    """`[packet, link, subcarrier]`: amplitude over its mean, so that fixed gains cancel."""
    profile: Floats
    """`[link, subcarrier]`: the mean amplitude."""
    layout: Layout
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def rate(self) -> float:
        return (len(self.times) - 1) / self.duration

    def derived(self, compute: Callable[[Walk], _Result]) -> _Result:
        """`compute(self)`, worked out once however many folds and draws ask for it."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: _Result = self._derived[compute]
        return result

    def windows(self, seconds: float, hop: float) -> list[slice]:
        """Overlapping runs of packets that cover the walk; a short walk is one run."""
        spare = max(self.duration - seconds, 0)
        starts = np.linspace(0, spare, round(spare / hop) + 1)
        if len(starts) == 1:
            return [slice(None)]
        edges = np.searchsorted(self.times, np.column_stack([starts, starts + seconds]))
        return [slice(*edge) for edge in edges if edge[1] - edge[0] > 2] or [slice(None)]


def find_walks(recording: Recording) -> list[Recording]:
    """The recording's motion intervals, with long ones cut into pieces."""
    return list(stream_walks([recording]))


def stream_walks(
    chunks: Iterable[Recording], *, on_gap: Callable[[Interval], None] | None = None
) -> Iterator[Recording]:
    """`find_walks` on consecutive chunks, of which only those with motion stay in memory."""
    from csiwatch.motion import Segmenter  # loads Numba, which listing or forgetting never needs

    segmenter = Segmenter(on_gap=on_gap)
    history: deque[Recording] = deque()
    for chunk in filter(len, chunks):
        history.append(chunk)
        yield from _cut_out(segmenter.push(chunk), history)
        start = segmenter.moving_since
        needed = (chunk.times[0] if start is None else start) - _HINDSIGHT_S
        while history[0].times[-1] < needed:
            history.popleft()
    yield from _cut_out(segmenter.finish(), history)


def _cut_out(intervals: list[Interval], chunks: Sequence[Recording]) -> Iterator[Recording]:
    pieces = (piece for interval in intervals for piece in _pieces(interval))
    return filter(None, (packets_in(piece, chunks) for piece in pieces))


def packets_in(span: Interval, chunks: Iterable[Recording]) -> Recording | None:
    """A copy of the packets that consecutive chunks have within `span`, if there are any."""
    near = (c for c in chunks if c.times[0] <= span.end and c.times[-1] >= span.start)
    parts = [part for chunk in near if len(part := chunk.between(span.start, span.end))]
    if not parts:
        return None
    # Packets on both sides of a change of subcarriers can share an instant.
    width = parts[len(parts) // 2].csi.shape[1]
    return Recording.join([part for part in parts if part.csi.shape[1] == width])


def _pieces(interval: Interval) -> list[Interval]:
    count = round(interval.duration / PIECE_S) if interval.duration > LONGEST_S else 1
    edges = np.linspace(interval.start, interval.end, count + 1).tolist()
    return list(map(Interval, edges, edges[1:]))


def layout_of(recording: Recording) -> Layout:
    """The shape that most of the packets have."""
    measured = recording.measured
    measured = measured[measured.any(axis=(1, 2))]
    if not len(measured):
        raise InputError("the radio measured nothing")
    if not (measured == measured[0]).all():
        shapes, counts = np.unique(measured, axis=0, return_counts=True)
        measured = shapes[[counts.argmax()]]
    links = tuple((rx, tx) for rx, tx in np.argwhere(measured[0]).tolist())
    return Layout(recording.csi.shape[1], links)


class LayoutError(InputError):
    """A walk comes from another kind of radio than the one that it is compared with."""


def make_walk(motion: Recording, layout: Layout | None = None) -> Walk:
    """The packets of one motion interval that have `layout`, by default the commonest.

    Raises:
        InputError: with the reason, if they are no usable walk.
    """
    _check_length(motion.times)
    if motion.gaps():
        raise InputError("the signal is lost for part of it")
    layout = layout or layout_of(motion)
    chosen = np.flatnonzero(_has_layout(motion, layout))
    if len(chosen) < len(motion) / 4:
        raise LayoutError(f"the radio gives {layout_of(motion)}, but the site has {layout}")
    chosen = chosen[:: math.ceil(len(chosen) / motion.duration / _HIGHEST_RATE)]
    rx, tx = np.transpose(layout.links)
    amplitude = np.abs(motion.csi[chosen]).transpose(0, 2, 3, 1)[:, rx, tx]
    finite = np.isfinite(amplitude).all(axis=(1, 2))
    amplitude, times = amplitude[finite], motion.times[chosen[finite]]
    _check_length(times)
    profile = amplitude.mean(axis=0, dtype=np.float64).astype(np.float32)
    relative = np.divide(amplitude, profile, out=np.ones_like(amplitude), where=profile > 0)
    if not np.ptp(amplitude, axis=0).any():
        raise InputError("the radio repeats one packet")
    return Walk(times - times[0], np.ascontiguousarray(relative), profile, layout)


def _has_layout(motion: Recording, layout: Layout) -> NDArray[np.bool_]:
    _, subcarriers, *extent = motion.csi.shape
    if subcarriers != layout.subcarriers or (np.max(layout.links, axis=0) >= extent).any():
        return np.zeros(len(motion), bool)
    wanted = np.zeros(extent, bool)
    wanted[*np.transpose(layout.links)] = True
    return np.asarray((motion.measured == wanted).all(axis=(1, 2)))


def _check_length(times: Floats) -> None:
    if len(times) < _FEWEST_PACKETS or times[-1] - times[0] < SHORTEST_S:
        raise InputError(
            f"too short for a walk, which needs {SHORTEST_S:g} s and {_FEWEST_PACKETS} packets"
        )
