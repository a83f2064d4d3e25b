"""What an array's numbers mean, and which of its subcarriers carry signal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.formats import ofdm
from csiwatch.formats.datasets.names import DECIBELS, LOGARITHM
from csiwatch.formats.datasets.phases import amplitude_columns
from csiwatch.formats.records import Integers

Values = NDArray[Any]
"""`[packet, subcarrier, rx, tx]`."""

_FFT_SIZES = {64: ofdm.HT20, 128: ofdm.HT40, 256: ofdm.VHT80}
_MULTI_ANTENNA_SUBCARRIERS = (30, 56, 114)  # Intel 5300 and Atheros
_LOUDEST_DB = 200
_LARGEST = np.float32(1e30)
_FEW = 0.1
_SELDOM = 0.05  # a column that changes this much less often than most is a label or a constant
_JUNK = 4  # guard bins of Broadcom chips hold numbers far above the signal


class Meaning(NamedTuple):
    convert: Callable[[Values], Values]
    note: str | None = None


def meaning_of(sample: Values, *, name: str) -> Meaning:
    """How to get complex values or amplitudes from numbers like these."""
    if sample.dtype.kind == "c":
        return Meaning(np.asarray)
    if (columns := amplitude_columns(sample)) is not None:
        convert, note = _real_meaning(sample[:, columns], name)
        beside = f"{sample.shape[1] - len(columns)} of its columns are phases, and were left out"
        return Meaning(
            lambda values: convert(values[:, columns]), "; ".join(filter(None, (beside, note)))
        )
    return _real_meaning(sample, name)


def in_dbm(levels: NDArray[Any]) -> NDArray[np.float64] | None:
    """An RSSI, which may be a byte without its sign. Zero and small positive numbers are no dBm."""
    levels = levels.astype(float)
    levels -= 256 * ((levels > 127) & (levels < 256))
    valid = (levels < 0) & (levels >= -128)
    return np.where(valid, levels, np.nan) if 2 * valid.sum() > len(valid) else None


def _real_meaning(sample: Values, name: str) -> Meaning:
    if LOGARITHM.search(name):
        note = "its values are logarithms, and were turned into amplitudes"
        return Meaning(lambda values: _from_decibels(20 * values), note)
    numbers = sample[np.isfinite(sample) & (sample != 0)].astype(float)
    if _signed_bytes(sample, numbers):
        note = "its values are signed bytes that were saved without their sign"
        return Meaning(lambda values: _from_pairs(values - np.int16(256) * (values > 127)), note)
    negative = (numbers < 0).mean() if len(numbers) else 0.0
    decibels = DECIBELS.search(name) or np.isneginf(sample).any() or _whole_powers(numbers)
    if (sample < 0).any(axis=0).mean() <= _FEW and not decibels:
        return Meaning(_not_negative)
    if not decibels and 0.1 < negative < 0.9:
        paired = sample.shape[1] % 2 == 0 and sample.shape[2:] == (1, 1)
        if paired and (numbers % 1 == 0).all() and np.abs(numbers).max() > np.pi:
            return Meaning(_from_pairs)
        if (np.abs((sample < 0).mean(axis=0) - 0.5) < 0.25).mean() > 0.6:
            raise InputError(
                "its values swing about zero, like phases or standardised features; "
                "csiwatch needs complex CSI or amplitudes. "
                "If an axis holds real and imaginary parts, name it 'part' in axes="
            )
    if len(numbers) and np.median(np.abs(numbers)) > _LOUDEST_DB:
        raise InputError("it has negative values, but they are too large to be decibels")
    return Meaning(_from_decibels, "its values are in dB, and were turned into amplitudes")


def interleaved_antennas(sample: Values) -> int:
    """How many antennas take turns along the columns of a flattened array; 1 if none do.

    A channel is smooth across subcarriers, so a column resembles the next of its own antenna.
    """
    columns = sample.shape[1]
    counts = [columns // n for n in _MULTI_ANTENNA_SUBCARRIERS if columns % n == 0]
    if sample.shape[2:] != (1, 1) or not counts or not 2 <= counts[0] <= 9:
        return 1
    levels = np.nan_to_num(np.abs(sample[:, :, 0, 0]), posinf=0).mean(axis=0, dtype=float)
    next_column, own_next = (np.abs(levels[lag:] - levels[:-lag]).mean() for lag in (1, counts[0]))
    return counts[0] if own_next < 0.75 * next_column else 1


def _signed_bytes(sample: Values, numbers: NDArray[np.float64]) -> bool:
    """Whether these bytes lie at both ends of their range, and leap from one to the other."""
    if sample.shape[1] % 2 or not len(numbers) or (numbers % 1).any():
        return False
    if not (numbers.min() >= 0 and numbers.max() < 256):
        return False
    high = (sample > 191).mean(axis=0)
    leaps = ((high > 0.2) & (high < 0.8)).mean() > 0.5
    return bool(leaps and (np.abs(numbers - 128) < 32).mean() < 0.02)


def _whole_powers(numbers: NDArray[np.float64]) -> bool:
    """Whether these, as decibels, give whole powers, like the squares of a radio's integers."""
    some = numbers[:2000]
    powers = 10 ** (np.unique(some[(some > 2) & (some < 40)]) / 10)
    return len(powers) >= 20 and bool((np.abs(powers - np.rint(powers)) < 0.02).mean() > 0.8)


