"""Rows that are an ESP32's buffers. Their sizes differ, but all begin with one training field."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.formats.captures import esp32_buffer
from csiwatch.formats.captures.esp32_buffer import EDGES, FIRST_WORD, PAIRS, UNSURE
from csiwatch.formats.records import Integers
from csiwatch.formats.tables.cells import Group

_MOST_OTHER_COLUMNS = 32
_SOME = 0.05
# Nulls among the first 128 numbers, and the numbers that border them: legacy and HT, in FFT order
# and ascending.
_GUARDS = (
    (np.r_[54:76], [53, 76]),
    (np.r_[58:72], [57, 72]),
    (np.r_[4:12, 118:128], [12, 117]),
    (np.r_[4:8, 122:128], [8, 121]),
)


def are_buffers(rows: Sequence[NDArray[Any]]) -> bool:
    """Whether these are whole numbers of both signs, with the sizes and nulls of buffers."""
    rows = [row[: _lengths(row[None])[0]] for row in rows if row.ndim == 1]
    if not rows or rows[0].dtype.kind == "c":
        return False
    values = np.concatenate(rows)
    values = values[np.isfinite(values) & (values != 0)]
    if not len(values) or (values % 1 > 0).mean() > _SOME or not 0.1 < (values < 0).mean() < 0.9:
        return False
    return 2 * len(_sure_codes(rows)) > len(rows)


def find_buffer(values: NDArray[np.float32]) -> slice | None:
    """Which columns of a table without names are a buffer. Only its nulls show where it starts."""
    for pairs in reversed(PAIRS):
        if pairs >= 64 and 0 <= (spare := values.shape[1] - 2 * pairs) <= _MOST_OTHER_COLUMNS:
            levels = np.nan_to_num(np.abs(values), posinf=0).mean(axis=0, dtype=float)
            levels = np.minimum(levels, np.median(levels))
            fits = [
                max(
                    levels[at:][border].min() - levels[at:][nulls].mean()
                    for nulls, border in _GUARDS
                )
                for at in range(spare + 1)
            ]
            span = slice(start := int(np.argmax(fits)), start + 2 * pairs)
            if are_buffers([*values[:, span]]):
                return span
    return None


class FirstField:
    """Keeps the subcarriers of each buffer's first field, as the reader of ESP32 logs does."""

    def __init__(self, codes: list[int], *, amplitudes: bool) -> None:
        self._amplitudes = amplitudes
        self._flags = EDGES * bool(np.mean(np.array(codes) & EDGES > 0) > 1 - _SOME)
        self._flags |= FIRST_WORD * bool(np.mean(np.array(codes) & FIRST_WORD > 0) > _SOME)

    @staticmethod
    def of(sample: Sequence[Group]) -> "FirstField | None":
        """`None` unless the rows are buffers, or the amplitudes of buffers of several sizes."""
        groups = [part for group in sample if group.values.ndim == 2 for part in _trimmed(group)]
        rows = [row for group in groups for row in group.values]
        if are_buffers(rows):
            return FirstField(_sure_codes(rows), amplitudes=False)
        sizes = Counter(len(row) for row in rows if len(row) in PAIRS and row.dtype.kind == "f")
        if sizes and max(sizes.values()) < (1 - _SOME) * sizes.total():
            codes = _sure_codes([*map(_as_pairs, rows)])
            if 2 * len(codes) > len(rows):
                return FirstField(codes, amplitudes=True)
        return None

    def read(self, group: Group) -> Iterator[tuple[Group, Integers]]:
        """The rows that are whole buffers, ascending, with the numbers of their subcarriers."""
        for rows, values in _trimmed(group) if group.values.ndim == 2 else ():
            parts = np.ascontiguousarray(
                _as_pairs(values) if self._amplitudes else values.real, "f4"
            )
            if parts.shape[1] / 2 not in PAIRS:
                continue
            codes = _codes(parts)
            codes = codes & ~EDGES | self._flags
            for code in np.unique(codes[codes & UNSURE == 0]).tolist():
                subcarriers, positions = esp32_buffer.subcarriers(code)
                assert subcarriers is not None
                places: Integers = np.add.outer(2 * positions, [1] if self._amplitudes else [1, 0])
                csi = parts.take(places.ravel(), axis=1)[codes == code]
                csi = csi if self._amplitudes else csi.view("c8")
                yield Group(rows[codes == code], csi), subcarriers


def _as_pairs(amplitudes: NDArray[Any]) -> NDArray[Any]:
    return np.repeat(amplitudes, 2, axis=-1)


def _lengths(values: NDArray[Any]) -> Integers:
    """Without the blank cells that pad each row."""
    lengths, padded = np.full(len(values), values.shape[1]), np.isnan(values[:, -1])
    lengths[padded] -= np.argmax(~np.isnan(values[padded, ::-1]), axis=1)
    return lengths


def _trimmed(group: Group) -> Iterator[Group]:
    if not group.values.size:
        return
    lengths = _lengths(group.values)
    for length in np.unique(lengths):
        yield Group(group.rows[lengths == length], group.values[lengths == length, :length])


def _sure_codes(rows: Sequence[NDArray[Any]]) -> list[int]:
    whole = (np.array(row[None], "f4") for row in rows if len(row) / 2 in PAIRS)
    return [code for row in whole if not (code := int(_codes(row)[0])) & UNSURE]


@kernel()
def _codes(buffers: NDArray[np.float32]) -> Integers:
    codes = np.empty(len(buffers), np.int64)
    for row in range(len(buffers)):
        codes[row] = esp32_buffer.first_block(buffers[row])
    return codes
