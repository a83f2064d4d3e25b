import numpy as np
import pytest

from csiwatch.simulation.channel import _LIGHTING, Channel, Mover
from csiwatch.simulation.room import draw_room

LIGHT = 299_792_458
CARRIER = 5.32e9
SUBCARRIERS = np.arange(-28, 29, 4, dtype=np.int32)
FREQUENCIES = CARRIER + 312_500.0 * SUBCARRIERS


def channel_of(room, antennas=2):
    return Channel(room, carrier_hz=CARRIER, subcarriers=SUBCARRIERS, antennas=antennas)


def naive_echo(room, antenna, point):
    """Equation 2 of paper 1, path by path and frequency by frequency."""
    out = room.transmitter_images()
    back = room.receiver_images(np.array([0, antenna * LIGHT / CARRIER / 2, 0]))
    total = 0
    for i, j in {(i, 0) for i in _LIGHTING} | {(0, j) for j in _LIGHTING}:
        legs = np.linalg.norm([point - out.positions[i], point - back.positions[j]], axis=1)
        delay = (legs.sum() + out.detours[i] + back.detours[j]) / LIGHT
        amplitude = out.gains[i] * back.gains[j] / np.maximum(legs, 1).prod()
        total = total + amplitude * np.exp(-2j * np.pi * FREQUENCIES * delay)
    return total


@pytest.mark.parametrize("seed", range(4))
def test_the_delay_line_equals_the_sum_over_paths(seed):
    rng = np.random.default_rng(seed)
    room = draw_room(rng, wall=seed == 3)
    points = rng.uniform(0, room.size, (5, 2, 3))
    reflectivity = np.array([0.2, 0.1j])

    change = channel_of(room).change(Mover(lambda _: points, reflectivity), np.arange(5.0))

    expected = [
        [reflectivity @ [naive_echo(room, antenna, p) for p in now] for antenna in range(2)]
        for now in points
    ]
    assert np.linalg.norm(change - expected) < 0.02 * np.linalg.norm(expected)


def test_a_reflector_has_the_doppler_shift_of_its_speed():
    room = draw_room(np.random.default_rng(0), length=30)
    times = np.arange(500) / 500
    # On the link's line beyond the receiver, the direct echo's path grows at twice the speed.
    track = room.receiver + np.outer(1.2 + 0.5 * times, (1, 0, 0))

    change = channel_of(room).change(Mover(lambda _: track[:, None], np.ones(1, complex)), times)

    peak = np.fft.fftfreq(500, 1 / 500)[np.abs(np.fft.fft(change[:, 0, 7])).argmax()]
    assert peak == pytest.approx(-2 * 0.5 * CARRIER / LIGHT, abs=1)


def test_a_body_shades_the_direct_path_only_while_it_stands_in_it():
    room = draw_room(np.random.default_rng(1), distance=2)
    places = (room.transmitter + room.receiver) / 2 + np.array([[[0, 0, 0]], [[0, 1.5, 0]]])

    shade = Mover(lambda _: places, np.zeros(1, complex), shadow=0.5)
    between, aside = np.abs(channel_of(room, antennas=1).change(shade, np.arange(2.0)))

    assert between == pytest.approx(np.full_like(between, 0.5 / 2), rel=1e-3)
    assert aside.max() < 1e-6
