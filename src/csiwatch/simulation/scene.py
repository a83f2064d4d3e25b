"""A room, a radio and what moves: everything that is needed to make a capture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from csiwatch.formats.labels import Labels, Span, write_labels
from csiwatch.intervals import Interval
from csiwatch.recording import Recording
from csiwatch.replacing import replacing
from csiwatch.simulation.channel import Channel, Mover
from csiwatch.simulation.radio import Radio, Receiver
from csiwatch.simulation.room import Room
from csiwatch.simulation.writers import WRITERS


@dataclass(frozen=True)
class Movement:
    """What somebody did, from the first instant of movement to the last."""

    interval: Interval
    action: str
    person: int = 0


@dataclass(frozen=True)
class TimeInRoom:
    """Somebody is in the room, and mostly keeps still."""

    interval: Interval
    breaths_per_min: float


@dataclass(frozen=True)
class Scene:
    """Nothing is computed until packets are asked for, and they are the same every time."""

    room: Room
    radio: Radio
    movers: Sequence[Mover]
    movements: Sequence[Movement]
    duration: float
    noise_seed: int
    stays: Sequence[TimeInRoom] = ()

    @property
    def truth(self) -> list[Interval]:
        """When people move."""
        return [movement.interval for movement in self.movements]

    def record(self) -> Recording:
        """The whole capture in memory."""
        return Recording.join(list(self.chunks()))

    def chunks(self) -> Iterator[Recording]:
        """The same packets, about 2,000 at a time."""
        chip, rng = self.radio.chip, np.random.default_rng(self.noise_seed)
        channel = Channel(
            self.room,
            carrier_hz=chip.carrier_hz,
            subcarriers=chip.subcarriers,
            antennas=chip.antennas,
        )
        receiver = Receiver(self.radio, channel.static, rng)
        always = Interval(-1.0, self.duration + 1)
        stays = np.array([(m.present or always).start for m in self.movers])
        leaves = np.array([(m.present or always).end for m in self.movers])
        for times in self.radio.arrivals(self.duration, rng):
            heard = np.tile(channel.static, (len(times), 1, 1))
            for index in np.flatnonzero((stays < times[-1]) & (leaves > times[0])).tolist():
                seen = slice(*np.searchsorted(times, (stays[index], leaves[index])))
                heard[seen] += channel.change(self.movers[index], times[seen])
            yield receiver.measure(heard, times)

    def capture(self) -> Iterator[bytes]:
        """The same packets as pieces of an Intel 5300 log or of an ESP32's serial output."""
        return WRITERS[self.radio.name](self.chunks())

    def labels(self, file: str) -> Labels:
        """The truth for a capture named `file`, with labels such as `person 2 walking`.

        A scene with stays has the truth of presence instead: `somebody` and `empty`.
        """
        if self.stays:
            edges = [0.0, *(t for s in self.stays for t in (s.interval.start, s.interval.end))]
            empty = zip(edges[::2], [*edges[1::2], self.duration], strict=True)
            spans = [Span(stay.interval, "somebody", stay.breaths_per_min) for stay in self.stays]
            spans += [Span(Interval(start, end), "empty") for start, end in empty if start < end]
            return Labels(file, sorted(spans), self.duration)
        spans = [Span(m.interval, f"person {m.person} {m.action}") for m in self.movements]
        return Labels(file, spans, self.duration)

    def write(self, path: str | PathLike[str], *, truth: str | PathLike[str] | None = None) -> None:
        """Write the capture, and a label file if `truth` names one. Missing folders are made."""
        for file in filter(None, (path, truth)):
            Path(file).parent.mkdir(parents=True, exist_ok=True)
        with replacing(Path(path)) as partial, partial.open("wb") as capture:
            capture.writelines(self.capture())
            if truth:
                write_labels(truth, [self.labels(Path(path).name)])
