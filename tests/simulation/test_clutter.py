import numpy as np
import pytest

from csiwatch.simulation.clutter import roaming_pet, roaming_robot
from csiwatch.simulation.room import draw_room

TIMES = np.arange(0, 60, 0.01)


def speeds(mover):
    """`[time, point]`"""
    return np.linalg.norm(np.diff(mover.locate(TIMES), axis=0), axis=2) / 0.01


def test_a_robot_that_only_turns_drives_most_of_the_time():
    rng = np.random.default_rng(0)
    speed = speeds(roaming_robot(draw_room(rng), 60, rng, rest_s=(0.5, 1)))
    assert speed.max() == pytest.approx(0.3)
    assert (speed > 0).mean() > 0.7


def test_a_cat_is_low_slow_and_faint_and_its_paws_stand_still_in_turn():
    rng = np.random.default_rng(0)
    cat = roaming_pet(draw_room(rng), 60, rng)
    speed = speeds(cat)
    pace = np.median(speed[speed[:, 0] > 0.2, 0])
    paws = speed[np.isclose(speed[:, 0], pace), -4:]
    assert 0.45 < pace < 0.85
    assert np.quantile(paws, [0.02, 0.98]) == pytest.approx([0, 2 * pace], abs=0.02)
    assert cat.locate(TIMES)[..., 2].max() < 0.3
    assert 4 * np.pi * np.sum(np.abs(cat.reflectivity) ** 2) == pytest.approx(0.22, abs=0.01)
