"""The three families of training-free rivals in paper 1's Table 1, each in its authors' style.

Their exact formulas are not public. All read the strongest antenna's amplitudes without each
packet's gain, and none needs a separate still recording.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing, uniform_filter1d

from csiwatch.arrays import TINY, Floats
from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval
from csiwatch.motion.paper.packets import unjudged, usable, whole_windows
from csiwatch.motion.paper.threshold import histogram, valley_otsu
from csiwatch.recording import Recording, rate_of
from csiwatch.signal.antenna_ratio import Ratio, relative_amplitude

_FEWEST_PACKETS = 5
_SHORTEST_S = 0.5
_QUIETEST = 0.1  # the share of a recording that stands in for a still one
_OF_ACTIVITY = 0.1
_CORRELATION_PACKETS, _CORRELATION_S = 60, 2.0
_MOST_SPLITS = 20


@dataclass(frozen=True)
class Thresholded:
    """A statistic for each packet that was judged, and where it is above its threshold."""

    name: str
    times: NDArray[np.float64]
    statistic: Floats
    threshold: float
    intervals: list[Interval]
    """The score of each is its mean statistic over the threshold."""
    gaps: list[Interval]


def variance(
    recording: Input,
    *,
    window_s: float = 0.5,
    margin: float = 1.4,
    drop_corrupt: bool = True,
    **reading: Unpack[ReadOptions],
) -> Thresholded:
    """In the style of LightSeg: the moving variance of the amplitudes, under two thresholds.

    The first is `margin` times the variance in the recording's quietest tenth, so there must be
    some stillness. Each activity is then trimmed to where it exceeds a tenth of its own median.

    Example:
        >>> from csiwatch.simulation import trial
        >>> scene = trial(0)
        >>> variance(scene.record()).intervals[0].iou(scene.truth[0]) > 0.7
        True
    """
    series = _Series.of(whole(recording, **reading), window_s, drop_corrupt)
    statistic = series.mean_of(lambda row: _covariance(row, row, series.window))
    threshold = margin * float(np.quantile(statistic, _QUIETEST)) + TINY
    trimmed = []
    for run in series.runs(statistic > threshold):
        strong = np.flatnonzero(statistic[run] >= _OF_ACTIVITY * np.median(statistic[run]))
        trimmed.append(slice(run.start + strong[0], run.start + strong[-1] + 1))
    return series.result("Moving variance", statistic, threshold, trimmed)


def correlation(
    recording: Input,
    *,
    threshold: float = 0.1,
    drop_corrupt: bool = True,
    **reading: Unpack[ReadOptions],
) -> Thresholded:
    """In the style of WiDetect and SrcSense: the power's autocorrelation at a lag of one packet.

    Noise is white, so it is near 0 in stillness at any level. The threshold and the window of 60
    packets are WiDetect's; at low rates the window is 2 s.
    """
    recording = whole(recording, **reading)
    window_s = min(_CORRELATION_PACKETS / (recording.rate or 1), _CORRELATION_S)
    series = _Series.of(recording, window_s, drop_corrupt)

    def autocorrelation(amplitude: Floats) -> Floats:
        power = np.square(amplitude)
        lagged = _covariance(power, np.r_[power[1], power[:-1]], series.window)
        return np.clip(lagged / (_covariance(power, power, series.window) + TINY), -1, 1)

    statistic = series.mean_of(autocorrelation)
    return series.result(
        "Autocorrelation", statistic, threshold, series.runs(statistic > threshold)
    )


def envelope(
    recording: Input,
    *,
    window_s: float = 0.5,
    spread: float = 2.0,
    drop_corrupt: bool = True,
    **reading: Unpack[ReadOptions],
) -> Thresholded:
    """In the style of Wang, Zhang and Shu: iterated Otsu on the envelope of the variance.

    It is the moving variance of the amplitudes, as a geometric mean over subcarriers.
    Otsu's threshold splits what is left below it, until that is within `spread` times the
    quietest tenth.
    """
    series = _Series.of(whole(recording, **reading), window_s, drop_corrupt)

    def variance_envelope(amplitude: Floats) -> Floats:
        return np.asarray(
            grey_closing(_covariance(amplitude, amplitude, series.window), (2 * series.window + 1,))
        )

    statistic = series.mean_of(variance_envelope, geometric=True)
    still = spread * float(np.quantile(statistic, _QUIETEST))
    threshold = float(statistic.max())
    for _ in range(_MOST_SPLITS):
        left = statistic[statistic <= threshold]
        if left.max() <= still:
            break
        threshold = left.max() * valley_otsu(histogram(np.asarray(left / left.max(), np.float32)))
    runs = series.runs(statistic > threshold)
    return series.result("Envelope of the variance", statistic, float(threshold), runs)


@dataclass(frozen=True)
class _Series:
    """The usable packets, in stretches without a gap."""

    ratio: Ratio
    stretches: list[slice]
    window: int
    gaps: list[Interval]

    @classmethod
    def of(cls, recording: Recording, window_s: float, drop_corrupt: bool) -> _Series:
        too_short = InputError(
            f"too short: this method needs {max(window_s, _SHORTEST_S):.2g} s and "
            f"{_FEWEST_PACKETS} packets without a gap, "
            f"and there are {len(recording)} packets in {recording.duration:.2f} s"
        )
        if not recording.rate:
            raise too_short
        ratio = usable(relative_amplitude(recording), drop_corrupt=drop_corrupt)
        rate = rate_of(ratio.times)
        window = max(round(window_s * rate), _FEWEST_PACKETS)
        ratio, stretches = whole_windows(ratio, max(window, round(_SHORTEST_S * rate)))
        if not stretches:
            raise too_short
        return cls(ratio, stretches, window, unjudged(recording, ratio))

    def mean_of(self, statistic: Callable[[Floats], Floats], *, geometric: bool = False) -> Floats:
        """`[packet]`: a statistic of each subcarrier's amplitudes, averaged over subcarriers."""
        total = np.zeros(len(self.ratio.times))
        for row in self.ratio.values:
            values = np.concatenate(
                [statistic(np.abs(row[s], dtype=float)) for s in self.stretches]
            )
            total += np.log(values + TINY) if geometric else values
        total /= len(self.ratio.values)
        return np.exp(total) if geometric else total

    def runs(self, moving: NDArray[np.bool_]) -> list[slice]:
        """Of moving packets, with short holes filled and short runs dropped."""
        times, found = self.ratio.times, []
        for stretch in self.stretches:
            packets = stretch.start + np.flatnonzero(moving[stretch])
            holes = (np.diff(times[packets]) > _SHORTEST_S) & (np.diff(packets) > 1)
            for run in np.split(packets, np.flatnonzero(holes) + 1):
                if len(run) and times[run[-1]] - times[run[0]] >= _SHORTEST_S:
                    found.append(slice(run[0], run[-1] + 1))
        return found

    def result(
        self, name: str, statistic: Floats, threshold: float, runs: list[slice]
    ) -> Thresholded:
        times = self.ratio.times
        intervals = [
            Interval(float(times[run][0]), float(times[run][-1]), float(score))
            for run in runs
            for score in [statistic[run].mean() / threshold]
        ]
        return Thresholded(name, times, statistic, threshold, intervals, self.gaps)


RIVALS: dict[str, Callable[..., Thresholded]] = {
    "variance": variance,
    "correlation": correlation,
    "envelope": envelope,
}


def _covariance(a: Floats, b: Floats, window: int) -> Floats:
    mean_ab, mean_a, mean_b = (uniform_filter1d(values, window) for values in (a * b, a, b))
    covariance: Floats = mean_ab - mean_a * mean_b
    return np.maximum(covariance, 0) if a is b else covariance
