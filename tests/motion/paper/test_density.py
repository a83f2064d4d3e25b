import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain_paper
from csiwatch.errors import InputError
from csiwatch.motion.paper import knn_density, spatial_density, temporal_density


def cloud(rows, packets, seed=0):
    parts = np.random.default_rng(seed).normal(size=(rows, 2 * packets))
    return parts.astype(np.float32).view(np.complex64)


@given(st.integers(1, 40), st.floats(0, 1), st.integers(1, 1200), st.integers(0, 99))
def test_any_k_agrees_with_partition(n_index, share, extra, seed):
    points = cloud(2, n_index + extra, seed)
    for k in (max(1, round(share * 2 * n_index)), 2 * n_index):
        with np.errstate(divide="ignore"):
            expected = plain_paper.density(points, n_index, k)
        np.testing.assert_allclose(knn_density(points, n_index=n_index, k=k), expected, rtol=1e-5)


def test_the_farthest_neighbour_is_that_of_equation_10_up_to_the_ends():
    (series,) = cloud(1, 60)
    farthest = np.array([abs(series[max(0, i - 9) : i + 10] - series[i]).max() for i in range(60)])
    density = knn_density([series], n_index=9, k=18)[0]
    np.testing.assert_allclose(density, 18 / (60 * np.pi * farthest**2), rtol=1e-5)


def test_threads_change_nothing(monkeypatch):
    points = cloud(30, 8000)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = knn_density(points, n_index=55, k=110)
    monkeypatch.setattr("csiwatch.motion.paper.density._allowed_threads", lambda: 3)
    np.testing.assert_array_equal(knn_density(points, n_index=55, k=110), alone)


def test_equal_points_are_infinitely_dense():
    assert np.isposinf(knn_density(np.ones((1, 30)), n_index=5, k=10)).all()


def test_spatial_density_takes_neighbours_from_any_time():
    (series,) = cloud(1, 200)
    radius = np.sort(abs(series[:, None] - series), axis=1)[:, 30]
    expected = 30 / (200 * np.pi * radius**2)
    np.testing.assert_allclose(spatial_density([series], k=30)[0], expected, rtol=1e-5)


def test_temporal_density_is_equation_15():
    density = temporal_density([[0, 100, 1, 100, 4j]], n_index=2)
    assert density[0, 2] == pytest.approx(2 / (5 * np.pi * 17))


@pytest.mark.parametrize(("n_index", "k"), [(5, 11), (5, 0), (0, 1), (30, 2)])
def test_impossible_neighbourhoods_are_refused(n_index, k):
    with pytest.raises(InputError):
        knn_density(cloud(1, 30), n_index=n_index, k=k)
