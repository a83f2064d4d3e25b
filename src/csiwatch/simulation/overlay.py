"""A simulated body on top of a real recording: real noise and faults, with exact truth."""

import numpy as np

from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.recording import Recording
from csiwatch.simulation import body
from csiwatch.simulation.breath import USUAL_DEPTH_MM, draw_breath
from csiwatch.simulation.channel import Channel, Mover
from csiwatch.simulation.radio import CHIPS
from csiwatch.simulation.resting import settled
from csiwatch.simulation.room import Room, draw_room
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
    mover = body.embody(person, locate, rng, breathing=False)
    return with_echoes(still, room, mover, start), Interval(start, start + moved.duration)


def add_breathing(
    empty: Recording,
    seed: int = 0,
    *,
    breaths_per_min: float | None = None,
    depth_mm: float = USUAL_DEPTH_MM,
) -> tuple[Recording, float]:
    """`empty` with the echoes of somebody who sits and only breathes, and their breaths a minute.

    `depth_mm` is how far a usual breath moves the belly.
    """
    if not len(empty):
        raise InputError("breathing cannot be added to a recording without packets")
    rng = random_stream(seed)
    room, person = draw_room(rng), body.draw_person(rng)
    pose, outward = settled(person, "sitting", room.spot(rng, within=2.5), rng)
    lungs, clothes = rng.spawn(2)
    breath = draw_breath(empty.duration, lungs, per_min=breaths_per_min, depth_mm=depth_mm)
    mover = body.embody(
        person, lambda times: pose + breath.shift(times, outward), clothes, breathing=False
    )
    return with_echoes(empty, room, mover, float(empty.times[0])), breath.per_min


def with_echoes(still: Recording, room: Room, mover: Mover, start: float) -> Recording:
    """`still` with what `mover` adds in `room`. The mover's clock is 0 at `start`."""
    _, count, rx, tx = still.csi.shape
    # Whatever the real bandwidth, the body is seen across 20 MHz.
    subcarriers = np.linspace(-28, 28, count).round().astype(np.int32)
    carrier_hz = CHIPS["intel" if rx > 1 else "esp32"].carrier_hz
    channel = Channel(room, carrier_hz=carrier_hz, subcarriers=subcarriers, antennas=rx * tx)
    echoes = channel.change(mover, still.times - start)
    echoes /= np.sign(channel.static) * np.sqrt(np.mean(np.abs(channel.static) ** 2))
    level = np.sqrt(np.mean(np.abs(still.csi) ** 2, axis=1, keepdims=True))
    csi = still.csi + np.sign(still.csi) * level * echoes.swapaxes(1, 2).reshape(still.csi.shape)
    return still.with_values(csi if np.iscomplexobj(still.csi) else np.abs(csi))
