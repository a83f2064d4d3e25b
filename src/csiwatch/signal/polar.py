"""Amplitude and phase, without what the receiver adds to them."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import helper, kernel
from csiwatch.errors import InputError
from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Recording

_POWER_SPLIT = np.array([1, 1, 2, 10**0.45])  # by the number of streams, as Intel's sender has it
_SAMPLE_PACKETS = 200
_BLOCK_PACKETS = 16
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
        recording: A `Recording`, a path, or an array with `rate`.
        scaled: Undo the gain control with each packet's RSSI, so that a squared amplitude is a
            signal-to-noise ratio, as `get_scaled_csi` of the Linux 802.11n CSI Tool does. By
            default, captures of an Intel 5300 are scaled, and others keep their counts.
        noise_dbm: The receiver's noise, for that scaling.

    Example:
        >>> from csiwatch.simulation import trial
        >>> np.asarray(amplitude(trial(0).record())).shape[1:]
        (30, 3, 1)
    """
    recording = whole(recording, **reading)
    if scaled is None:
        is_raw = recording.csi.dtype.kind == "c" and recording.rssi is not None
        scaled = is_raw and recording.source.format == "intel5300"
    if not scaled:
        return recording.with_values(np.abs(recording.csi))
    if recording.rssi is None:
        raise InputError("scaling needs each packet's RSSI, and this recording has none")
    signal_to_noise = np.exp((recording.rssi - np.float64(noise_dbm)) * (np.log(10) / 10))
    sizes = np.empty(recording.csi.shape, np.float32)
    _scale_to_noise(_parts(recording.csi), signal_to_noise, sizes)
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
    rows = recording.csi.reshape(len(recording), -1)
    turns = np.vecdot(rows.take(earlier, axis=0), rows.take(earlier + 1, axis=0))
    turns = turns[np.isfinite(turns) & (turns != 0)]
    return bool(np.sign(turns).real.sum() < _STEADY_PHASE * len(turns))


@kernel(vectorised=True, allocates=False)
def set_sizes(csi: NDArray[np.complex64], sizes: NDArray[np.float32]) -> None:
    """Give contiguous `csi[packet, channel]` these amplitudes, in place, and keep its phase."""
    parts, wanted = csi.reshape(-1).view(np.float32), sizes.reshape(-1)
    for i in range(len(wanted)):
        real, imaginary = parts[2 * i], parts[2 * i + 1]
        size = np.sqrt(real * real + imaginary * imaginary)
        gain = wanted[i] / size
        parts[2 * i] = real * gain if size else wanted[i]
        parts[2 * i + 1] = imaginary * gain if size else np.float32(0)


def sizes_of(csi: NDArray[Any]) -> NDArray[np.float32]:
    """`np.abs`, several times faster, for values below 1e19."""
    if csi.dtype.kind != "c":
        return np.asarray(np.abs(csi))
    sizes = np.empty(csi.shape, np.float32)
    _fill_sizes(_parts(csi), sizes.reshape(-1))
    return sizes


def _parts(csi: NDArray[Any]) -> NDArray[np.float32]:
    return np.asarray(csi, np.complex64).ravel().view(np.float32)


@kernel(vectorised=True, allocates=False)
def _fill_sizes(parts: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    for i in range(len(out)):
        out[i] = np.sqrt(parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1])


@kernel(vectorised=True)
def _scale_to_noise(
    parts: NDArray[np.float32], signal_to_noise: NDArray[np.float64], out: NDArray[np.float32]
) -> None:
    """Rounding adds a noise of one count on each antenna and stream."""
    packets, subcarriers, antennas, streams = out.shape
    width = subcarriers * antennas * streams
    # Each step has its own loop over a block, so that no packet waits for a division.
    powers, rounding, splits = np.empty((3, _BLOCK_PACKETS), np.float32)
    for first in range(0, packets, _BLOCK_PACKETS):
        block, levels = out[first : first + _BLOCK_PACKETS], signal_to_noise[first:]
        rows = block.reshape(len(block), width)
        _fill_sizes(parts[2 * first * width :], block.reshape(-1))
        for packet in range(len(block)):
            power = np.float32(0)
            for at in range(width):
                power += rows[packet, at] * rows[packet, at]
            powers[packet] = power
        for packet in range(len(block)):
            links, most_streams = _count_links(block[packet])
            rounding[packet], splits[packet] = links, _POWER_SPLIT[min(most_streams, 3)]
        for packet in range(len(block)):
            noise = powers[packet] / (subcarriers * levels[packet]) + rounding[packet]
            powers[packet] = np.sqrt(splits[packet] / noise) if noise > 0 else 0
        for packet in range(len(block)):
            gain = powers[packet]
            for at in range(width):
                rows[packet, at] *= gain


@helper
def _count_links(sizes: NDArray[np.float32]) -> tuple[int, int]:
    """How many antennas and streams `[subcarrier, rx, tx]` has in all, and how many streams."""
    links, most_streams = 0, 0
    for tx in range(sizes.shape[2]):
        for rx in range(sizes.shape[1]):
            k = 0
            while k < len(sizes) and not sizes[k, rx, tx]:
                k += 1
            if k < len(sizes):
                links, most_streams = links + 1, tx + 1
    return links, most_streams


@kernel(vectorised=True, allocates=False)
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
