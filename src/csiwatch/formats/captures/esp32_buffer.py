"""The buffer that an ESP32 fills for a frame: pairs of an imaginary and a real part.

Its first block is one training field, whose size and order depend on the chip and the frame.
A block's code is its number of pairs plus the flags below.
"""

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.formats import ofdm
from csiwatch.formats.records import Integers, Layout, Unpack

ASCENDING = 1 << 13  # otherwise in FFT order
FIRST_WORD = 1 << 14  # the first two pairs are not CSI
EDGES = 1 << 15  # a block of 64 has the 56 subcarriers of an HT field
UNSURE = 1 << 16  # no block has its nulls where this buffer does
FLAGS_END = 1 << 17

PAIRS = (53, 57, 64, 114, 117, 128, 188, 190, 192, 234, 245, 256, 306)
"""The sizes of whole buffers."""

_WIDEST_GUARD = 6
_NULL = 0.15  # nulls are not always zero, but they stay below this share of the mean

# The subcarriers in a block of so many pairs.
_BLOCKS = {53: ofdm.LEGACY, 57: ofdm.HT20, 64: ofdm.LEGACY, 117: ofdm.HT40, 128: ofdm.HT40}
_HIGH_EFFICIENCY = (245, 256)  # with the narrow subcarriers of Wi-Fi 6
_BLOCKS |= dict.fromkeys(_HIGH_EFFICIENCY, ofdm.HE20)


def subcarriers(code: int) -> tuple[Integers | None, Integers]:
    """The numbers of those that carry signal, if they are known, and which pairs hold them."""
    pairs, first = code % ASCENDING, 2 if code & FIRST_WORD else 0
    if code & UNSURE or pairs not in _BLOCKS:
        return None, np.arange(
            _WIDEST_GUARD if code & UNSURE and code & ASCENDING else first, pairs
        )
    used = ofdm.HT20 if code & EDGES and pairs == 64 else _BLOCKS[pairs]
    positions = used + pairs // 2 if code & ASCENDING else used % pairs
    return used[positions >= first], positions[positions >= first]


def layout(code: int, unpack: Unpack) -> Layout:
    return Layout(unpack, *subcarriers(code), grid=code % ASCENDING in _HIGH_EFFICIENCY)


@kernel()
def first_block(numbers: NDArray[np.int8 | np.float32]) -> int:
    """The code of a buffer that comes without the frame's description. Its nulls tell it.

    The chip's smoothing spreads signal into each null that is next to a subcarrier.
    """
    pairs = len(numbers) // 2
    if pairs in (114, 234):  # space-time coding gives a second block
        pairs //= 2
    null = _NULL * _level(numbers, 2, min(pairs, 64))
    if pairs in (53, 57, 117, 245):  # a C5 leaves out the guards
        centre, start = _level(numbers, pairs // 2, pairs // 2 + 1), _level(numbers, 0, 1)
        return pairs + (ASCENDING * (centre < start) if min(centre, start) < null else UNSURE)
    if pairs < 64:
        return pairs + UNSURE
    for size in (64, 128, 256):
        if size > 64 and size != pairs:
            continue
        middle, whole = size // 2, size == pairs == 64
        in_fft_order = _level(numbers, middle - 2, middle + 3)
        ascending = max(_level(numbers, 2, 4), _level(numbers, size - 3, size - 1))
        if in_fft_order < min(ascending, null):
            edges = whole and _level(numbers, 28, 29) + _level(numbers, 36, 37) > null
            return size + EDGES * edges + FIRST_WORD * (_level(numbers, 0, 1) > null)
        if ascending < null:
            edges = whole and _level(numbers, 4, 5) + _level(numbers, 60, 61) > null
            return size + EDGES * edges + ASCENDING
    return 64 + UNSURE + ASCENDING * (_level(numbers, 2, 4) < null)  # as a Wi-Fi 6 field cut short


@kernel()
def _level(numbers: NDArray[np.int8 | np.float32], first: int, end: int) -> float:
    total = 0.0
    for at in range(2 * first, 2 * end):
        total += abs(float(numbers[at]))
    return total / (end - first)
