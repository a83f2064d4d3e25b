"""CSI in memory: a whole capture, or one chunk of a stream."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from csiwatch.arrays import Floats, Indices, join_padded
from csiwatch.errors import InputError
from csiwatch.intervals import Interval, Timed
from csiwatch.preview import COLUMNS, html_preview
from csiwatch.wording import counted

_Number = TypeVar("_Number", bound=np.generic)

GAP_S = 1.5
"""A longer silence between two packets is a gap: nothing is known about that time."""

LEAST_OBSERVED_S = 1.0
"""Less time than this says nothing about motion."""


@dataclass(frozen=True)
class Source:
    """Where a recording came from, and what its reader left out."""

    format: str = "array"
    sender: str | None = None
    senders: Mapping[str, int] = field(default_factory=dict)
    """The number of packets from each sender, the chosen one included."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """Counts of what was not used, by cause."""
    notes: Sequence[str] = ()
    """Sentences about choices and repairs that a user should hear of."""
    start_unix: float | None = None
    """Wall-clock time of second 0, where the source has it."""
    carrier_hz: float | None = None
    """The frequency of the channel, where the capture states it."""


class Recording:
    """CSI packets from one sender, and the time of each.

    `np.asarray(recording)` is its `csi`. A slice or a mask picks packets.

    Args:
        csi: `[packet, subcarrier, rx, tx]`, kept as complex64, or as float32 if they are real
            amplitudes. The last two axes may be left out. An antenna or stream that a packet lacks
            is all zeros.
        times: `[packet]`, in seconds, never decreasing. Results are on this clock. `read` starts it
            at the file's first packet of any sender.
        rate: Packets a second, in place of `times`. The first packet is then at 0.
        subcarriers: `[subcarrier]`, each one's number from the channel's centre, ascending; None
            where a file does not show them. `read` leaves out null, guard and junk subcarriers.
        rssi: `[packet]`, received power in dBm, with NaN for a packet without it; or None.
        source: Its `format`, the chosen `sender`, the packets of all `senders`, what was `skipped`
            by cause, `notes` for the user, `start_unix` and `carrier_hz`.

    Example:
        >>> Recording(np.ones((200, 52)), rate=100).csi.shape
        (200, 52, 1, 1)
    """

    def __init__(
        self,
        csi: ArrayLike,
        times: ArrayLike | None = None,
        *,
        rate: float | None = None,
        subcarriers: ArrayLike | None = None,
        rssi: ArrayLike | None = None,
        source: Source | None = None,
    ) -> None:
        self.csi = csi
        values = self._csi
        if (times is None) == (rate is None):
            raise InputError("an array has no clock: give either its times or its rate")
        if times is None:
            if not (rate and 0 < rate < np.inf):
                raise InputError(f"the rate must be above 0 packets a second, not {rate}")
            times = np.arange(len(values)) / rate
        self.times: NDArray[np.float64] = _vector("times", times, np.float64, len(values))
        if len(values) and not _is_clock(self.times):
            raise InputError("times must be finite and must never decrease")
        self.subcarriers: NDArray[np.int32] | None = None
        if subcarriers is not None:
            self.subcarriers = _vector("subcarriers", subcarriers, np.int32, self.csi.shape[1])
        self.rssi: NDArray[np.float32] | None = None
        if rssi is not None:
            self.rssi = _vector("rssi", rssi, np.float32, len(values))
        self.source = source or Source()

    @property
    def csi(self) -> NDArray[np.complex64 | np.float32]:
        """Values that are assigned are converted too: kernels rely on their type and layout."""
        return self._csi

    @csi.setter
    def csi(self, csi: ArrayLike) -> None:
        values = np.asarray(csi)
        if values.dtype.kind not in "iufc" or not 2 <= values.ndim <= 4 or 0 in values.shape[1:]:
            raise InputError(
                "CSI must be numbers shaped [packet, subcarrier, rx, tx], "
                f"not {values.dtype} shaped {values.shape}"
            )
        values = values.reshape(values.shape + (1,) * (4 - values.ndim))
        self._csi: NDArray[np.complex64 | np.float32] = np.ascontiguousarray(
            values, np.complex64 if values.dtype.kind == "c" else np.float32
        )

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, packets: slice | NDArray[np.bool_ | np.integer]) -> Recording:
        """Some of the packets, on the same clock."""
        if isinstance(packets, tuple | int | np.integer):
            raise InputError("index a Recording with a slice or a mask; its values are in .csi")
        return Recording(
            self.csi[packets],
            self.times[packets],
            subcarriers=self.subcarriers,
            rssi=None if self.rssi is None else self.rssi[packets],
            source=self.source,
        )

    def __repr__(self) -> str:
        shape = " x ".join(map(str, self.csi.shape))
        return f"<Recording {self.source.format}, {shape}, {self.duration:.2f} s>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.csi, dtype, copy=copy)

    def _repr_html_(self) -> str:
        """For notebooks."""
        is_complex, source = self.csi.dtype.kind == "c", self.source
        facts = [
            ("Recording", " from ".join(filter(None, (source.format, source.sender)))),
            ("packets", f"{len(self)} in {self.duration:.2f} s, {self.rate:.1f} a second"),
            ("each", "{} subcarriers x {} rx x {} tx".format(*self.csi.shape[1:])),
            ("values", "complex" if is_complex else "real"),
            ("gaps", len(self.gaps())),
            *(("skipped", it) for it in counted(source.skipped)),
            *(("note", note) for note in source.notes),
        ]
        if not len(self):
            return html_preview(facts, np.empty((0, 0)), "")
        moments = np.linspace(self.times[0], self.times[-1], COLUMNS)
        shown = np.searchsorted(self.times, moments, "right") - 1
        values = self.csi[shown, :, :, 0].mT.reshape(COLUMNS, -1)
        image = np.abs(values) if is_complex else values.real
        image[moments - self.times[shown] > GAP_S] = np.nan
        caption = f"{'Amplitudes' if is_complex else 'Values'} of each antenna's subcarriers, "
        return html_preview(facts, image.T, f"{caption}{moments[0]:.2f} to {moments[-1]:.2f} s")

    @property
    def duration(self) -> float:
        """Seconds from the first packet to the last."""
        return float(self.times[-1] - self.times[0]) if len(self) else 0.0

    @property
    def rate(self) -> float:
        """Mean packets a second outside gaps; 0 if there are too few to tell."""
        return rate_of(self.times)

    @property
    def measured(self) -> NDArray[np.bool_]:
        """`[packet, rx, tx]`: which antennas and streams each packet has."""
        # One subcarrier settles nearly all of them, at a small part of the cost.
        measured: NDArray[np.bool_] = self.csi[:, self.csi.shape[1] // 3] != 0
        unsure = np.zeros(len(self), np.bool_)
        unsure[np.flatnonzero(~measured) // math.prod(measured.shape[1:])] = True
        measured[unsure] = self.csi[unsure].any(axis=1)
        return measured

    def gaps(self) -> list[Interval]:
        """The silences longer than `GAP_S`."""
        return gaps_in(self.times)

    def with_values(self, csi: ArrayLike) -> Recording:
        """The same packets, with other CSI of the same shape."""
        return Recording(
            csi, self.times, subcarriers=self.subcarriers, rssi=self.rssi, source=self.source
        )

    def shifted(self, seconds: float) -> Recording:
        """The same packets with `seconds` added to their times, at the same wall-clock time."""
        moved = copy(self)
        moved.times = self.times + seconds
        if (start_unix := self.source.start_unix) is not None:
            moved.source = replace(self.source, start_unix=start_unix - seconds)
        return moved

    def between(self, start: float | Timed, end: float = np.inf) -> Recording:
        """The packets from `start` to `end`, both included, or those of an `Interval`.

        A `Verdict` or a span of presence will do as well.
        """
        if isinstance(start, Timed):
            return self.between(start.start, start.end)
        return self[np.searchsorted(self.times, start) : np.searchsorted(self.times, end, "right")]

    @staticmethod
    def join(chunks: Sequence[Recording]) -> Recording:
        """Consecutive chunks as one recording, with room for every antenna and stream."""
        if len({chunk.csi.shape[1] for chunk in chunks}) != 1:
            raise InputError("only chunks with the same subcarriers can be joined")
        levels = [chunk.rssi for chunk in chunks if chunk.rssi is not None]
        return Recording(
            join_padded([chunk.csi for chunk in chunks]),
            np.concatenate([chunk.times for chunk in chunks]),
            subcarriers=chunks[-1].subcarriers,
            rssi=np.concatenate(levels) if len(levels) == len(chunks) else None,
            source=chunks[-1].source,
        )


class Silence(NamedTuple):
    """Stands among a stream's chunks: its clock has come this far, with other senders' packets."""

    until: float

    def shifted(self, seconds: float) -> Silence:
        return Silence(self.until + seconds)


Chunk = Recording | Silence


def packets_of(chunks: Iterable[Chunk]) -> list[Recording]:
    """The chunks that have any."""
    return [it for it in chunks if isinstance(it, Recording) and len(it)]


def join_commonest(chunks: Sequence[Recording]) -> Recording:
    """Those of the chunks that have as many subcarriers as most packets do, joined."""
    packets: Counter[int] = Counter()
    for chunk in chunks:
        packets[chunk.csi.shape[1]] += len(chunk)
    width = max(packets, key=packets.__getitem__)
    return Recording.join([chunk for chunk in chunks if chunk.csi.shape[1] == width])


def after_gaps(times: Floats) -> Indices:
    """The packets that end a gap, which is where `np.split` must cut."""
    return np.flatnonzero(np.diff(times) > GAP_S) + 1


@dataclass(frozen=True, eq=False)
class View:
    """One link's packets of one motion interval."""

    motion: Recording
    link: str = ""
    """Keeps links apart that may look alike. Captures in files have none, and match any."""
    still: Recording | None = None
    """Packets from just before the motion, in which nobody moved."""
    cut: bool = False
    """The signal was lost at its start or its end, so a part of the motion was not seen."""
    is_piece: bool = False
    """It is cut from motion that lasted too long for one walk."""

    @classmethod
    def of(cls, walk: Recording | View) -> View:
        """Of an interval that is already cut out."""
        return walk if isinstance(walk, View) else cls(walk)

    @property
    def span(self) -> tuple[float, float]:
        times = self.motion.times
        return (float(times[0]), float(times[-1])) if len(times) else (0.0, 0.0)


