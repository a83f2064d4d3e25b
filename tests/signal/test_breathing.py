import numpy as np
import pytest

from csiwatch import Recording, presence
from csiwatch.signal import breathing
from csiwatch.signal.band_frames import AMPLITUDES, BandFrames
from csiwatch.signal.breathing_rhythm import RhythmTracker, breathing_waveform
from csiwatch.signal.whitening import LAGS, WINDOW, autocorrelation, median_power, whiten
from csiwatch.simulation import rest
from tests.signal import naive_breathing

TIMES = np.arange(1800) / 20
ALL = np.ones(WINDOW, np.float32)


def noise(*shape):
    return np.random.default_rng(0).normal(0, 1, (*shape, 2)).view(complex)[..., 0]


def swinging(per_min, size=0.02):
    wave = np.sin(2 * np.pi * per_min / 60 * TIMES)
    csi = 1 + size * np.outer(wave, np.cos(np.linspace(0, 4, 48))) + 0.02 * noise(len(TIMES), 48)
    return Recording(csi, TIMES)


def frames_of(recording):
    frames = BandFrames()
    frames.push(recording)
    return frames


@pytest.mark.parametrize("per_min", [8.2, 12.0, 17.3, 24.9, 33.0])
def test_the_rate_of_a_sine_is_exact(per_min):
    assert breathing(swinging(per_min)) == pytest.approx(per_min, abs=0.1)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_rate_and_strength_match_a_plain_version(seed):
    recording = rest(seed, posture="sleeping", duration=150).record()
    tracker = RhythmTracker(frames_of(recording), 0.0)
    *_, (rate, strength) = plain = [*naive_breathing.rhythms(recording)]
    *_, last = (tracker.measure(12.0 + 4 * step) for step in range(len(plain)))
    assert last.per_min == pytest.approx(rate, abs=0.1)
    assert last.strength == pytest.approx(strength, rel=0.15)
    assert breathing(recording) == pytest.approx(naive_breathing.breathing(recording), abs=0.1)


def test_noise_and_too_little_data_have_no_rate():
    assert breathing(swinging(15, size=0)) is None
    assert breathing(swinging(15)[:100]) is None
    assert breathing(swinging(15)[:1]) is None
    assert breathing(Recording(np.ones((len(TIMES), 48)), TIMES)) is None


def test_subcarriers_without_a_number_are_passed_over():
    recording = swinging(15)
    recording.csi[:, 0], recording.csi[::50, 20] = np.nan, np.inf
    assert breathing(recording) == pytest.approx(15, abs=0.2)


def test_breathing_that_shows_only_in_the_ratios_phase_is_found_despite_quarter_turns():
    rng = np.random.default_rng(1)
    csi = 1 + 0.02 * noise(len(TIMES), 30, 2)
    csi[:, :, 1] *= np.exp(0.03j * np.sin(2 * np.pi * TIMES / 4))[:, None]
    csi *= 1j ** rng.integers(0, 4, (len(TIMES), 1, 2)) * np.exp(
        6j * rng.random((len(TIMES), 1, 1))
    )
    assert breathing(Recording(csi, TIMES)) == pytest.approx(15, abs=0.1)
    assert breathing(Recording(np.abs(csi), TIMES)) is None


def test_the_waveform_follows_the_chest():
    times, swing = breathing_waveform(swinging(12), 12)
    assert abs(np.corrcoef(swing, np.sin(2 * np.pi * times / 5))[0, 1]) > 0.9


def test_band_amplitudes_match_a_naive_version():
    recording = swinging(15)
    power = (np.abs(recording.csi[..., 0, 0]) ** 2).reshape(-1, 5, AMPLITUDES, 4).sum(axis=3)
    levels = np.sqrt((power / power.mean(axis=2, keepdims=True)).mean(axis=1))
    frames = frames_of(recording)
    assert frames.numbers.tolist() == list(range(359))
    expected = np.diff(levels[:-1, 1:], axis=0)
    np.testing.assert_allclose(np.diff(frames.levels[:, 1:AMPLITUDES], axis=0), expected, atol=1e-5)


def test_flutter_is_the_variance_among_a_frames_packets():
    recording = swinging(15)
    power = (np.abs(recording.csi[..., 0, 0]) ** 2).reshape(-1, 5, AMPLITUDES, 4).sum(axis=3)
    variances = np.sqrt(power / power.mean(axis=2, keepdims=True)).var(axis=1, ddof=1)
    expected = variances[:-1, 1:].sum(axis=1) / AMPLITUDES
    np.testing.assert_allclose(frames_of(recording).flutter, expected, rtol=0.05)


def test_the_packets_of_a_burst_have_no_flutter():
    bursts = Recording(swinging(15).csi, TIMES // 0.25 * 0.25 + TIMES % 0.25 / 100)
    assert np.isnan(frames_of(bursts).flutter).all()


def test_breathing_that_shows_only_in_one_antennas_gain_is_found():
    amplitudes = 1 + 0.02 * noise(len(TIMES), 30, 3).real
    amplitudes[:, :, 2] *= 1 + 0.01 * np.sin(2 * np.pi * TIMES / 4)[:, None]
    assert breathing(Recording(amplitudes, TIMES)) == pytest.approx(15, abs=0.1)


def test_breathing_is_found_in_traffic_that_comes_in_irregular_bursts():
    slots = np.random.default_rng(3).random(len(TIMES) // 5) < 0.45
    last = presence(swinging(15)[slots.repeat(5)])[-1]
    assert last.breaths_per_min == pytest.approx(15, abs=0.3)


def test_frames_ignore_each_packets_gain_phase_and_tilt():
    recording, rng = swinging(15), np.random.default_rng(2)
    gain, phase, tilt = rng.random((3, len(TIMES), 1))
    radio = (1 + 9 * gain) * np.exp(1j * (6 * phase + 0.2 * tilt * np.arange(48)))
    distorted = Recording(recording.csi[..., 0, 0] * radio, TIMES)
    np.testing.assert_allclose(frames_of(distorted).levels, frames_of(recording).levels, atol=1e-4)


def test_whitening_matches_a_qr_decomposition_and_drops_repeated_rows():
    rows = noise(5, WINDOW).real.astype(np.float32)
    white, _ = whiten(np.vstack([rows, rows[:1] + rows[1:2]]), ALL)
    q, r = np.linalg.qr((rows - rows.mean(axis=1, keepdims=True)).T)
    np.testing.assert_allclose(white, (q * np.sign(np.diag(r))).T, atol=1e-5)


def test_autocorrelation_and_median_match_numpy():
    rows = noise(3, WINDOW).real.astype(np.float32)
    naive = np.mean([np.correlate(row, row, "full")[WINDOW - 1 :][:LAGS] for row in rows], axis=0)
    np.testing.assert_allclose(autocorrelation(rows), naive, atol=1e-3)
    assert median_power(rows[0] ** 2, ALL) == pytest.approx(np.median(rows[0] ** 2), rel=0.05)


@pytest.mark.parametrize("antennas", [1, 3])
@pytest.mark.parametrize("damage", [1e12, 1.8e19, 1e21, 1e30, 3e38])
@pytest.mark.parametrize("packet", [0, 400])
def test_one_huge_value_spoils_no_later_frame(antennas, damage, packet):
    csi = swinging(15).csi + 0.02 * noise(len(TIMES), 48, antennas, 1)
    csi[packet, 3, -1] = damage
    recording = Recording(csi, TIMES)
    assert np.abs(frames_of(recording).levels[-100:]).max() < 100
    assert breathing(recording) == pytest.approx(15, abs=0.5)
