from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from csiwatch.simulation import Home, Month
from csiwatch.simulation.month import DAY_S, Episode, Roll


@pytest.fixture(scope="module")
def happenings():
    month = Month(Home(2), seed=2)
    return [happening for day in range(30) for happening in month.day(day)]


def with_rolls(happenings):
    for happening in happenings:
        if isinstance(happening, Roll):
            at_home = happening.residents
        else:
            yield happening, at_home


def test_a_month_has_every_kind_of_caller_and_movement(happenings):
    episodes = [episode for episode, _ in with_rolls(happenings)]
    assert {episode.stay.role for episode in episodes} == {"resident", "guest", "intruder"}
    assert {episode.doing for episode in episodes} == {"walking", "sitting-down", "two-at-once"}
    assert all(one.time <= other.time < 30 * DAY_S for one, other in pairwise(happenings))
    assert all(one.time + one.scene.duration < other.time for one, other in pairwise(episodes))


def test_phones_tell_of_residents_and_of_nobody_else(happenings):
    alone = Counter()
    for episode, at_home in with_rolls(happenings):
        stay = episode.stay
        assert (stay.person in at_home) == (stay.role == "resident")
        assert bool(at_home) == (stay.role != "intruder")
        if len(at_home) == 1:
            alone[stay.person] += 1
    assert min(alone[resident] for resident in range(3)) > 30
    assert alone[3] > 10  # the friend, who is seen only while one resident is alone


def test_another_hall_sees_the_same_household_through_another_channel():
    first, again, other = (
        [one for one in Month(Home(2, hall=hall), seed=2).day(3) if isinstance(one, Episode)]
        for hall in (0, 0, 1)
    )
    assert [(e.time, e.stay, e.doing) for e in first] == [(e.time, e.stay, e.doing) for e in other]
    assert np.array_equal(first[0].scene.record().csi, again[0].scene.record().csi)
    assert not np.allclose(first[0].scene.room.size, other[0].scene.room.size)


def test_days_scatter_around_an_arrangement_that_rarely_changes():
    month = Month(Home(2), seed=2)
    moves = np.diff([month.rearrangements(day) for day in range(600)])
    assert set(moves) == {0, 1}
    assert 10 <= moves.sum() <= 30
    for day, rearranged in enumerate(moves[:90]):
        shift = np.abs(month.room_on(day + 1).furniture - month.room_on(day).furniture).max()
        assert shift > 0
        assert (shift > 0.3) == rearranged