def gaps_in(times: Floats) -> list[Interval]:
    return [Interval(*times[i - 1 : i + 1].tolist()) for i in after_gaps(times)]


def rate_of(times: Floats) -> float:
    steps = np.diff(times)
    heard = steps[steps <= GAP_S]
    return float(1 / heard.mean()) if heard.any() else 0.0


def observed_s(times: Floats) -> float:
    """The seconds outside gaps."""
    steps = np.diff(times)
    return float(steps[steps <= GAP_S].sum())


def _is_clock(times: NDArray[np.float64]) -> bool:
    in_order = np.count_nonzero(times[1:] >= times[:-1]) == len(times) - 1  # which NaN never is
    return bool(in_order) and math.isfinite(times[0]) and math.isfinite(times[-1])


def check_lengths(recording: Recording) -> None:
    """For kernels, which check no index: `csi` or `times` may have been assigned alone."""
    if (packets := len(recording.csi)) != len(recording):
        raise InputError(f"the CSI has {packets} packets, but there are {len(recording)} times")


def _vector(name: str, values: ArrayLike, dtype: type[_Number], length: int) -> NDArray[_Number]:
    vector = np.asarray(values)
    if vector.shape != (length,) or vector.dtype.kind not in "iuf":
        raise InputError(
            f"{name} must be {length} numbers to match the CSI, "
            f"not {vector.dtype} shaped {vector.shape}"
        )
    return np.ascontiguousarray(vector, dtype)
