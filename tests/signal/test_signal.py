import numpy as np
import pytest
from scipy.ndimage import median_filter

from csiwatch import Recording, signal
from csiwatch.signal.cleaning import denoise, hampel
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.resampling import interpolate, spaced_evenly


def turning(times):
    """Six subcarriers whose phases turn once a second."""
    return np.exp(2j * np.pi * times[:, None] + 1j * np.arange(6)) * np.arange(1, 7)


def test_gain_is_removed_and_phase_is_kept():
    times = np.arange(50) / 50
    gains = np.random.default_rng(0).lognormal(0, 1, (50, 1))
    found = signal.remove_gain(Recording(turning(times) * gains, times))
    np.testing.assert_allclose(found.csi[:, :, 0, 0], turning(times) / 3.5, atol=1e-5)
    assert unit_mean(np.array([[0, 0], [1, np.nan], [1, 3]])).tolist() == [
        [0, 0],
        [0, 0],
        [0.5, 1.5],
    ]


def test_resampling_keeps_phase():
    times = np.sort(np.random.default_rng(0).uniform(3, 7, 2000))
    even = signal.resample(Recording(turning(times), times), rate=100)
    assert even.rate == pytest.approx(100, rel=0.01)
    assert np.ptp(np.diff(even.times)) < 1e-9
    np.testing.assert_allclose(even.csi[1:-1, :, 0, 0], turning(even.times[1:-1]), atol=0.02)


def test_cleaning_removes_a_spike_and_keeps_phase():
    times = np.arange(400) / 100
    spiked = turning(times)
    spiked[200] *= 30
    cleaned = signal.clean(Recording(spiked, times)).csi[:, :, 0, 0]
    np.testing.assert_allclose(cleaned, turning(times), atol=0.5)


def test_hampel_agrees_with_a_naive_filter():
    values = np.random.default_rng(0).standard_t(2, (60, 3))
    median = median_filter(values, (7, 1), mode="mirror")
    padded = np.pad(values, ((3, 3), (0, 0)), "reflect")
    spread = np.array([np.median(np.abs(padded[t : t + 7] - median[t]), 0) for t in range(60)])
    outlying = np.abs(values - median) > 3 * 1.4826 * spread
    assert outlying.any()
    np.testing.assert_array_equal(hampel(values), np.where(outlying, median, values))


def test_wavelets_remove_noise_and_keep_the_signal():
    clean = np.sin(np.arange(801) / 20)[:, None]
    noisy = clean + np.random.default_rng(0).normal(0, 0.2, clean.shape)
    assert np.std(denoise(noisy, 200) - clean) < 0.55 * np.std(noisy - clean)


def test_interpolation_and_pooling():
    rng = np.random.default_rng(0)
    times, values, wanted = np.sort(rng.random(20)), rng.random((20, 1)), rng.random(50)
    np.testing.assert_allclose(
        interpolate(values, times, wanted)[:, 0], np.interp(wanted, times, values[:, 0])
    )
    assert spaced_evenly(np.arange(6.0)[:, None], np.arange(6.0), 2).tolist() == [[1], [4]]
