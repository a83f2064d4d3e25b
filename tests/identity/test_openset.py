from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from csiwatch.identity.openset import SingleThreshold, fit_weibull
from csiwatch.identity.roster import Roster
from csiwatch.identity.verdict import THRESHOLD
from csiwatch.identity.walks import make_walk
from tests.identity.walkers import walk

WALK = make_walk(walk(0))


def fitted(distances):
    """On held-out walks of the first of as many people as there are columns."""
    count, people = distances.shape
    names = ["0"] * count + list(map(str, range(1, people)))
    roster = Roster([WALK] * len(names), names, names)
    return SingleThreshold.fit(None, roster, np.arange(len(names)) < count, distances)


@pytest.mark.parametrize("shape", [0.8, 3, 40])
def test_weibull_fit_agrees_with_scipy(shape):
    samples = stats.weibull_min.rvs(shape, scale=0.3, size=40, random_state=1)
    expected_shape, _, expected_scale = stats.weibull_min.fit(samples, floc=0)
    assert fit_weibull(samples) == pytest.approx((expected_shape, expected_scale), rel=0.01)


def test_inclusion_is_a_weibull_survival_function():
    scale = 2 / (-np.log(THRESHOLD)) ** (1 / 5)
    for distance in (0, 1, 2, 3, 1e9):
        expected = stats.weibull_min.sf(distance, 5, scale=scale)
        assert SingleThreshold((), None, None, shape=5, limit=2).inclusion(
            distance
        ) == pytest.approx(expected)


@given(st.floats(0.5, 100), st.integers(0, 100))
def test_the_limit_admits_most_residents_unless_many_stand_ins_would_pass(gap, seed):
    distances = np.random.default_rng(seed).lognormal(0, 0.1, (200, 2)) * [1, gap]
    own, stand_ins = np.mean(distances <= fitted(distances).limit, axis=0)
    assert stand_ins <= 0.15
    assert own > 0.99 or stand_ins == 0.15


def test_a_second_opinion_is_given_only_outside_the_doubt():
    network = SingleThreshold(["Ada", "Ben"], None, None, shape=5, limit=1.5, usual=1)
    opinions = [
        replace(network, encoder=Mock(**{"distances.return_value": np.array([9, d])})).opinion(WALK)
        for d in (0.9, 1.2, 1.9, 2.1)
    ]
    assert opinions == ["Ben", None, None, ""]


def test_equal_distances_still_give_a_decision():
    assert fitted(np.zeros((3, 1))).inclusion(0.1) == 0
