"""The signal functions as one would write them with NumPy and SciPy.

They are the truth for tests and the baseline for speed, so they share no code with csiwatch, and
stay in single precision as it does. They take a raw Intel capture of one stream, without gaps or
zeros, and with fewer than 300 packets a second.
"""

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct
from scipy.ndimage import gaussian_filter1d, median_filter, uniform_filter1d
from scipy.signal import spectrogram


def scaled_amplitude(recording):
    _, subcarriers, rx, tx = recording.csi.shape
    sizes = np.abs(recording.csi)
    gain = 10 ** (recording.rssi / 10) * subcarriers / (sizes**2).sum((1, 2, 3))
    factor = np.sqrt(gain * [1, 2, 10**0.45][tx - 1] / (10**-9.2 + gain * rx * tx))
    return sizes * factor[:, None, None, None]


def remove_gain(recording):
    return recording.csi / np.abs(recording.csi).mean((1, 2, 3), keepdims=True)


def phase(recording):
    unwrapped = np.unwrap(np.angle(recording.csi), axis=1)
    x = (recording.subcarriers - recording.subcarriers.mean()).astype(np.float32)
    slope = np.einsum("k,pkrt->prt", x / (x @ x), unwrapped)[:, None]
    return unwrapped - unwrapped.mean(axis=1, keepdims=True) - slope * x[:, None, None]


def ratio(recording, antennas=None):
    above, below = antennas or _by_strength(recording)[-2:]
    values = recording.csi[:, :, above, 0] / recording.csi[:, :, below, 0]
    turns = values[1:] * values[:-1].conj()
    whole = turns.sum(axis=1)
    quarters = np.angle(whole) / (np.pi / 2)
    exact = (np.abs(quarters) > 0.5) & (np.abs(quarters - np.rint(quarters)) < 0.12)
    if (np.abs(whole[exact]) > 0.95 * np.abs(turns[exact]).sum(axis=1)).sum() < len(whole) * 0.006:
        return values
    powers = np.abs(recording.csi[1:, :, below, 0]) ** 2
    jumps = np.rint(np.angle((turns * powers).sum(axis=1)) / (np.pi / 2)).astype(int)
    return values * np.complex64([1, -1j, -1, 1j])[np.r_[0, jumps.cumsum()] % 4, None]


def clean(recording):
    original = np.abs(recording.csi)
    sizes = original.reshape(len(recording), -1)
    median = median_filter(sizes, (7, 1), mode="mirror")
    around = sliding_window_view(np.pad(sizes, [(3, 3), (0, 0)], "reflect"), 7, 0)
    spread = 1.4826 * np.median(np.abs(around - median[..., None]), axis=2)
    sizes = np.where(np.abs(sizes - median) > 3 * spread, median, sizes)
    smooth, *details = pywt.wavedec(sizes, "db3", level=int(np.log2(recording.rate / 10)), axis=0)
    noise = 1.4826 * np.median(np.abs(details[-1]), axis=0)
    details = [pywt.threshold(detail, noise) for detail in details]
    sizes = pywt.waverec([smooth, *details], "db3", axis=0)[: len(recording)]
    return recording.csi * (sizes.reshape(original.shape).clip(min=0) / original)


def resample(recording, rate):
    grid = np.arange(recording.times[0], recording.times[-1], 1 / rate)
    sizes = np.abs(recording.csi)
    nearest = np.rint(np.interp(grid, recording.times, np.arange(len(sizes)))).astype(int)
    return recording.csi[nearest] * (_interpolate(sizes, recording.times, grid) / sizes[nearest])


def doppler(recording, window_s=0.25, evenness=0):
    steps = np.sort(np.diff(recording.times))
    usual_step = steps[np.searchsorted(steps.cumsum(), steps.sum() / 2)]
    rate = min(1 / usual_step, 1.1 * len(recording) / recording.duration, 200)
    grid = np.arange(recording.times[0], recording.times[-1], 1 / rate)
    *weaker, strongest = _by_strength(recording)
    ratios = [ratio(recording, (antenna, strongest)) for antenna in weaker]
    values = np.hstack([_smooth_shapes(it, recording.times, grid) for it in ratios])

    changes = np.diff(values, axis=0)
    powers, directions = np.linalg.eigh(changes.conj().T @ changes / len(changes))
    weights = np.maximum(powers[-6:], 1e-4 * powers[-1]) ** (-evenness / 2)
    echoes = values @ (directions[:, -6:] * weights)

    size, hop = round(window_s * rate), round(0.04 * rate)
    taper = np.hanning(size + 2)[1:-1]
    hertz, times, power = spectrogram(
        echoes.T, rate, taper, size, size - hop, 2 * size, return_onesided=False, scaling="spectrum"
    )
    times += grid[0] - 0.5 / rate
    return times, np.fft.fftshift(hertz), np.fft.fftshift(power.sum(axis=0), 0).T


