"""The Doppler spectrogram, and the speed that it shows."""

import logging
import math
from functools import cache
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import LIGHT_M_S, TINY, Floats
from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.signal.echoes import Echoes, find_echoes, has_direction, steady_rate, usual_packets
from csiwatch.signal.spectra import Spectrogram

HIGHEST_HZ = 100.0  # a foot at 2.8 m/s, on 5 GHz
FEWEST_SAMPLES = 6
_MOST_SAMPLES = 2048
_HIGHEST_RATE = 10_000.0
_VALUES_AT_ONCE = 1 << 15
_UNEVEN, _PEAKED, _LOUD = 2.0, 5.0, 8.0  # mean power over the lower quartile; noise has 1.5
_QUIET = 0.2  # the quantile of the frames
_STEADYING_FRAMES = 4
_GLITCH_FRAMES = 8  # one jump of the channel shows in fewer
_LOW_BAND_HZ, _HIGH_BAND_HZ = 2.437e9, 5.32e9  # channels 6 and 64
_MOST_LOW_BAND_SUBCARRIERS = 192


class Speed(NamedTuple):
    times: Floats
    values: Floats
    """`[time]`, in metres a second."""
    carrier_hz: float
    """What was given, stated by the capture, or assumed."""


def doppler(
    recording: Input,
    *,
    window_s: float = 0.25,
    hop_s: float = 0.04,
    highest_hz: float | None = None,
    **reading: Unpack[ReadOptions],
) -> Spectrogram:
    """The power of moving echoes at each Doppler shift: `times`, `hertz` and `power[time, hertz]`.

    With two antennas and their phase, the ratio's spectrum is signed: a path that gets shorter
    by one wavelength a second shows at +1 Hz. Otherwise it is the spectrum of the amplitudes,
    and `hertz` starts at 0. What does not move is removed, and gaps have no frames. The unit of
    power is the jitter between packets, so it differs between recordings. Only the packets with
    the commonest antennas and streams are used.

    Args:
        recording: A `Recording`, a path, or an array with `rate`.
        window_s: The length of a frame. Shifts are resolved to about 2 / `window_s` hertz.
        hop_s: The time from one frame to the next.
        highest_hz: By default half the packet rate, or 100 if that is less.

    Example:
        >>> times = np.arange(400) / 200
        >>> csi = np.ones((400, 30, 2), complex)
        >>> csi[:, :, 0] += 0.1 * np.exp(2j * np.pi * -12 * times)[:, None]  # somebody leaves
        >>> found = doppler(csi, rate=200)
        >>> round(found.hertz[found.power.mean(axis=0).argmax()])
        -12
    """
    recording = usual_packets(whole(recording, **reading))
    rate = (
        min(steady_rate(recording.times), 2 * HIGHEST_HZ) if highest_hz is None else 2 * highest_hz
    )
    if not (0 < hop_s < math.inf and window_s > 0 and 0 <= rate <= _HIGHEST_RATE):
        raise InputError("the window and hop must be above 0, and the highest shift 0 to 5000 Hz")
    if window_s * rate > _MOST_SAMPLES:
        raise InputError(f"a window holds at most {_MOST_SAMPLES} samples; choose a shorter one")
    runs = find_echoes(recording, rate) if rate else ()
    parts = [part for run in runs if (part := short_spectra(run, rate, window_s, hop_s))]
    if not parts:
        raise InputError(
            f"a Doppler spectrum needs {window_s:g} s and {FEWEST_SAMPLES} packets without a gap"
        )
    shown = slice(None) if has_direction(recording) else slice(len(parts[0].hertz) // 2, None)
    return Spectrogram(
        np.concatenate([part.times for part in parts]),
        parts[0].hertz[shown],
        np.concatenate([part.power[:, shown] for part in parts]),
    )


def speed(
    recording: Input, *, carrier_hz: float | None = None, **reading: Unpack[ReadOptions]
) -> Speed:
    """How fast the strongest echo comes nearer or leaves: `times`, and `values` in m/s.

    It is half the rate at which the path from sender to body to receiver changes, so it is
    somebody's own speed only if they walk straight towards both or away. It is 0 where no echo
    stands out of the noise. The packet rate limits it to a quarter of a wavelength a packet.

    It is the strongest shift of `doppler` times half the wavelength. It is no motion detector,
    since a restless radio gives a speed in a still room too; `csiwatch.segment` is one.

    Args:
        recording: A `Recording`, a path, or an array with `rate`.
        carrier_hz: The channel's frequency. ESP32, RuView, Nexmon, Atheros and PicoScenes captures
            state it. For others, 2.437e9 is assumed for a radio like the ESP32 (one antenna, 40 MHz
            at most), else 5.32e9, and that is logged.

    Example:
        >>> from csiwatch.simulation import trial
        >>> found = speed(trial(1, action="walking").record(), carrier_hz=5.32e9)
        >>> float(found.values[0]), bool(0.5 < found.values.max() < 1.5)
        (0.0, True)
    """
    recording = whole(recording, **reading)
    carrier_hz = recording.source.carrier_hz if carrier_hz is None else carrier_hz
    if carrier_hz is None:
        _, subcarriers, antennas, _ = recording.csi.shape
        is_small = antennas == 1 and subcarriers <= _MOST_LOW_BAND_SUBCARRIERS
        carrier_hz = _LOW_BAND_HZ if is_small else _HIGH_BAND_HZ
        _say_assumed(carrier_hz)
    elif not 1e8 <= carrier_hz <= 1e12:
        raise InputError(f"the carrier is in hertz, such as 5.32e9, not {carrier_hz:g}")
    times, hertz, power = doppler(recording)
    # Squared, so that the trunk outweighs the limbs and the noise.
    weights = np.square(power / (power.max(axis=1, keepdims=True) + TINY)) + TINY
    shift = weights @ np.abs(hertz, dtype=np.float32) / weights.sum(axis=1, dtype=float)
    lasts = _mean_around(is_moving(power)[:, None].astype(np.float32), _GLITCH_FRAMES)[:, 0] > 0.5
    return Speed(times, shift * lasts * LIGHT_M_S / carrier_hz / 2, carrier_hz)


def short_spectra(echoes: Echoes, rate: float, window_s: float, hop_s: float) -> Spectrogram | None:
    """Hann frames without their mean, on both sides of 0 Hz. None if not even one frame fits."""
    size, hop = max(round(window_s * rate), FEWEST_SAMPLES), max(round(hop_s * rate), 1)
    if len(echoes.times) < size:
        return None
    taper = np.hanning(size + 2)[1:-1].astype(np.float32)
    taper *= 2 * size / taper.sum()
    series = np.ascontiguousarray(echoes.values.T, np.complex64)
    power = np.empty(((len(echoes.times) - size) // hop + 1, 2 * size), np.float32)
    at_once = min(_VALUES_AT_ONCE // (2 * size * len(series)) + 1, len(power))
    padded = np.zeros((at_once, len(series), 2 * size), np.complex64)
    for first in range(0, len(power), at_once):
        rows = power[first : first + at_once]
        frames = padded[: len(rows)]
        _cut_frames(series.view(np.float32), first, hop, taper.repeat(2), frames.view(np.float32))
        # Without a norm NumPy works in double precision, and takes nine times as long.
        _add_powers(np.fft.fft(frames, norm="forward").view(np.float32), rows)
    times = echoes.times[::hop][: len(power)] + (size - 1) / 2 / rate
    hertz = np.arange(-size, size) * rate / (2 * size)
    return Spectrogram(times, hertz, power)


@kernel(vectorised=True, allocates=False)
def _cut_frames(
    series: NDArray[np.float32],
    first: int,
    hop: int,
    taper: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Tapered frames without their mean. All arrays have real and imaginary parts in turn."""
    size = len(taper) // 2
    for frame, component in np.ndindex(out.shape[:2]):
        parts, row = series[component, 2 * (first + frame) * hop :], out[frame, component]
        real = imaginary = np.float32(0)
        for i in range(size):
            real, imaginary = real + parts[2 * i], imaginary + parts[2 * i + 1]
        real, imaginary = real / np.float32(size), imaginary / np.float32(size)
        for i in range(size):
            row[2 * i] = (parts[2 * i] - real) * taper[2 * i]
            row[2 * i + 1] = (parts[2 * i + 1] - imaginary) * taper[2 * i + 1]


@kernel(vectorised=True)
def _add_powers(parts: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Of `[frame, component, part]` over its components, with the negative shifts first."""
    squares, half = np.empty(parts.shape[2], np.float32), out.shape[1] // 2
    for frame in range(len(out)):
        for i in range(len(squares)):
            squares[i] = 0
        for component in range(parts.shape[1]):
            for i in range(len(squares)):
                squares[i] += parts[frame, component, i] * parts[frame, component, i]
        positive, negative = out[frame, half:], squares[2 * half :]
        for i in range(half):
            positive[i] = squares[2 * i] + squares[2 * i + 1]
            out[frame, i] = negative[2 * i] + negative[2 * i + 1]


def is_moving(power: Floats) -> NDArray[np.bool_]:
    """`[time]`. Noise has the same power at every shift, and an echo has not."""
    power = np.exp(_mean_around(np.log(power + TINY, dtype=np.float32), _STEADYING_FRAMES))
    quartile = np.partition(power, power.shape[1] // 4, axis=1)[:, power.shape[1] // 4]
    mean = power.mean(axis=1) - TINY
    # At a low packet rate an echo fills the band, and only the quiet frames show the noise.
    quiet = np.interp(_QUIET * (len(power) - 1), np.arange(len(power)), np.sort(quartile))
    is_loud = (mean > _LOUD * quiet) & (mean > _UNEVEN * quartile)
    return np.asarray(is_loud | (mean > _PEAKED * quartile))


@kernel(vectorised=True)
def _mean_around(values: NDArray[np.float32], reach: int) -> NDArray[np.float32]:
    """Of `[time, column]` along time, with the first and the last row repeated."""
    means = np.zeros(values.shape, np.float32)
    for row in range(len(values)):
        for other in range(row - reach, row + reach + 1):
            within = np.uintp(min(max(other, 0), len(values) - 1))
            for k in range(values.shape[1]):
                means[row, k] += values[within, k]
        for k in range(values.shape[1]):
            means[row, k] /= np.float32(2 * reach + 1)
    return means


@cache
def _say_assumed(carrier_hz: float) -> None:
    logging.getLogger("csiwatch").warning(
        "speeds assume a carrier of %g GHz; give carrier_hz if it is another", carrier_hz / 1e9
    )
