"""Bringing clips of any length and any radio to one shape."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch import signal
from csiwatch.arrays import TINY, Floats
from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.methods import ClipKind
from csiwatch.recording import GAP_S, Recording
from csiwatch.signal.echoes import usual_packets
from csiwatch.signal.resampling import interpolate, resample_at

Transform = Callable[[Recording], Recording]
Antennas = tuple[int, int]
"""An rx and a tx."""

_DOPPLER_HZ = 60.0
_DOPPLER_FLOOR = 1e-3  # of a clip's mean power
_USUAL_SHARE = 0.8


class Shaped(NamedTuple):
    """One clip with a fixed number of samples."""

    links: dict[Antennas, NDArray[Any]]
    """Each `[time, bin]`."""
    bins: tuple[float, ...]
    """Subcarrier numbers, or hertz."""
    is_numbered: bool
    """Otherwise `bins` only counts."""


def shape_clip(
    packets: Recording, span: Interval, kind: ClipKind | Transform, length: int
) -> Shaped:
    """`length` samples that cover `span`. Refuses a clip with a gap, since it would be invented."""
    if len(packets) < 2 or not packets.measured.any():
        raise InputError("it has hardly any packets")
    if _has_gap(packets, span):
        raise InputError("it has a gap")
    if not _has_gap(usual := usual_packets(packets), span):
        packets = usual
    elif kind == "doppler":
        raise InputError("its antennas or streams change")
    bins: NDArray[Any]
    if kind == "doppler":
        times, hertz, power = signal.doppler(packets, highest_hz=_DOPPLER_HZ)
        decibels = 10 * np.log10(power / (power.mean() + TINY) + _DOPPLER_FLOOR)
        values, bins = Recording(decibels, times), hertz
    else:
        values = kind(packets) if callable(kind) else getattr(signal, kind)(packets)
        if not isinstance(values, Recording):
            raise InputError(f"the function must return a Recording, not {type(values).__name__}")
        bins = np.arange(values.csi.shape[1]) if values.subcarriers is None else values.subcarriers
    rate = length / span.duration
    even = resample_at(values, span.start + (np.arange(length) + 0.5) / rate, rate).csi
    present = np.argwhere(even.any(axis=1).all(axis=0)).tolist() or [[0, 0]]
    links = {(rx, tx): even[:, :, rx, tx] for rx, tx in present}
    return Shaped(links, tuple(bins.tolist()), kind == "doppler" or values.subcarriers is not None)


def _has_gap(packets: Recording, span: Interval) -> bool:
    return bool(np.diff(np.r_[span.start, packets.times, span.end]).max() > GAP_S)


class CommonShape:
    """The antennas and streams that most clips have, on the commonest subcarriers."""

    def __init__(self, clips: Sequence[Shaped], *, is_doppler: bool) -> None:
        counts = Counter(link for clip in clips for link in clip.links)
        enough = _USUAL_SHARE * max(counts.values())
        self.links = sorted(link for link in counts if counts[link] >= enough)
        layouts = Counter((clip.bins, clip.is_numbered) for clip in clips)
        self.bins, self._is_numbered = max(layouts, key=lambda it: (layouts[it], len(it[0])))
        self._is_doppler = is_doppler
        others = len(clips) - layouts[self.bins, self._is_numbered]
        self.notes = [
            *[f"{others} clips were interpolated to the commonest {len(self.bins)} bins"]
            * bool(others),
            *(
                f"rx {rx}, tx {tx} is left out: only {counts[rx, tx]} clips have it"
                for rx, tx in sorted(counts.keys() - {*self.links})
            ),
        ]

    def fits(self, clip: Shaped) -> bool:
        return all(link in clip.links for link in self.links)

    def values(self, clip: Shaped) -> NDArray[Any]:
        """`[time, channel]`: the bins of the first link, then those of the next."""
        return np.hstack([self._on_bins(clip.links[link], clip) for link in self.links])

    def _on_bins(self, values: NDArray[Any], clip: Shaped) -> NDArray[Any]:
        if clip.bins == self.bins:
            return values
        if len(clip.bins) == 1:
            return values.repeat(len(self.bins), axis=1)
        own: Floats = np.array(clip.bins, float)
        wanted: Floats = np.array(self.bins, float)
        if self._is_doppler and own[0] == 0:  # without a sign, a shift counts on both sides
            wanted = np.abs(wanted)
        elif not (clip.is_numbered and self._is_numbered):
            wanted = np.linspace(own[0], own[-1], len(wanted))
        return interpolate(values.T, own, wanted).T
