"""The CSI ratio (paper 1, equation 5), and what stands in for it where there is one antenna."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording
from csiwatch.signal.gain import unit_mean

_EXACT_QUARTERS, _ALIKE_ACROSS_BAND, _FEWEST_JUMPS = 0.12, 0.95, 3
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
    """Undoes quarter turns only on a radio that has them, since a strong, fast echo turns too."""
    _check_pair(recording, pair)
    earlier = _scattered(len(recording) - 1)
    before, after = (
        recording.csi[at, :, pair.numerator, pair.tx]
        * recording.csi[at, :, pair.denominator, pair.tx].conj()
        for at in (earlier, earlier + 1)
    )
    turns = np.nan_to_num(after * before.conj())
    whole_turn = turns.sum(axis=1)
    quarters = np.angle(whole_turn) / (np.pi / 2)
    jumps = (np.abs(quarters) > 0.5) & (np.abs(quarters - np.rint(quarters)) < _EXACT_QUARTERS)
    jumps &= np.abs(whole_turn) > _ALIKE_ACROSS_BAND * np.abs(turns).sum(axis=1)
    return csi_ratio(recording, pair=pair, undo_quarter_turns=bool(jumps.sum() >= _FEWEST_JUMPS))


def choose_pair(recording: Recording) -> AntennaPair | None:
    """The pair whose weaker antenna is strongest, with the stronger one as the denominator."""
    levels = _sample_amplitudes(recording).mean(axis=1)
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
    packets, _, rx, tx = recording.csi.shape
    subcarriers = _live_subcarriers(_sample_amplitudes(recording)[:, :, pair.denominator, pair.tx])
    values = np.empty((len(subcarriers), packets), np.complex64)
    used = np.zeros(packets, np.bool_)
    columns = np.arange(recording.csi[0].size, dtype=np.uintp).reshape(-1, rx, tx)[subcarriers]
    _divide(
        recording.csi.reshape(packets, -1).astype(np.complex64, copy=False),
        columns[:, pair.numerator, pair.tx].copy(),
        columns[:, pair.denominator, pair.tx].copy(),
        undo_quarter_turns,
        values,
        used,
    )
    return Ratio(values[:, : np.count_nonzero(used)], recording.times[used], pair, subcarriers)


def relative_amplitude(recording: Recording) -> Ratio:
    """The strongest antenna's amplitudes over each packet's mean, which cancels the gain."""
    sample = _sample_amplitudes(recording)
    rx, tx = np.unravel_index(sample.sum(axis=(0, 1)).argmax(), sample.shape[2:])
    kept = _live_subcarriers(sample[:, :, rx, tx])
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


def _scattered(packets: int) -> NDArray[np.intp]:
    """A sample. A fixed stride could fall in step with a sender that alternates streams."""
    golden_steps = np.arange(min(packets, _SAMPLE_PACKETS)) * 0.6180339887 % 1
    return (golden_steps * packets).astype(np.intp)


def _sample_amplitudes(recording: Recording) -> NDArray[np.float32]:
    amplitudes = np.abs(recording.csi[_scattered(len(recording))])
    amplitudes[~np.isfinite(amplitudes)] = 0
    return np.asarray(amplitudes, np.float32)


def _live_subcarriers(amplitudes: NDArray[np.float32]) -> NDArray[np.intp]:
    heard = np.count_nonzero(amplitudes, axis=0)
    return np.flatnonzero(heard > heard.max() / 2)


@kernel(vectorised=True)
def _divide(
    csi: NDArray[np.complex64],
    numerators: NDArray[np.uintp],
    denominators: NDArray[np.uintp],
    undo_quarter_turns: bool,
    out: NDArray[np.complex64],
    used: NDArray[np.bool_],
) -> None:
    """Mark in `used` the packets that have both antennas, and put their ratios first in `out`."""
    ratio = np.zeros(len(out), np.complex64)
    previous = np.zeros(len(out), np.complex64)
    filled = 0
    for packet in range(len(csi)):
        agreement = np.complex64(0)
        for row in range(len(out)):
            below = csi[packet, denominators[row]]
            product = csi[packet, numerators[row]] * below.conjugate()
            power = below.real * below.real + below.imag * below.imag
            ratio[row] = 0
            if power > 0 and 0 < abs(product.real) + abs(product.imag) < np.inf:
                ratio[row] = complex(product.real / power, product.imag / power)
                agreement += product * previous[row].conjugate()
                used[packet] = True
        if not used[packet]:
            continue
        turn = np.complex64(1)
        if undo_quarter_turns and abs(agreement.imag) > abs(agreement.real):
            turn = np.complex64(-1j if agreement.imag > 0 else 1j)
        elif undo_quarter_turns and agreement.real < 0:
            turn = np.complex64(-1)
        for row in range(len(out)):
            if ratio[row] != 0:  # a value quantised to zero keeps the subcarrier's last ratio
                previous[row] = ratio[row] * turn
            out[row, filled] = previous[row]
        filled += 1
