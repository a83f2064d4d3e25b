"""What a cheap radio does to a channel: timing, gain, phase, noise and rounding."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import Floats
from csiwatch.blas import one_blas_thread
from csiwatch.compiled import kernel
from csiwatch.errors import InputError
from csiwatch.recording import Recording, Source
from csiwatch.simulation.room import complex_normal

RATE_RANGE_HZ = (1.0, 5000.0)
_BLOCK_PACKETS = 2048
_DRIFT_PERIODS_S = np.array([23.0, 97.0, 610.0])
_DRIFT = np.array([0.003, 0.006, 0.015])
_THERMAL_AT = 0.45  # the channel's amplitude in an average room, 2.5 m from the transmitter
_RSSI_AT_1_M = -35.0


@dataclass(frozen=True)
class Chip:
    carrier_hz: float
    subcarriers: NDArray[np.int32]
    antennas: int
    level: float
    """The usual amplitude of the strongest antenna, in counts."""
    gain_jitter_db: float


CHIPS = {
    "intel": Chip(5.32e9, np.r_[-28:0:2, -1:28:2, 28].astype(np.int32), 3, 32.0, 0.5),
    "esp32": Chip(2.437e9, np.r_[-26:0, 2:27].astype(np.int32), 1, 36.0, 1.0),
}


@dataclass(frozen=True)
class Radio:
    """One receiver. Shares are of packets; noise is the deviation of an amplitude."""

    name: str
    rate: float
    response: NDArray[np.complex128]
    """`[antenna, subcarrier]`: the gain of each antenna's cable and filter."""
    signal_noise: float
    """The noise that grows with the signal, as a share of it."""
    thermal_noise: float
    """The noise that does not, in counts, at the usual signal strength."""
    jitter: float
    """A packet's mean delay, in packet intervals."""
    loss: float
    hopping: float
    """The share of packets that see a second state of the channel."""
    corruption: float
    """The share of packets that are distorted at random."""
    quarter_turns: float
    """The share of packets in which the antennas' phases jump by multiples of 90 degrees."""

    @property
    def chip(self) -> Chip:
        return CHIPS[self.name]

    def arrivals(self, duration: float, rng: np.random.Generator) -> Iterator[Floats]:
        """Blocks of packet times in whole microseconds. The first packet is at 0."""
        sent = int(duration * self.rate) + 1
        for first in range(0, sent, _BLOCK_PACKETS):
            slots = np.arange(first, min(first + _BLOCK_PACKETS, sent))
            delays = np.minimum(rng.exponential(self.jitter, len(slots)), 0.95) * (slots > 0)
            heard = (rng.random(len(slots)) >= self.loss) | (slots == first)
            yield np.round((slots + delays)[heard] / self.rate, 6)


def draw_radio(
    rng: np.random.Generator, name: str, *, rate: float = 100.0, faults: bool = True
) -> Radio:
    """A radio somewhere in the range of the real ones.

    Without `faults` it has no state hopping, corrupt packets or quarter-turn jumps.
    """
    if name not in CHIPS:
        raise InputError(f"unknown radio {name!r}: choose {' or '.join(CHIPS)}")
    if not RATE_RANGE_HZ[0] <= rate <= RATE_RANGE_HZ[1]:
        raise InputError("the rate must be from {:g} to {:g} packets/s".format(*RATE_RANGE_HZ))
    chip = CHIPS[name]
    weaker_db = rng.permutation(rng.uniform((0, 0, 2), (0, 5, 12))[: chip.antennas])
    band_edges = 1 - 0.25 * (chip.subcarriers / 28) ** 4
    cables = 10 ** (-weaker_db / 20) * np.exp(2j * np.pi * rng.random(chip.antennas))
    return Radio(
        name=name,
        rate=rate,
        response=np.outer(cables, band_edges),
        signal_noise=rng.lognormal(np.log(0.018), 0.25),
        thermal_noise=rng.lognormal(np.log(0.3), 0.5),
        jitter=rng.uniform(0.02, 0.4),
        loss=rng.uniform(0, 0.05),
        hopping=faults * min(rng.lognormal(np.log(0.005), 1.5), 0.2),
        corruption=faults * min(rng.lognormal(np.log(0.0003), 1.0), 0.01),
        quarter_turns=faults * 0.75 * (rng.random() < 0.3),
    )


