"""The signal functions as one would write them with NumPy and SciPy, for a raw Intel capture."""

import numpy as np
import pywt
from scipy.interpolate import interp1d
from scipy.ndimage import median_filter
from scipy.signal import spectrogram


def scaled_amplitude(recording):
    _, subcarriers, rx, tx = recording.csi.shape
    gain = 10 ** (recording.rssi / 10) * subcarriers / (np.abs(recording.csi) ** 2).sum((1, 2, 3))
    factor = np.sqrt(gain * [1, 2, 10**0.45][tx - 1] / (10**-9.2 + gain * rx * tx))
    return np.abs(recording.csi * factor[:, None, None, None])


def phase(recording):
    unwrapped = np.moveaxis(np.unwrap(np.angle(recording.csi), axis=1), 1, 0)
    flat = unwrapped.reshape(len(unwrapped), -1)
    slope, offset = np.polyfit(recording.subcarriers, flat, 1)
    straight = flat - np.outer(recording.subcarriers, slope) - offset
    return np.moveaxis(straight.reshape(unwrapped.shape), 0, 1)


def ratio(recording, antennas=None, undo_quarter_turns=True):
    above, below = antennas or np.abs(recording.csi).mean((0, 1, 3)).argsort()[-2:]
    with np.errstate(all="ignore"):
        values = np.nan_to_num(
            recording.csi[:, :, above, 0] / recording.csi[:, :, below, 0], posinf=0, neginf=0
        )
    if not undo_quarter_turns:
        return values
    turns = np.rint(np.angle((values[1:] * values[:-1].conj()).sum(axis=1)) / (np.pi / 2))
    return values * (-1j) ** (np.r_[0, turns.cumsum()] % 4)[:, None]


def clean(recording):
    sizes = np.abs(recording.csi).reshape(len(recording), -1)
    median = median_filter(sizes, (7, 1), mode="mirror")
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(sizes, [(3, 3), (0, 0)], "reflect"), 7, 0
    )
    spread = 1.4826 * np.median(np.abs(around - median[..., None]), axis=2)
    sizes = np.where(np.abs(sizes - median) > 3 * spread, median, sizes)
    smooth, *details = pywt.wavedec(sizes, "db3", level=int(np.log2(recording.rate / 10)), axis=0)
    noise = 1.4826 * np.median(np.abs(details[-1]), axis=0)
    details = [pywt.threshold(detail, noise) for detail in details]
    sizes = pywt.waverec([smooth, *details], "db3", axis=0)[: len(recording)]
    return sizes.reshape(recording.csi.shape) * np.sign(recording.csi)


def resample(recording, rate):
    grid = np.arange(recording.times[0], recording.times[-1], 1 / rate)
    sizes = interp1d(recording.times, np.abs(recording.csi), axis=0)(grid)
    return sizes * np.sign(interp1d(recording.times, recording.csi, "nearest", axis=0)(grid))


def doppler(recording, rate=200, undo_quarter_turns=True):
    *weaker, strongest = np.abs(recording.csi).mean((0, 1, 3)).argsort()
    values = np.hstack(
        [ratio(recording, (antenna, strongest), undo_quarter_turns) for antenna in weaker]
    )
    grid = np.arange(recording.times[0], recording.times[-1], 1 / rate)
    even = interp1d(recording.times, values, axis=0)(grid)
    hertz, times, power = spectrogram(even.T, rate, "hann", 50, 42, 100, return_onesided=False)
    return times, np.fft.fftshift(hertz), np.fft.fftshift(power.mean(axis=0), 0).T
