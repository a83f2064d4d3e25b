"""Amplitude and phase, without what the receiver adds to them."""

from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording

_POWER_SPLIT = np.array([1, 1, 2, 10**0.45])  # by the number of streams, as Intel's sender has it
_SAMPLE_PACKETS = 200
_STEADY_PHASE = 0.7  # mean cosine of the turn between packets; a random one has 0


def amplitude(
    recording: Input,
    *,
    scaled: bool | None = None,
    noise_dbm: float = -92.0,
    **reading: Unpack[ReadOptions],
) -> Recording:
    """The size of each value, as a real `Recording` shaped `[packet, subcarrier, rx, tx]`.

    Args:
        scaled: Undo the gain control with each packet's RSSI, so that a squared amplitude is a
            signal-to-noise ratio, as `get_scaled_csi` of the Linux 802.11n CSI Tool does. By
            default, captures of an Intel 5300 are scaled and others keep their counts.
        noise_dbm: The receiver's noise, for that scaling.

    Example:
        >>> from csiwatch.simulation import trial
        >>> np.asarray(amplitude(trial(0).record())).shape[1:]
        (30, 3, 1)
    """
    recording = whole(recording, **reading)
    sizes = np.abs(recording.csi)
    if scaled is None:
        is_raw = recording.csi.dtype.kind == "c" and recording.rssi is not None
        scaled = is_raw and recording.source.format == "intel5300"
    if scaled:
        if recording.rssi is None:
            raise InputError("scaling needs each packet's RSSI, and this recording has none")
        _scale_to_noise(sizes, 10 ** ((recording.rssi - np.float64(noise_dbm)) / 10))
    return recording.with_values(sizes)


def phase(recording: Input, **reading: Unpack[ReadOptions]) -> Recording:
    """Sanitised phase in radians, as a real `Recording` shaped `[packet, subcarrier, rx, tx]`.

    Unsynchronised clocks add an offset and a slope across the band to each packet. So each
    antenna's phase is unwrapped across the subcarriers, and its least-squares line is taken away.

    Example:
        >>> tilted = np.exp(1j * (0.4 + 0.9 * np.arange(30))) * np.ones((5, 1))
        >>> bool(np.abs(phase(tilted, rate=100)).max() < 1e-5)
        True
    """
    recording = whole(recording, **reading)
    if recording.csi.dtype.kind != "c":
        raise InputError("this recording has amplitudes only, so it has no phase")
    packets, count = recording.csi.shape[:2]
    numbers = np.arange(count) if recording.subcarriers is None else recording.subcarriers
    csi = recording.csi.reshape(packets, count, -1).view(np.complex64)
    angles = np.angle(csi)
    _straighten(
        csi, numbers.astype(np.float32), max(np.median(np.diff(numbers, prepend=0)), 1), angles
    )
    return recording.with_values(angles.reshape(recording.csi.shape))


def has_random_phase(recording: Recording) -> bool:
    """Whether each packet is turned by an angle of its own, as in a raw capture but not a ratio.

    Such values cancel when neighbouring packets are averaged.
    """
    if recording.csi.dtype.kind != "c" or len(recording) < 2:
        return False
    earlier = np.linspace(0, len(recording) - 2, _SAMPLE_PACKETS).astype(np.intp)
    turns = (recording.csi[earlier + 1] * recording.csi[earlier].conj()).sum(axis=(1, 2, 3))
    turns = turns[np.isfinite(turns) & (turns != 0)]
    return bool(np.sign(turns).real.sum() < _STEADY_PHASE * len(turns))


@kernel(vectorised=True)
def set_sizes(csi: NDArray[np.complex64], sizes: NDArray[np.float32]) -> None:
    """Give `csi[packet, channel]` these amplitudes, in place, and keep its phase."""
    for packet in range(len(csi)):
        for k in range(csi.shape[1]):
            real, imaginary = csi[packet, k].real, csi[packet, k].imag
            size = np.sqrt(real * real + imaginary * imaginary)
            gain = sizes[packet, k] / size
            csi[packet, k] = complex(real * gain, imaginary * gain) if size else sizes[packet, k]


@kernel(vectorised=True)
def _scale_to_noise(sizes: NDArray[np.float32], signal_to_noise: NDArray[np.float64]) -> None:
    """Rounding adds a noise of one count on each antenna and stream."""
    packets, subcarriers, antennas, streams = sizes.shape
    rows = sizes.reshape(packets, -1)
    for packet in range(packets):
        row, links, most_streams = rows[packet], 0, 0
        for link in range(antennas * streams):
            for at in range(link, len(row), antennas * streams):
                if row[at]:
                    links, most_streams = links + 1, max(most_streams, link % streams + 1)
                    break
        power = np.float32(0)
        for at in range(len(row)):
            power += row[at] * row[at]
        noise = power / subcarriers / signal_to_noise[packet] + links
        gain = np.float32(np.sqrt(_POWER_SPLIT[min(most_streams, 3)] / noise) if noise > 0 else 0)
        for at in range(len(row)):
            row[at] *= gain


@kernel(vectorised=True)
def _straighten(
    csi: NDArray[np.complex64],
    numbers: NDArray[np.float32],
    spacing: float,
    angles: NDArray[np.float32],
) -> None:
    """Unwrap `angles[packet, subcarrier, link]` and remove their line. Null values get 0."""
    for packet, link in np.ndindex(len(csi), csi.shape[2]):
        values, row = csi[packet, :, link], angles[packet, :, link]
        turn = np.complex64(0)
        for k in range(1, len(row)):
            if numbers[k] - numbers[k - 1] == spacing:
                turn += values[k] * values[k - 1].conjugate()
        # Without this rough slope, the step across the null subcarriers can exceed half a turn.
        rough = np.angle(turn) / spacing
        count = sum_x = sum_y = sum_xx = sum_xy = before = turns = 0.0
        for k in range(len(row)):
            if values[k] != 0:
                x, y = numbers[k], row[k] - rough * numbers[k]
                turns += np.rint((y - before) / (2 * np.pi))
                before, y = y, y - 2 * np.pi * turns
                row[k] = y
                count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
                sum_xx, sum_xy = sum_xx + x * x, sum_xy + x * y
        spread = count * sum_xx - sum_x * sum_x
        slope = (count * sum_xy - sum_x * sum_y) / spread if spread else 0.0
        offset = (sum_y - slope * sum_x) / count
        for k in range(len(row)):
            row[k] = row[k] - offset - slope * numbers[k] if values[k] != 0 else 0
