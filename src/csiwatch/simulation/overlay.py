"""A simulated movement on top of a real recording: real noise and faults, with exact truth."""

import numpy as np

from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.recording import Recording
from csiwatch.simulation import body
from csiwatch.simulation.channel import Channel
from csiwatch.simulation.radio import CHIPS
from csiwatch.simulation.room import draw_room
from csiwatch.simulation.scenarios import ACTIONS, perform, random_stream

_MARGIN_S = 1.5


def add_movement(
    still: Recording, seed: int = 0, *, action: str | None = None
) -> tuple[Recording, Interval]:
    """`still` with the echoes of a moving body added near its middle, and when the body moves.

    The echoes follow each packet's own gain and phase. 15 s hold almost any movement.
    """
    rng = random_stream(seed)
    room, person = draw_room(rng), body.draw_person(rng)
    locate, moved = perform(room, person, action or ACTIONS[seed % len(ACTIONS)], 0.0, rng)
    spare = still.duration - moved.duration - 2 * _MARGIN_S
    if spare < 0:
        raise InputError(
            f"this movement needs a recording of {still.duration - spare:.1f} s, "
            f"not {still.duration:.1f} s"
        )
    start = float(still.times[0] + _MARGIN_S + spare * rng.uniform(0.3, 0.7))

    _, count, rx, tx = still.csi.shape
    # Whatever the real bandwidth, the body is seen across 20 MHz.
    subcarriers = np.linspace(-28, 28, count).round().astype(np.int32)
    carrier_hz = CHIPS["intel" if rx > 1 else "esp32"].carrier_hz
    channel = Channel(room, carrier_hz=carrier_hz, subcarriers=subcarriers, antennas=rx * tx)
    echoes = channel.change(body.embody(person, locate, rng, breathing=False), still.times - start)
    echoes /= np.sign(channel.static) * np.sqrt(np.mean(np.abs(channel.static) ** 2))
    level = np.sqrt(np.mean(np.abs(still.csi) ** 2, axis=1, keepdims=True))
    csi = still.csi + np.sign(still.csi) * level * echoes.swapaxes(1, 2).reshape(still.csi.shape)
    moving = Recording(
        csi if np.iscomplexobj(still.csi) else np.abs(csi),
        still.times,
        subcarriers=still.subcarriers,
        rssi=still.rssi,
        source=still.source,
    )
    return moving, Interval(start, start + moved.duration)
