"""The CSI ratio (paper 1, equation 5), and what stands in for it where there is one antenna."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording
from csiwatch.signal.division import count_quarter_turns, divide, times_heard
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.polar import sizes_of

_FEWEST_JUMPS = 3
_SAMPLE_PACKETS = 500  # enough to tell a weak antenna or a null subcarrier


@dataclass(frozen=True)
class AntennaPair:
    """Two receive antennas and the transmit stream that both hear, counted from 0."""

    numerator: int
    denominator: int
    tx: int = 0


@dataclass(frozen=True)
class Ratio:
    """Points on the complex plane, for the packets and subcarriers that have one."""

    values: NDArray[np.complex64]
    """`[subcarrier, packet]`."""
    times: NDArray[np.float64]
    pair: AntennaPair | None
    """`None` where the amplitude of one antenna stands in."""
    kept: NDArray[np.intp]
    """Which of the recording's subcarriers these are."""


def ratio(
    recording: Input,
    *,
    antennas: tuple[int, int] | None = None,
    tx: int = 0,
    **reading: Unpack[ReadOptions],
) -> Recording:
    """One antenna's CSI over another's, as a `Recording` shaped `[packet, subcarrier, 1, 1]`.

    That cancels the gain and the phase noise that they share, so its phase can be followed over
    time. A radio's quarter-turn jumps are undone. Null subcarriers are left out, and so are packets
    that lack either antenna.

    Args:
        recording: A `Recording`, a path, or an array with `rate`.
        antennas: The numerator and the denominator, counted from 0. By default, the strongest two.
        tx: The stream, where `antennas` are given.

    Example:
        >>> csi = np.ones((50, 30, 2)) * [3j, 1]
        >>> complex(ratio(csi, antennas=(0, 1), rate=100).csi[0, 0, 0, 0])
        3j
    """
    recording = whole(recording, **reading)
    pair = AntennaPair(*antennas, tx) if antennas else choose_pair(recording)
    if pair is None:
        raise InputError("a ratio needs two antennas; with one, remove_gain cancels the gain")
    found = smooth_ratio(recording, pair)
    values = found.values.T if recording.csi.dtype.kind == "c" else np.abs(found.values.T)
    numbers = found.kept if recording.subcarriers is None else recording.subcarriers[found.kept]
    return Recording(values, found.times, subcarriers=numbers, source=recording.source)


def smooth_ratio(recording: Recording, pair: AntennaPair) -> Ratio:
    """Undoes quarter turns only on a radio that has them, since a strong, fast echo turns too.

    Its values lie in memory packet by packet.
    """
    _check_pair(recording, pair)
    csi = _by_link(recording).astype(np.complex64, copy=False)
    jumps = count_quarter_turns(csi, _scattered(len(csi) - 1), *_links(recording, pair))
    return _divided(recording, pair, undo_quarter_turns=jumps >= _FEWEST_JUMPS)


def choose_pair(recording: Recording) -> AntennaPair | None:
    """The pair whose weaker antenna is strongest, with the stronger one as the denominator."""
    levels = _sample_levels(recording)
    best, best_level = None, 0.0
    for tx in range(levels.shape[2]):
        weakest_first = np.argsort(levels[:, :, tx].sum(axis=0), kind="stable").tolist()
        for weak, strong in combinations(weakest_first, 2):
            level = np.minimum(levels[:, weak, tx], levels[:, strong, tx]).sum()
            if level > best_level:
                best, best_level = AntennaPair(weak, strong, tx), level
    return best