def _not_negative(values: Values) -> Values:
    """Blanks a column of RSSI."""
    return values if values.min() >= 0 else np.maximum(values, 0)


def _from_pairs(values: Values) -> Values:
    """Imaginary and real parts in turn, as an ESP32 gives them."""
    pairs = values[:, 1::2].astype(np.complex64)
    pairs.imag = values[:, ::2]
    return pairs


def _from_decibels(values: Values) -> Values:
    return np.asarray(10 ** (values.astype(np.float32) / 20))


class Survey:
    """Statistics of each subcarrier, gathered block by block."""

    def __init__(self, subcarriers: int) -> None:
        self._packets = 0
        self._sums = np.zeros((5, subcarriers))  # as `_tally` names them

    def add(self, block: Values) -> None:
        with np.errstate(over="ignore"):
            sizes = np.abs(block).reshape(*block.shape[:2], -1)
            sizes = sizes.sum(axis=2) if sizes.shape[2] > 1 else sizes[:, :, 0]
        self._packets += len(block)
        self._sums += _tally(np.ascontiguousarray(sizes), np.zeros(self._sums.shape, np.float32))

    @property
    def all_finite(self) -> bool:
        return bool((self._sums[0] == self._packets).all())

    def with_signal(self, *, complex_values: bool) -> tuple[Integers, Integers | None]:
        """The positions of the subcarriers to keep, and their numbers if those can be told."""
        _, present, changes, rises, level = self._sums
        keep, steady = present > _FEW * present.max(), present > (1 - _SELDOM) * present.max()
        if 3 * steady.sum() > keep.sum():  # the others belong to a wider kind of frame
            keep = steady
        if not keep.any():
            raise InputError("all of its values are zero or missing")
        lively = changes > _SELDOM * np.median(changes[keep])
        counter = (rises == changes) & (rises > max(20, 0.9 * self._packets))
        if (keep & lively & ~counter).sum() > keep.sum() / 2:
            keep &= lively & ~counter
        bins = len(keep)
        if bins in _FFT_SIZES:
            keep &= level <= _JUNK * np.percentile(level[keep], 85, method="lower")
            used = _FFT_SIZES[bins]
            guards = keep[bins // 2 - 2 : bins // 2 + 3]  # where the FFT order has them
            if complex_values and not guards.any() and keep[used].any():
                return used[keep[used]] % bins, used[keep[used]]
        return np.flatnonzero(keep), None


@kernel()
def _tally(sizes: NDArray[np.float32], sums: NDArray[np.float32]) -> NDArray[np.float32]:
    finite, present, changes, rises, level = sums[0], sums[1], sums[2], sums[3], sums[4]
    zero = np.float32(0)
    for packet in range(len(sizes)):
        row, earlier = sizes[packet], sizes[max(packet - 1, 0)]
        for at in range(len(row)):
            size = row[at] if row[at] < _LARGEST else zero
            before = earlier[at] if earlier[at] < _LARGEST else zero
            finite[at] += np.float32(row[at] < _LARGEST)
            present[at] += np.float32(size > zero)
            changes[at] += np.float32(size != before)
            rises[at] += np.float32(size > before)
            level[at] += size
    return sums
