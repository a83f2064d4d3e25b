"""Batcher's odd-even merge on tuples, which a kernel keeps in registers."""

import numpy as np

from csiwatch.compiled import kernel

SortedRun = tuple[np.int32, ...]


@kernel()
def _ordered(a: np.int32, b: np.int32) -> SortedRun:
    return min(a, b), max(a, b)


@kernel()
def _sort_4(a: SortedRun) -> SortedRun:
    return _merge_2(_ordered(a[0], a[1]), _ordered(a[2], a[3]))


@kernel(inline=True)
def sort_8(a: SortedRun) -> SortedRun:
    return _merge_4(_sort_4(a[:4]), _sort_4(a[4:]))


@kernel()
def _merge_2(a: SortedRun, b: SortedRun) -> SortedRun:
    even, odd = _ordered(a[0], b[0]), _ordered(a[1], b[1])
    return even[:1] + _ordered(odd[0], even[1]) + odd[1:]


@kernel()
def _merge_4(a: SortedRun, b: SortedRun) -> SortedRun:
    even, odd = _merge_2(a[::2], b[::2]), _merge_2(a[1::2], b[1::2])
    return even[:1] + _ordered_3(odd[:3], even[1:]) + odd[3:]


@kernel(inline=True)
def merge_8(a: SortedRun, b: SortedRun) -> SortedRun:
    even, odd = _merge_4(a[::2], b[::2]), _merge_4(a[1::2], b[1::2])
    middle = _ordered_3(odd[:3], even[1:4]) + _ordered_3(odd[3:6], even[4:7])
    return even[:1] + middle + _ordered(odd[6], even[7]) + odd[7:]


@kernel(inline=True)
def merge_16(a: SortedRun, b: SortedRun) -> SortedRun:
    even, odd = merge_8(a[::2], b[::2]), merge_8(a[1::2], b[1::2])
    low = _ordered_3(odd[:3], even[1:4]) + _ordered_3(odd[3:6], even[4:7])
    high = _ordered_3(odd[9:12], even[10:13]) + _ordered_3(odd[12:15], even[13:])
    return even[:1] + low + _ordered_3(odd[6:9], even[7:10]) + high + odd[15:]


@kernel()
def _ordered_3(a: SortedRun, b: SortedRun) -> SortedRun:
    return _ordered(a[0], b[0]) + _ordered(a[1], b[1]) + _ordered(a[2], b[2])
