"""A recording from named arrays: the CSI, and whatever clock, rate and senders stand beside it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.clock import check_rate, needed_rate
from csiwatch.formats.datasets.axes import NAMES, guess_axes, parse_axes
from csiwatch.formats.datasets.choice import choose_csi
from csiwatch.formats.datasets.clips import check_not_clips
from csiwatch.formats.datasets.containers import BLOCK_VALUES, Dataset, Variable
from csiwatch.formats.datasets.names import PACKET_LABEL, RSSI, is_clock_name, last_word
from csiwatch.formats.datasets.origins import find_senders
from csiwatch.formats.datasets.timing import Timing, best_timing, runs_backwards, shared_timing
from csiwatch.formats.datasets.values import (
    Meaning,
    Survey,
    Values,
    in_dbm,
    interleaved_antennas,
    meaning_of,
)
from csiwatch.formats.records import MISSING_VALUES, Integers
from csiwatch.formats.senders import (
    SECOND,
    SenderChoice,
    Wanted,
    choose_sender,
    node_of,
    opening_length,
    sender_name,
    sender_notes,
)
from csiwatch.recording import Chunk, Recording, Silence, Source

_SAMPLE_VALUES = 1 << 15
_MOST_VALUES_IN_A_PACKET = 1 << 17
_RATE_NAMES = ("rate_hz", "fs", "sample_rate", "sampling_rate", "packet_rate")


class ArrayFile:
    """Reads the arrays in two passes: one to see which subcarriers carry signal, one to decode."""

    def __init__(
        self,
        dataset: Dataset,
        *,
        rate: float | None,
        wanted: Wanted,
        variable: str | None,
        follows: bool = False,
    ) -> None:
        variables, source, axes, self._subcarriers = dataset
        self._notes, self._skipped = [*source.notes], Counter(source.skipped)
        name, self._array = choose_csi(variables, variable)
        vectors = {
            key: value
            for key, value in variables.items()
            if value.dtype.kind in "iuf" and value.size == max(value.shape, default=1)
        }
        self._axes = parse_axes(axes, self._array.shape) if axes else self._guess_axes(vectors)
        self._packets = self._array.shape[self._axes.index("time")]
        self._width = self._array.size // self._packets
        if self._width > _MOST_VALUES_IN_A_PACKET:
            raise InputError(f"{self._width} values are too many for one packet; check axes=")
        if not axes and self._axes[0] in ("rx", "tx"):
            first = self._load(slice(BLOCK_VALUES // self._width))
            self._notes += check_not_clips(first, NAMES.index(self._axes[0]), self._array.shape)

        beside = {key: value for key, value in vectors.items() if value.size == self._packets}
        strengths = [key for key in beside if RSSI.fullmatch(last_word(key))]
        levels = beside[min(strengths, key=len)].flat() if strengths else None
        stamps = {key: beside[key].flat().astype(float) for key in beside if is_clock_name(key)}
        senders, notes = find_senders(variables, self._packets)
        self._notes += notes
        chosen = choose_sender(_counted(senders), wanted)
        self._labels, self._order = _packet_labels(variables, self._packets), slice(None)
        own = {key: stamps[key][senders == chosen] for key in stamps}
        if any(map(runs_backwards, own.values())) and not best_timing(own, rate=rate):
            self._notes.append("its newest packet comes first, so it was read from the end")
            self._array = self._array.reversed(self._axes.index("time"))
            self._order = slice(None, None, -1)
            stamps = {key: stamps[key][::-1] for key in stamps}
            senders, levels = senders[::-1], None if levels is None else levels[::-1]
        self._rssi = None if levels is None else in_dbm(levels)

        timing = shared_timing(stamps, senders, chosen, rate=rate)
        self._times, start_unix, notes = timing or self._even_timing(
            vectors, stamps, node_of(senders) == node_of(chosen), rate
        )
        self._notes += notes
        source = replace(source, start_unix=start_unix)
        source = self._choose_sender(senders, chosen, wanted, source, follows=follows)
        self._choose_subcarriers(name)
        self._source = replace(source, notes=tuple(self._notes), skipped=dict(+self._skipped))

    def read(self) -> Recording:
        chunks = self.chunks()
        first = next(chunks)
        packets = np.count_nonzero(self._ours)
        if len(first) == packets:
            return first
        csi, times = np.empty((packets, *first.csi.shape[1:]), first.csi.dtype), np.empty(packets)
        csi[: len(first)], times[: len(first)], filled = first.csi, first.times, len(first)
        for chunk in chunks:
            where = slice(filled, filled := filled + len(chunk))
            csi[where], times[where] = chunk.csi, chunk.times
        rssi = None if self._rssi is None else self._rssi[self._ours]
        return Recording(csi, times, subcarriers=self._subcarriers, rssi=rssi, source=self._source)

    def chunks(self) -> Iterator[Recording]:
        for rows, block in self._blocks():
            yield Recording(
                block.take(self._positions, axis=1),
                self._times[rows],
                subcarriers=self._subcarriers,
                rssi=None if self._rssi is None else self._rssi[rows],
                source=self._source,
            )

    def follow(self) -> Iterator[Chunk]:
        first, last = self._times[[0, -1]].tolist()
        yield from chain([Silence(first)], self.chunks(), [Silence(last)])

    def labels(self) -> tuple[NDArray[np.float64], NDArray[Any]] | None:
        """The time and the label of each packet, if they have labels."""
        if self._labels is None:
            return None
        return self._times[self._ours], self._labels.flat()[self._order][self._ours]

    def _even_timing(
        self,
        vectors: Mapping[str, Variable],
        clocks: Iterable[str],
        on_board: NDArray[np.bool_],
        rate: float | None,
    ) -> Timing:
        lack, notes = "it has no usable clock", []
        for key in list(clocks)[:1]:
            lack += f" ({key!r} does not hold plain numbers or times that keep rising)"
            notes.append(f"{lack}, so its packets were spaced evenly")
        rate = _stated_rate(vectors, self._packets) or needed_rate(rate, because=lack)
        return Timing(np.maximum(on_board.cumsum() - 1, 0) / rate, None, notes)

    def _guess_axes(self, vectors: Mapping[str, Variable]) -> list[str | None]:
        shape = self._array.shape
        corner = self._array.load(tuple(slice(32) for _ in shape[:3])) if shape[-1] == 2 else None
        packets = {vectors[key].size for key in vectors if is_clock_name(key)}
        if "num_subcarriers" in vectors:  # ESPectre, whose rows are packets
            packets.add(shape[0])
        return guess_axes(
            shape,
            packets=packets,
            signed=corner is not None and corner.dtype.kind != "c" and (corner < 0).mean() > 0.1,
        )

    def _choose_sender(
        self, senders: Integers, chosen: int, wanted: Wanted, source: Source, *, follows: bool
    ) -> Source:
        counts, self._ours = _counted(senders), senders == chosen
        if not any(counts):
            return source
        if follows and len(counts) > 1:
            wanted = wanted._replace(node=node_of(chosen) if node_of(chosen) >= 0 else None)
            times = (SECOND * self._times).round().astype(np.int64)
            first = slice(opening_length(times, senders))
            goes_on = first.stop < len(times)
            choice = SenderChoice(times[first], senders[first], wanted=wanted, goes_on=goes_on)
            self._ours, chosen = choice.keep(times, senders), choice.sender
            self._notes += choice.changes
        self._notes += sender_notes(chosen, counts)
        named = {sender_name(sender): packets for sender, packets in counts.most_common()}
        return replace(source, sender=sender_name(chosen), senders=named)

    def _choose_subcarriers(self, name: str) -> None:
        """Also leaves out the packets that lack one of them."""
        sample = self._load(slice(0, BLOCK_VALUES // self._width))
        sample = sample[:: sample.size // _SAMPLE_VALUES + 1]
        is_raw = self._subcarriers is not None
        meaning = Meaning(np.asarray) if is_raw else meaning_of(sample, name=name)
        self._convert = meaning.convert
        self._notes += filter(None, [meaning.note])
        with np.errstate(all="ignore"):
            antennas = 1 if is_raw else interleaved_antennas(meaning.convert(sample))
        if antennas > 1:
            self._convert = lambda rows: meaning.convert(rows).reshape(len(rows), -1, antennas, 1)
            self._notes.append(f"its columns are {antennas} antennas in turn, and were separated")
        survey = None
        for _, block in self._blocks():
            survey = survey or Survey(block.shape[1])
            survey.add(block)
        assert survey is not None
        self._positions = np.arange(block.shape[1])
        if not is_raw:
            is_complex = block.dtype.kind == "c"
            self._positions, self._subcarriers = survey.with_signal(complex_values=is_complex)
        for rows, block in () if survey.all_finite else self._blocks():
            missing = rows[~np.isfinite(block[:, self._positions]).all(axis=(1, 2, 3))]
            self._ours[missing] = False
            self._skipped[MISSING_VALUES] += len(missing)
        if not self._ours.any():
            raise InputError("each of its packets has missing values")

    def _blocks(self) -> Iterator[tuple[NDArray[np.intp], Values]]:
        """The sender's packets, converted, with their row numbers."""
        step = BLOCK_VALUES // self._width
        for start in range(0, self._packets, step):
            ours = self._ours[start : start + step]
            if ours.any():
                block = self._load(slice(start, start + step))
                with np.errstate(all="ignore"):
                    block = self._convert(block if ours.all() else block[ours])
                    block = block.astype("c8" if block.dtype.kind == "c" else "f4", copy=False)
                if block[0, 0].size > 1 and (absent := np.isnan(block).all(axis=1)).any():
                    block = np.where(np.expand_dims(absent, 1), 0, block)  # an antenna of NaN
                yield start + np.flatnonzero(ours), block

    def _load(self, packets: slice) -> Values:
        block = self._array.load(tuple(packets if a == "time" else slice(None) for a in self._axes))
        order = [self._axes.index(name) for name in NAMES if name in self._axes]
        sizes = [block.shape[self._axes.index(n)] if n in self._axes else 1 for n in NAMES]
        unnamed = [axis for axis, name in enumerate(self._axes) if name is None]
        block = block.transpose(order + unnamed).reshape(sizes)
        return block[..., 0] + 1j * block[..., 1] if "part" in self._axes else block[..., 0]


def _packet_labels(variables: Mapping[str, Variable], packets: int) -> Variable | None:
    ranks = {
        name: match.lastindex or 0
        for name, it in variables.items()
        if it.size == packets and it.dtype.kind in "biufSU"
        if (match := PACKET_LABEL.fullmatch(last_word(name)))
    }
    return variables[min(ranks, key=ranks.__getitem__)] if ranks else None


def _counted(senders: Integers) -> Counter[int]:
    names, counts = np.unique(senders, return_counts=True)
    return Counter(dict(zip(names.tolist(), counts.tolist(), strict=True)))


def _stated_rate(vectors: Mapping[str, Variable], packets: int) -> float | None:
    scalars: dict[str, Any] = {
        last_word(name): vectors[name].flat()[0] for name in vectors if vectors[name].size == 1
    }
    rate = next((float(scalars[name]) for name in _RATE_NAMES if name in scalars), None)
    if scalars.get("duration_ms", 0) > 0:  # ESPectre
        rate = packets * 1000 / float(scalars["duration_ms"])
    try:
        check_rate(rate)
    except InputError:  # such as the sample rate of a software radio
        return None
    return rate
