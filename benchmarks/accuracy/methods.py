"""The methods that are compared. Each is given a recording, and a still one to calibrate on."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import uniform_filter1d

import csiwatch
from csiwatch import Interval, Recording
from csiwatch.errors import InputError
from csiwatch.motion.paper import analyse

Method = Callable[[Recording, Recording], list[Interval]]

_VARIANCE_WINDOW_S = 0.5
_VARIANCE_MARGIN = 1.4
_WIDETECT_PACKETS, _WIDETECT_S, _WIDETECT_THRESHOLD = 60, 2.0, 0.1
_SHORTEST_S = 0.5


def default(recording: Recording, _still: Recording) -> list[Interval]:
    return csiwatch.segment(recording)


def paper(recording: Recording, _still: Recording, **options: object) -> list[Interval]:
    return analyse(recording, **options).intervals


def moving_variance(recording: Recording, still: Recording) -> list[Interval]:
    """The variance of the amplitudes, against a margin over its 95th percentile in stillness."""
    threshold = _VARIANCE_MARGIN * np.percentile(_variance(still)[1], 95)
    times, variance = _variance(recording)
    return _runs(times, variance > threshold)


def autocorrelation(recording: Recording, _still: Recording) -> list[Interval]:
    """WiDetect: the lag-1 autocorrelation of each subcarrier's power, with its threshold."""
    times, amplitude = _amplitudes(recording)
    window = min(_WIDETECT_PACKETS, max(5, round(_WIDETECT_S * recording.rate)))
    now, before = amplitude[:, 1:] ** 2, amplitude[:, :-1] ** 2
    covariance, variance = _covariance(now, before, window), _covariance(now, now, window)
    correlation = np.mean(covariance / np.maximum(variance, 1e-12), axis=0)
    return _runs(times[1:], correlation > _WIDETECT_THRESHOLD)


OURS = {"Default": default, "Paper": paper}
ALL = OURS | {"Moving variance": moving_variance, "Autocorrelation": autocorrelation}


def find(method: Method, recording: Recording, still: Recording) -> list[Interval]:
    """A method that refuses a recording has found nothing in it."""
    try:
        return method(recording, still)
    except InputError:
        return []


def _amplitudes(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Times, and `[subcarrier, packet]` of the strongest antenna without each packet's gain."""
    amplitudes = np.abs(recording.csi[..., 0])
    strongest = amplitudes[:, :, amplitudes.sum(axis=(0, 1)).argmax()].astype(float)
    heard = strongest.any(axis=1)
    strongest = strongest[heard] / strongest[heard].mean(axis=1, keepdims=True)
    return recording.times[heard], np.ascontiguousarray(strongest.T)


def _variance(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    times, amplitude = _amplitudes(recording)
    window = max(5, round(_VARIANCE_WINDOW_S * recording.rate))
    return times, _covariance(amplitude, amplitude, window).mean(axis=0)


def _covariance(a: np.ndarray, b: np.ndarray, window: int) -> np.ndarray:
    mean_ab, mean_a, mean_b = (uniform_filter1d(values, window) for values in (a * b, a, b))
    return mean_ab - mean_a * mean_b


def _runs(times: np.ndarray, moving: np.ndarray) -> list[Interval]:
    """The moving stretches, with short holes filled and short stretches dropped."""
    at = times[moving]
    holes = np.flatnonzero(np.diff(at) > _SHORTEST_S)
    runs = [Interval(float(run[0]), float(run[-1])) for run in np.split(at, holes + 1) if len(run)]
    return [run for run in runs if run.duration >= _SHORTEST_S]