def csi_ratio(
    recording: Recording, *, pair: AntennaPair | None = None, undo_quarter_turns: bool = True
) -> Ratio:
    """One antenna's CSI over another's, which cancels the gain and phase noise that they share.

    Packets that lack either antenna are left out, and so are null subcarriers. With one antenna
    there is no ratio, and `relative_amplitude` stands in.

    Args:
        pair: The antennas to divide. By default, those of `choose_pair`.
        undo_quarter_turns: Remove the jumps by multiples of 90 degrees that some receivers put
            between their antennas from one packet to the next.
    """
    if not len(recording):
        raise InputError("the recording has no packets")
    pair = pair or choose_pair(recording)
    if pair is None:
        return relative_amplitude(recording)
    _check_pair(recording, pair)
    found = _divided(recording, pair, undo_quarter_turns=undo_quarter_turns)
    return replace(found, values=np.ascontiguousarray(found.values))


def relative_amplitude(recording: Recording) -> Ratio:
    """The strongest antenna's amplitudes over each packet's mean, which cancels the gain."""
    link = int(_sample_levels(recording).sum(axis=0).argmax())
    kept, (rx, tx) = _live_subcarriers(recording, link), divmod(link, recording.csi.shape[3])
    amplitudes = np.abs(recording.csi[:, kept, rx, tx])
    scaled = unit_mean(amplitudes)
    usable = scaled.any(axis=1)
    # A lone subcarrier over its own mean would be a constant.
    values = (amplitudes if amplitudes.shape[1] == 1 else scaled)[usable].T
    return Ratio(np.ascontiguousarray(values, np.complex64), recording.times[usable], None, kept)


def _check_pair(recording: Recording, pair: AntennaPair) -> None:
    rx, tx = recording.csi.shape[2:]
    antennas = {pair.numerator, pair.denominator}
    if len(antennas & set(range(rx))) < 2 or pair.tx not in range(tx):
        raise InputError(
            f"antennas {pair.numerator} and {pair.denominator} of stream {pair.tx} are not a pair: "
            f"the recording has {rx} antennas and {tx} streams, counted from 0"
        )


@lru_cache(maxsize=4)
def _scattered(packets: int) -> NDArray[np.intp]:
    """A sample. A fixed stride could fall in step with a sender that alternates streams."""
    golden_steps = np.arange(min(packets, _SAMPLE_PACKETS)) * 0.6180339887 % 1
    return np.sort(golden_steps * packets).astype(np.intp)


def _sample_levels(recording: Recording) -> NDArray[np.float32]:
    """`[packet, rx, tx]`: the summed amplitudes of a sample."""
    sizes = sizes_of(recording.csi.take(_scattered(len(recording)), axis=0))
    sizes[~np.isfinite(sizes)] = 0
    packets, subcarriers, rx, tx = sizes.shape
    # As a product, since NumPy is slow to add along a middle axis.
    adding = np.tile(np.eye(rx * tx, dtype=np.float32), (subcarriers, 1))
    return (sizes.reshape(packets, len(adding)) @ adding).reshape(packets, rx, tx)


def _live_subcarriers(recording: Recording, link: int) -> NDArray[np.intp]:
    heard = times_heard(_by_link(recording), _scattered(len(recording)), link)
    return np.flatnonzero(heard > heard.max() / 2)


def _divided(recording: Recording, pair: AntennaPair, *, undo_quarter_turns: bool) -> Ratio:
    above, below = _links(recording, pair)
    kept = _live_subcarriers(recording, below)
    csi = _by_link(recording).astype(np.complex64, copy=False)
    rows, used = np.empty((len(csi), len(kept)), np.complex64), np.ones(len(csi), np.bool_)
    divide(csi, kept.astype(np.uintp), above, below, undo_quarter_turns, rows, used)
    return Ratio(rows[: np.count_nonzero(used)].T, recording.times[used], pair, kept)


def _by_link(recording: Recording) -> NDArray[Any]:
    packets, subcarriers, rx, tx = recording.csi.shape
    return recording.csi.reshape(packets, subcarriers, rx * tx)


def _links(recording: Recording, pair: AntennaPair) -> tuple[int, int]:
    streams = recording.csi.shape[3]
    return int(pair.numerator * streams + pair.tx), int(pair.denominator * streams + pair.tx)
