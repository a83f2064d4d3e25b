import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from csiwatch.identity.openset import THRESHOLD, Decision, HeldOut, auroc, fit_weibull


def held_out(gap, count=200, seed=0, **flags):
    """Two people, whose distances to each other are `gap` times their own."""
    distances = np.random.default_rng(seed).lognormal(0, 0.1, (count, 2)) * [1, gap]
    return HeldOut(distances, np.zeros(count, int), **flags)


@pytest.mark.parametrize("shape", [0.8, 3, 40])
def test_weibull_fit_agrees_with_scipy(shape):
    samples = stats.weibull_min.rvs(shape, scale=0.3, size=40, random_state=1)
    expected_shape, _, expected_scale = stats.weibull_min.fit(samples, floc=0)
    assert fit_weibull(samples) == pytest.approx((expected_shape, expected_scale), rel=0.01)


def test_inclusion_is_a_weibull_survival_function():
    scale = 2 / (-np.log(THRESHOLD)) ** (1 / 5)
    for distance in (0, 1, 2, 3, 1e9):
        expected = stats.weibull_min.sf(distance, 5, scale=scale)
        assert Decision(shape=5, limit=2).inclusion(distance) == pytest.approx(expected)


@given(st.floats(0.5, 100), st.integers(0, 100))
def test_the_limit_never_admits_many_stand_ins_nor_fills_a_wide_gap(gap, seed):
    distances = held_out(gap, seed=seed)
    limit = Decision.fit(distances).limit
    assert np.mean(distances.strangers <= limit) <= 0.15
    assert limit < 1.8


def test_a_wide_gap_admits_every_resident_unless_training_made_it():
    assert np.mean(held_out(3).own <= Decision.fit(held_out(3)).limit) == 1
    assert np.mean(held_out(3).own <= Decision.fit(held_out(3, trained_apart=True)).limit) == 0.8


def test_equal_distances_still_give_a_decision():
    decision = Decision.fit(HeldOut(np.zeros((3, 1)), np.zeros(3, int)))
    assert decision.inclusion(0.1) == 0


def test_auroc_agrees_with_mann_whitney():
    higher, lower = np.random.default_rng(0).integers(0, 6, (2, 30)) + np.array([[1], [0]])
    assert auroc(higher, lower) == pytest.approx(stats.mannwhitneyu(higher, lower).statistic / 900)
