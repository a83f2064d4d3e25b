import numpy as np
import pytest

from csiwatch.simulation import ACTIONS, Home, Person, body
from csiwatch.simulation.room import draw_room
from csiwatch.simulation.scenarios import perform
from csiwatch.simulation.walking import walk


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("seed", range(5))
def test_the_truth_is_exactly_when_the_body_moves(action, seed):
    rng = np.random.default_rng(seed)
    locate, moved = perform(draw_room(rng), body.draw_person(rng), action, 2.0, rng)
    times = np.arange(0, moved.end + 2, 0.005)

    speeds = np.linalg.norm(np.diff(locate(times), axis=0), axis=2).max(axis=1) / 0.005

    moving = times[1:][speeds > 1e-9]
    assert (moving[0], moving[-1]) == pytest.approx((moved.start, moved.end), abs=0.011)
    clearly = times[1:][speeds > 0.02]
    assert (clearly[0], clearly[-1]) == pytest.approx((moved.start, moved.end), abs=0.2)
    assert speeds.max() < 7, "no point jumps"


def test_a_walker_keeps_their_speed_and_cadence():
    person = Person(speed=1.3, walk_ratio=0.4)
    route = np.array([[0.0, 0], [20, 0], [40, 0]])
    locate, moved = walk(person, route, 0, np.random.default_rng(0), passing=True)
    times = np.arange(0, moved.end, 0.01)

    belly = locate(times)[:, body.BELLY[0]]

    assert np.polyfit(times, belly[:, 0], 1)[0] == pytest.approx(1.3, rel=0.01)
    bounces = np.abs(np.fft.rfft(belly[:, 2] - belly[:, 2].mean()))
    steps_per_s = np.fft.rfftfreq(len(times), 0.01)[bounces.argmax()]
    assert steps_per_s == pytest.approx(np.sqrt(1.3 / 0.4), rel=0.03)


def test_people_differ_more_than_one_persons_walks_but_overlap():
    home = Home(0)
    seconds = np.array(
        [[home.walk(person, day=day).truth[0].duration for day in range(8)] for person in range(20)]
    )

    within, between = seconds.std(axis=1).mean(), seconds.mean(axis=1).std()

    assert 1.2 * within < between < 4 * within