def speed(recording, carrier_hz):
    _, hertz, power = doppler(recording)
    weights = (power / power.max(axis=1, keepdims=True)) ** 2
    shift = weights @ np.abs(hertz) / weights.sum(axis=1)
    lasts = uniform_filter1d(_is_moving(power).astype(float), 17, mode="nearest") > 0.5
    return shift * lasts * 299_792_458 / carrier_hz / 2


def cadence(recording):
    times, hertz, power = doppler(recording, window_s=0.28, evenness=0.5)
    moving, hop_s = _is_moving(power), times[1] - times[0]
    cadences, odds = np.geomspace(1, 2.8, 413), np.zeros(413)
    for walk in np.split(np.flatnonzero(moving), np.flatnonzero(np.diff(times[moving]) > 1.5) + 1):
        if len(walk) * 0.04 < 2.5:
            continue
        count = np.ceil((times[walk[-1]] - times[walk[0]]) / 15)
        for piece in np.array_split(np.arange(walk[0], walk[-1] + 1), count):
            line = _line(power[piece], moving[piece], hertz, hop_s, cadences)
            odds += np.logaddexp(np.log(0.7), np.log(0.3) + line * 8 / 9 - np.log(9))
    best, likelihood = odds.argmax(), np.exp(odds - odds.max())
    rival = likelihood[np.abs(cadences / cadences[best] - 1) > 0.08].max()
    is_clear = odds[best] + np.log(likelihood.mean()) >= np.log(2) and rival <= 1 / 3
    return cadences[best] if is_clear and 0 < best < 412 else None


def _by_strength(recording):
    return np.abs(recording.csi[:: len(recording) // 200 + 1]).sum((0, 1, 3)).argsort()


def _interpolate(values, times, grid):
    """Several times faster than `interp1d`, which works in double precision."""
    place = np.interp(grid, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    late = np.float32(place - before).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - late) + values[before + 1] * late


def _smooth_shapes(values, times, grid):
    sample = np.linspace(0, len(times) - 2, 200).astype(int)
    steps = np.abs(values[sample + 1] - values[sample])
    jitter = np.median(steps, axis=0) + 0.1 * steps.mean()
    cosines = dct(np.eye(len(jitter), dtype=np.float32), norm="ortho")[:, :6]
    shapes = values @ (cosines / jitter[:, None])
    near, across = (np.linalg.norm(shapes[lag:] - shapes[:-lag], axis=1) for lag in (1, 2))
    keep = np.r_[True, np.minimum(near[1:], near[:-1]) <= 2.5 * across, True]
    return _interpolate(shapes[keep], times[keep], grid)


def _is_moving(power):
    power = np.exp(uniform_filter1d(np.log(power), 9, axis=0, mode="nearest"))
    quartile = np.partition(power, power.shape[1] // 4, axis=1)[:, power.shape[1] // 4]
    mean = power.mean(axis=1)
    is_loud = (mean > 8 * np.quantile(quartile, 0.2)) & (mean > 2 * quartile)
    return is_loud | (mean > 5 * quartile)


def _line(power, moving, hertz, hop_s, cadences):
    """The periodogram of the spectrum's stretching at each cadence, over its background."""
    shape = (power / power.sum(axis=1, keepdims=True)) ** 0.35
    slope = np.gradient(shape[1:] + shape[:-1], axis=1)
    stretch = -(slope * np.diff(shape, axis=0)) @ hertz * moving[1:]
    stretch /= (gaussian_filter1d(stretch**2, 0.5 / hop_s, truncate=3) + 1e-12) ** 0.25
    surge = stretch - gaussian_filter1d(stretch, 0.5 / hop_s, truncate=3)
    rhythms, lines = np.fft.rfftfreq(8192, hop_s), np.abs(np.fft.rfft(surge, 8192)) ** 2
    lobe, low, high = 1 / (len(surge) * hop_s), 0.4 * cadences, np.minimum(3 * cadences, 5)
    edges = [low, cadences - lobe, cadences + lobe, high]
    below, _, above = np.diff(np.interp(edges, rhythms, lines.cumsum() * rhythms[1]), axis=0)
    return np.interp(cadences, rhythms, lines) / ((below + above) / (high - low - 2 * lobe))
