import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from benchmarks import plain_paper
from csiwatch import Interval, Recording
from csiwatch.errors import InputError
from csiwatch.motion import paper


def antennas(levels, packets=200, seed=0):
    """Three steady antennas `[packet, subcarrier, rx]`."""
    rng = np.random.default_rng(seed)
    channel = np.exp(2j * np.pi * rng.random((30, 3))) * levels
    return channel * (1 + 0.01 * rng.normal(size=(packets, 30, 3)))


def record(csi):
    return Recording(csi, np.arange(len(csi)) / 100)


def test_the_ratio_avoids_a_weak_antenna_and_cancels_gain_and_phase():
    csi, rng = antennas([10, 0.1, 30]), np.random.default_rng(1)
    noise = rng.uniform(0.5, 2, (200, 1, 1)) * np.exp(2j * np.pi * rng.random((200, 30, 1)))
    ratio = paper.csi_ratio(record(csi * noise))
    assert ratio.pair == paper.AntennaPair(numerator=0, denominator=2)
    np.testing.assert_allclose(ratio.values, (csi[..., 0] / csi[..., 2]).T, rtol=1e-5)


def test_quarter_turns_are_undone_unless_asked_not_to():
    csi = antennas([10, 20, 0])
    expected = (csi[..., 0] / csi[..., 1]).T
    turns = 1j ** np.r_[0, np.random.default_rng(2).integers(4, size=199)]
    csi[..., 0] *= turns[:, None]
    np.testing.assert_allclose(paper.csi_ratio(record(csi)).values, expected, rtol=1e-5)
    literal = paper.csi_ratio(record(csi), undo_quarter_turns=False)
    np.testing.assert_allclose(literal.values, expected * turns, rtol=1e-5)


@pytest.mark.parametrize("hole", [0, np.nan, np.inf])
def test_holes_in_the_csi_leave_the_ratio_finite(hole):
    csi = antennas([10, 20, 0])
    csi[:, 7], csi[50, 0, 1], csi[100:103, :, 0] = 0, hole, hole
    ratio = paper.csi_ratio(record(csi))
    assert ratio.values.shape == (29, 197)
    assert np.isfinite(ratio.values).all()
    assert ratio.values[0, 50] == ratio.values[0, 49]


def test_one_antenna_gives_amplitudes_without_the_gain():
    ratio = paper.csi_ratio(record(np.array([[1, 3j], [20, 60], [0, 0]])))
    assert ratio.pair is None
    np.testing.assert_allclose(ratio.values, [[0.5, 0.5], [1.5, 1.5]])


@pytest.mark.parametrize("pair", [(0, 0, 0), (0, 3, 0), (-1, 0, 0), (0, 1, 1)])
def test_a_pair_that_is_not_there_is_refused(pair):
    with pytest.raises(InputError, match="not a pair"):
        paper.csi_ratio(record(antennas([1, 1, 1])), pair=paper.AntennaPair(*pair))


def test_an_infinite_density_does_not_flatten_its_subcarrier():
    density = np.float32([[1, np.inf, 4], [np.inf] * 3])
    np.testing.assert_array_equal(paper.normalise(density), [[0.25, 1, 1], [1, 1, 1]])


@given(st.integers(1, 130), st.integers(1, 600))
def test_truncation_keeps_the_papers_shares_of_a_sort(rows, packets):
    values = np.random.default_rng(rows).random((rows, packets), np.float32)
    image, first = paper.truncate(values), min(round(rows / 2), rows - 1)
    assert abs(len(image) - rows / 3) <= 1
    np.testing.assert_array_equal(image, np.sort(values, axis=0)[first : first + len(image)])


@pytest.mark.parametrize(
    ("fusion", "expected"),
    [
        ("truncated", [4, 5]),
        ("truncated-mean", [4.5]),
        ("all", [5, 1, 4, 2, 6, 3]),
        ("all-mean", [3.5]),
        (1, [1]),
    ],
)
def test_the_five_fusions(fusion, expected):
    column = np.float32([5, 1, 4, 2, 6, 3])[:, None]
    assert paper.fuse(column, fusion=fusion).ravel().tolist() == expected


@given(st.integers(0, 999))
def test_valley_otsu_agrees_with_its_definition(seed):
    rng = np.random.default_rng(seed)
    image = np.r_[rng.beta(1, 9, rng.integers(500, 5000)), rng.beta(6, 4, 3000), 1]
    shares = paper.histogram(image.astype(np.float32))
    np.testing.assert_allclose(shares * image.size, np.histogram(image, 256, (0, 1))[0], atol=1)
    assert paper.valley_otsu(shares) == (plain_paper.valley_otsu(shares) + 1) / 256


def test_valley_otsu_finds_a_rare_class_that_plain_otsu_misses():
    from skimage.filters import threshold_otsu

    rng = np.random.default_rng(0)
    levels = np.r_[rng.normal(60, 15, 98_000), rng.normal(140, 20, 2000)].clip(0)
    threshold = 256 * paper.valley_otsu(paper.histogram(np.float32(levels / 256)))
    assert threshold_otsu(levels) < 75 < 90 < threshold < 125


@given(st.integers(1, 12), st.integers(1, 300), st.integers(0, 40), st.floats(0.005, 0.5))
def test_morphology_agrees_with_scipy(rows, packets, reach, share):
    image = np.random.default_rng(packets).random((rows, packets)) > share
    element = {"size": (3, 2 * reach + 1), "mode": "nearest"}
    expected = ndimage.grey_closing(ndimage.grey_opening(image, **element), **element)
    np.testing.assert_array_equal(paper.open_and_close(image, reach=reach), expected)


def test_intervals_are_where_most_rows_move():
    moving = np.array([[1, 1, 1, 0, 1, 1], [1, 1, 0, 0, 1, 1]], bool)
    found = paper.find_intervals(paper.column_mean(moving), np.arange(6.0))
    assert found == [Interval(0, 1), Interval(4, 5)]
