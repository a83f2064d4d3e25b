import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_info, threadpool_limits

from csiwatch.blas import one_blas_thread
from csiwatch.identity import gait_model, movement

COURSES = [(20, 10.0), (75, 12.5), (330, 50.0)]


def course_of(samples):
    return np.random.default_rng(samples).normal(size=(samples, 6)).cumsum(axis=0)


@pytest.mark.parametrize(("samples", "rate"), COURSES)
def test_retracing_is_the_usual_best_correlation_of_near_snippets(samples, rate):
    course, length = course_of(samples), max(round(0.4 * rate), 10)
    snippets = sliding_window_view(movement._evened(course), length, axis=0)
    snippets = snippets - snippets.mean(axis=2, keepdims=True)
    snippets /= np.linalg.norm(snippets, axis=(1, 2), keepdims=True)
    best = np.zeros(len(snippets))
    for one, other in np.ndindex(len(snippets), len(snippets)):
        if length <= abs(one - other) <= length + 2 * rate:
            ways = snippets[other], snippets[other][:, ::-1]
            best[one] = max(best[one], *(np.vdot(snippets[one], way) for way in ways))
    assert movement._retracing(course, rate) == pytest.approx(np.median(best))


@pytest.mark.parametrize(("samples", "rate"), COURSES)
def test_reversal_is_the_best_match_around_a_turning_point(samples, rate):
    course, nearest = course_of(samples), round(0.15 * rate)
    quick = movement._evened(course - gaussian_filter1d(course, 0.12 * rate, axis=0))
    matches = [0.0]
    for total in range(nearest, 2 * samples - nearest - 1):
        before = np.arange(max(total - samples + 1, 0), (total - nearest) // 2 + 1)
        one, other = quick[before], quick[total - before]
        power = np.square([one, other]).sum() * np.square(quick).sum()
        matches.append(2 * np.vdot(one, other) / np.sqrt(power))
    assert movement._reversal(course, rate) == pytest.approx(max(matches))


@pytest.mark.parametrize("count", range(1, 9))
def test_a_stays_gait_is_the_mean_of_three_quantiles(count):
    values = np.sort(np.random.default_rng(count).normal(size=count))
    expected = np.quantile(values, [0.3, 0.5, 0.7]).mean()
    assert gait_model._middle_weights(count) @ values == pytest.approx(expected)


def test_blas_has_one_thread_until_the_last_caller_leaves():
    def threads():
        return {it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        with one_blas_thread:
            with one_blas_thread:
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}
