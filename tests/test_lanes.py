"""Lanes against NumPy."""

import numba
import numpy as np
import pytest

from csiwatch import lanes

FLOATS = np.random.default_rng(0).normal(size=(5, 9)).astype(np.float32)


def test_arithmetic_loads_and_stores():
    @numba.njit
    def mix(values, found):
        a, b = lanes.load(values, 3, 8), lanes.gather(values, 1, 5, 8)
        a += b * 3 - lanes.full(8, np.float32(2))
        lanes.store(found, 1, a * b + 1)
        lanes.store(found, 10, lanes.part(b, 2, 5))
        return lanes.total(a)

    found, b = np.zeros(14, np.float32), FLOATS.ravel()[1::5][:8]
    a = FLOATS.ravel()[3:11] + 3 * b - 2
    assert mix(FLOATS, found) == pytest.approx(a.sum(), rel=1e-5)
    assert found == pytest.approx(np.r_[0, a * b + 1, 0, b[2:5], 0], rel=1e-5)


def test_masks_and_integers():
    @numba.njit
    def choose(values, found):
        a = lanes.load(values, 0, 32)
        keys = lanes.bits(a) & ~0xFF | 7
        lanes.store(found, 0, lanes.where((a > -1) & (a < 0.5) | (keys > 0), keys, 5))
        return lanes.least(keys)

    found, a = np.zeros(32, np.int32), FLOATS.ravel()[:32]
    keys = a.view(np.int32) & ~0xFF | 7
    assert choose(FLOATS, found) == keys.min()
    assert found.tolist() == np.where((a > -1) & (a < 0.5) | (keys > 0), keys, 5).tolist()


def test_signed_bytes():
    found, expected = np.zeros(8, np.float32), np.int8([0, 1, -1, 127, -128, 5, -6, -7])
    spread = numba.njit(lambda word, found: lanes.store(found, 0, lanes.signed_bytes(word)))
    spread(expected.view(np.int64)[0], found)
    assert found.tolist() == expected.tolist()
