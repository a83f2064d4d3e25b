"""What an array's numbers mean, and which of its subcarriers carry signal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats import ofdm
from csiwatch.formats.records import Integers

Values = NDArray[Any]
"""`[packet, subcarrier, rx, tx]`."""

_FFT_SIZES = {64: ofdm.HT20, 128: ofdm.HT40, 256: ofdm.VHT80}
_LOUDEST_DB = 200
_SELDOM = 0.05  # a column that changes this much less often than most is a label or a constant
_JUNK = 4  # guard bins of Broadcom chips hold numbers far above the signal


class Meaning(NamedTuple):
    convert: Callable[[Values], Values]
    note: str | None = None


def meaning_of(sample: Values, *, name: str) -> Meaning:
    """How to get complex values or amplitudes from numbers like these."""
    if sample.dtype.kind == "c":
        return Meaning(np.asarray)
    numbers = sample[np.isfinite(sample) & (sample != 0)].astype(float)
    negative = (numbers < 0).mean() if len(numbers) else 0.0
    named_db = "db" in name.lower().replace(".", "_").split("_")
    if not (negative or named_db or np.isneginf(sample).any()):
        return Meaning(np.asarray)
    if not named_db and 0.1 < negative < 0.9 and np.isfinite(sample).all():
        if (numbers % 1 == 0).all() and sample.shape[1] % 2 == 0:
            return Meaning(_from_pairs)
        if (np.abs((sample < 0).mean(axis=0) - 0.5) < 0.25).mean() > 0.6:
            raise InputError(
                "its values swing about zero, like phases or standardised features; "
                "csiwatch needs complex CSI or amplitudes"
            )
    if np.percentile(np.abs(numbers) if len(numbers) else 0, 90) > _LOUDEST_DB:
        raise InputError("it has negative values, but they are too large to be decibels")
    return Meaning(_from_decibels, "its values are in dB, and were turned into amplitudes")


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
        self.packets = 0
        self._changes = np.zeros(subcarriers, np.int64)
        self._zeros = np.zeros(subcarriers, np.int64)
        self._rises = np.zeros(subcarriers, np.int64)
        self._level = np.zeros(subcarriers)

    def add(self, block: Values) -> None:
        size = np.abs(block).sum(axis=(2, 3)) if block[0, 0].size > 1 else np.abs(block[:, :, 0, 0])
        size = np.where(np.isfinite(size), size, 0)
        self.packets += len(block)
        self._changes += np.count_nonzero(size[1:] != size[:-1], axis=0)
        self._rises += np.count_nonzero(size[1:] > size[:-1], axis=0)
        self._zeros += np.count_nonzero(size == 0, axis=0)
        self._level += size.sum(axis=0, dtype=float)

    def with_signal(self, *, complex_values: bool) -> tuple[Integers, Integers | None]:
        """The positions of the subcarriers to keep, and their numbers if those can be told."""
        present = self.packets - self._zeros
        keep = present > 0.1 * present.max()
        if not keep.any():
            raise InputError("all of its values are zero or missing")
        lively = self._changes > _SELDOM * np.median(self._changes[keep])
        counter = (self._rises == self._changes) & (self._rises > max(20, 0.9 * self.packets))
        if (keep & lively & ~counter).sum() > keep.sum() / 2:
            keep &= lively & ~counter
        bins = len(keep)
        if bins in _FFT_SIZES:
            keep &= self._level < _JUNK * np.percentile(self._level[self._level > 0], 85)
            used = _FFT_SIZES[bins]
            if complex_values and not keep[bins // 2 - 2 : bins // 2 + 3].any():  # FFT order
                return used[keep[used]] % bins, used[keep[used]]
        return np.flatnonzero(keep), None
