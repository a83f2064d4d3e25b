import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis

from csiwatch import Recording
from csiwatch.identity import pattern
from csiwatch.identity.gait import TRAITS, traits
from csiwatch.identity.light import LightEncoder
from csiwatch.identity.pattern import PatternModel, patterns
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import PacketShape, make_walk
from csiwatch.simulation import Home
from tests.identity.walkers import roster, walk, walks


def passage(home, person, **options):
    scene = home.walk(person, still_s=0.1, **options)
    return make_walk(scene.record().between(scene.truth[0].start, scene.truth[0].end))


@given(st.integers(0, 1000))
def test_fixed_gains_cancel(seed):
    plain = walk(seed, rate=60)
    rng = np.random.default_rng(seed)
    gains = rng.lognormal(0, 2, (24, 1, 1)) * np.exp(1j * rng.uniform(0, 7, (24, 1, 1)))
    one, other = make_walk(plain), make_walk(Recording(plain.csi * gains, plain.times))
    np.testing.assert_allclose(patterns(one), patterns(other), atol=1e-3)
    np.testing.assert_allclose(traits(one), traits(other), atol=1e-3)


def test_pattern_distance_is_a_mahalanobis_distance():
    learnt = [make_walk(one) for one in walks(0, subcarriers=6)]
    long = np.vstack([patterns(one) for one in learnt])
    short = np.vstack([pattern._glimpses(one) for one in learnt])
    covariance = np.cov(long.T, bias=True) + np.cov(short.T, bias=True) / 4
    ridge = pattern._SHRINKAGE * np.trace(covariance)
    precision = ridge * np.linalg.inv(covariance + ridge * np.eye(len(covariance)))
    new = make_walk(walk(1, subcarriers=6))
    expected = mahalanobis(patterns(new)[0], long.mean(axis=0), precision) ** 2
    assert PatternModel.fit([learnt]).squared_distances(new) == pytest.approx([expected], rel=1e-3)


def test_cadence_and_speed_follow_the_simulated_walkers():
    home = Home(3, radio="esp32")
    found = np.exp([traits(passage(home, person)) for person in range(16)])
    people = [home.person(person) for person in range(16)]
    errors = found[:, TRAITS.index("cadence")] / [person.cadence for person in people] - 1
    assert np.median(np.abs(errors)) < 0.05  # the walkers themselves vary by 3.5 %
    assert np.corrcoef(found[:, TRAITS.index("speed")], [p.speed for p in people])[0, 1] > 0.6


def test_gait_takes_over_when_the_furniture_moves():
    home = Home(1)
    by_speed = sorted(range(15), key=lambda person: home.person(person).speed)
    people = [by_speed[0], by_speed[-1]]
    rows = [
        (passage(home, person, day=day, take=take), str(person), str(day))
        for person in people
        for day in range(3)
        for take in range(3)
    ]
    encoder, _ = LightEncoder.fit(Roster(*zip(*rows, strict=True)))
    assert encoder.gait_share >= 0.3
    later = [
        encoder.distances(passage(home, p, day=day)).argmin() for p in people for day in (5, 6)
    ]
    assert later == [0, 0, 1, 1]
    assert LightEncoder.fit(roster([0, 1]))[0].gait_share == 0


@pytest.mark.parametrize(
    ("visits", "folds"),
    [
        ("aabbcc", [0, 0, 1, 1, 2, 2]),
        ("ababab", [0, 1, 0, 1, 0, 1]),
        ("aaaaaa", [0, 0, 1, 2, 3, 4]),
        ("aaaaab", [0, 0, 1, 2, 3, 4]),  # one walk is too little to learn the other five from
        ("ab", [-1, -1]),
    ],
)
def test_validation_leaves_out_whole_visits(visits, folds):
    count = len(visits)
    assert Roster([None] * count, ["Ada"] * count, list(visits)).folds.tolist() == folds


def test_a_walk_keeps_the_packets_of_one_layout():
    csi = np.random.default_rng(0).uniform(1, 2, (100, 8, 2, 2))
    csi[:60, :, :, 1] = 0
    csi[5, 3, 0, 0] = np.nan
    motion = Recording(csi, np.arange(100) / 20)
    assert make_walk(motion).relative.shape == (59, 2, 8)
    both_streams = PacketShape(8, ((0, 0), (0, 1), (1, 0), (1, 1)))
    assert make_walk(motion, both_streams).relative.shape == (40, 4, 8)