class Receiver:
    """A radio that is switched on in a room whose channel is `static[antenna, subcarrier]`."""

    def __init__(
        self, radio: Radio, static: NDArray[np.complex64], rng: np.random.Generator
    ) -> None:
        self._radio, self._rng = radio, rng
        strength = np.sqrt(np.mean(np.abs(static * radio.response) ** 2, axis=1).max())
        self._response = (radio.response * radio.chip.level / strength).astype(np.complex64)
        self._thermal_noise = radio.thermal_noise * _THERMAL_AT / strength
        self._rssi = _RSSI_AT_1_M + 20 * np.log10(strength)
        self._second_state = 1 + 0.3 * self._ripples(1)[0]
        self._drift = (strength * _DRIFT[:, None, None] * self._ripples(3)).astype(np.complex64)
        self._drift_phases = rng.random(3)
        self._gain_step_db = 0.0

    @one_blas_thread
    def measure(self, channel: NDArray[np.complex64], times: Floats) -> Recording:
        """The packets reported for `channel[time, antenna, subcarrier]`, which is overwritten."""
        radio, rng, count = self._radio, self._rng, len(times)
        drift = np.sin(2 * np.pi * (times[:, None] / _DRIFT_PERIODS_S + self._drift_phases))
        channel += np.tensordot(drift.astype(np.complex64), self._drift, 1)
        channel[rng.random(count) < radio.hopping] *= self._second_state
        corrupt = np.flatnonzero(rng.random(count) < radio.corruption)
        channel[corrupt] *= 1 + 0.4 * self._ripples(len(corrupt))

        turns = rng.integers(0, 4, channel.shape[:2]) / 4
        turns *= rng.random((count, 1)) < radio.quarter_turns
        turns += rng.random((count, 1)) + rng.normal(0, 0.002, turns.shape)
        gains = 10 ** (self._gains_db(count) / 20)[:, None] * np.exp(2j * np.pi * turns)
        # Each packet is detected a sample early or late, which tilts its phase.
        tilts = np.exp(2j * np.pi * np.outer(np.linspace(-1, 1, 33), radio.chip.subcarriers) / 64)
        csi = rng.standard_normal((count, *self._response.shape[::-1], 2), np.float32)
        _digitise(
            channel,
            self._response,
            gains.astype(np.complex64),
            tilts.astype(np.complex64)[rng.integers(0, len(tilts), count)],
            np.float32(radio.signal_noise),
            np.float32(self._thermal_noise),
            csi,
        )
        return Recording(
            csi.view(np.complex64),
            times,
            subcarriers=radio.chip.subcarriers,
            rssi=np.round(self._rssi + rng.normal(0, 0.5, count)),
            source=Source(format="simulated"),
        )

    def _gains_db(self, count: int) -> Floats:
        """Gain control: a jitter in every packet, and a lasting step about every 5 s."""
        steps = self._rng.random(count) < 0.2 / self._radio.rate
        levels = np.append(self._gain_step_db, self._rng.integers(-3, 4, steps.sum()))
        self._gain_step_db = levels[-1]
        jitter = self._rng.normal(0, self._radio.chip.gain_jitter_db, count)
        return np.asarray(levels[steps.cumsum()] + jitter)

    def _ripples(self, count: int) -> NDArray[np.complex128]:
        """`[count, antenna, subcarrier]`: random shapes of mean power 1, smooth like a channel."""
        chip = self._radio.chip
        echoes = np.exp(-2j * np.pi * np.outer(np.arange(3), chip.subcarriers) / 64) / np.sqrt(3)
        return np.asarray(complex_normal(self._rng, count, chip.antennas, 3) @ echoes)


@kernel(vectorised=True)
def _digitise(
    channel: NDArray[np.complex64],
    response: NDArray[np.complex64],
    gains: NDArray[np.complex64],
    tilts: NDArray[np.complex64],
    signal_noise: np.float32,
    thermal_noise: np.float32,
    csi: NDArray[np.float32],
) -> None:
    """Turn the unit noise in `csi[time, subcarrier, antenna, part]` into signed 8-bit counts."""
    for t, antenna in np.ndindex(gains.shape):
        floor = (thermal_noise * abs(gains[t, antenna])) ** 2
        for k in range(channel.shape[2]):
            value = channel[t, antenna, k] * response[antenna, k] * gains[t, antenna] * tilts[t, k]
            noise = np.sqrt(floor + signal_noise**2 * (value.real**2 + value.imag**2))
            for part, clean in enumerate((value.real, value.imag)):
                counts = np.rint(clean + noise * csi[t, k, antenna, part])
                csi[t, k, antenna, part] = min(max(counts, np.float32(-128)), np.float32(127))
