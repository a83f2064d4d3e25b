"""The compiled loops of the CSI ratio. `csi` is `[packet, subcarrier, link]` in all of them."""

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Indices
from csiwatch.compiled import kernel

_BLOCK_VALUES = 1024  # enough for long vector loops, and they stay in the first-level cache
_EXACT_QUARTERS, _ALIKE_ACROSS_BAND = 0.12, 0.95


@kernel()
def divide(
    csi: NDArray[np.complex64],
    subcarriers: NDArray[np.uintp],
    numerator: int,
    denominator: int,
    undo_quarter_turns: bool,
    out: NDArray[np.complex64],
    used: NDArray[np.bool_],
) -> None:
    """Unmark in `used` the packets that lack an antenna, and put the others' ratios in `out`."""
    width = len(subcarriers)
    step = _BLOCK_VALUES // max(width, 1) + 1
    above, below = np.empty((step, width), np.uint64), np.empty((step, width), np.uint64)
    powers, previous = np.empty((step, width), np.float32), np.zeros(2 * width, np.float32)
    values, parts = csi.view(np.uint64), out.view(np.float32)
    filled = 0
    for first in range(0, len(csi), step):
        count = min(step, len(csi) - first)
        for row in range(count):
            packet = values[first + row]
            for k in range(width):
                above[row, k] = packet[subcarriers[k], np.uintp(numerator)]
                below[row, k] = packet[subcarriers[k], np.uintp(denominator)]
        block = parts[filled : filled + count]
        lacking = _quotients(
            above.view(np.float32).ravel(),
            below.view(np.float32).ravel(),
            block.ravel(),
            powers.ravel(),
        )
        if lacking or undo_quarter_turns or not width:
            count = _mend(block, powers, previous, undo_quarter_turns, used[first:])
        else:
            for k in range(2 * width):
                previous[k] = block[count - 1, k]
        filled += count


@kernel(vectorised=True, allocates=False)
def _quotients(
    above: NDArray[np.float32],
    below: NDArray[np.float32],
    out: NDArray[np.float32],
    powers: NDArray[np.float32],
) -> int:
    """Of real and imaginary parts in turn. Counts those that have none, and gives them no power."""
    zero, lacking = np.float32(0), np.int32(0)
    for i in range(len(out) // 2):
        a, b, c, d = above[2 * i], above[2 * i + 1], below[2 * i], below[2 * i + 1]
        real, imaginary, power = a * c + b * d, b * c - a * d, c * c + d * d
        size = abs(real) + abs(imaginary)
        exists = (power > zero) & (size > zero) & (size < np.float32(np.inf))
        out[2 * i] = real / power if exists else zero
        out[2 * i + 1] = imaginary / power if exists else zero
        powers[i] = power if exists else zero
        lacking = np.int32(lacking + np.int32(not exists))
    return int(lacking)


@kernel(vectorised=True, allocates=False)
def _mend(
    ratios: NDArray[np.float32],
    powers: NDArray[np.float32],
    previous: NDArray[np.float32],
    undo_quarter_turns: bool,
    used: NDArray[np.bool_],
) -> int:
    """Turn each packet towards the one before, and close up over empty ones. Counts the rest."""
    filled = 0
    for row in range(len(ratios)):
        along = across = total = np.float32(0)
        for k in range(powers.shape[1]):
            a, b = ratios[row, 2 * k], ratios[row, 2 * k + 1]
            c, d = previous[2 * k], previous[2 * k + 1]
            along += powers[row, k] * (a * c + b * d)
            across += powers[row, k] * (b * c - a * d)
            total += powers[row, k]
        if not total:
            used[row] = False
            continue
        cosine, sine = np.float32(1), np.float32(0)
        if undo_quarter_turns and abs(across) > abs(along):
            cosine, sine = np.float32(0), np.float32(-1 if across > 0 else 1)
        elif undo_quarter_turns and along < 0:
            cosine = np.float32(-1)
        for k in range(powers.shape[1]):
            a, b = ratios[row, 2 * k], ratios[row, 2 * k + 1]
            c, d = previous[2 * k], previous[2 * k + 1]
            # A value that was quantised to zero keeps the subcarrier's last ratio.
            previous[2 * k] = a * cosine - b * sine if powers[row, k] else c
            previous[2 * k + 1] = a * sine + b * cosine if powers[row, k] else d
        for k in range(len(previous)):
            ratios[filled, k] = previous[k]
        filled += 1
    return filled


@kernel(vectorised=True)
def count_quarter_turns(
    csi: NDArray[np.complex64], earlier: Indices, numerator: int, denominator: int
) -> int:
    """After how many of the `earlier` packets the whole band turns by exact quarters."""
    jumps, turns = 0, np.empty(csi.shape[1], np.complex64)
    above, below = np.uintp(numerator), np.uintp(denominator)
    for packet in earlier:
        before, after, whole = csi[packet], csi[packet + 1], np.complex64(0)
        for k in range(len(turns)):
            turn = (
                after[k, above]
                * before[k, below]
                * (after[k, below] * before[k, above]).conjugate()
            )
            turns[k] = turn if turn.real + turn.imag == turn.real + turn.imag else np.complex64(0)
            whole += turns[k]
        if abs(whole.imag) <= whole.real:
            continue
        quarters, spread = np.arctan2(whole.imag, whole.real) / (np.pi / 2), 0.0
        for turn in turns:
            spread += np.sqrt(float(turn.real) ** 2 + float(turn.imag) ** 2)
        is_exact = abs(quarters - np.rint(quarters)) < _EXACT_QUARTERS
        jumps += int(is_exact and abs(whole) > _ALIKE_ACROSS_BAND * spread)
    return jumps


@kernel()
def times_heard(csi: NDArray[np.complex64], packets: Indices, link: int) -> NDArray[np.int32]:
    """`[subcarrier]`: in how many of these packets each is a number other than zero."""
    heard = np.zeros(csi.shape[1], np.int32)
    for packet in packets:
        for k in range(len(heard)):
            value = csi[np.uintp(packet), k, np.uintp(link)]
            size = abs(value.real) + abs(value.imag)
            heard[k] += (size > np.float32(0)) & (size < np.float32(np.inf))
    return heard
