from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import spectrogram

from csiwatch import Recording
from csiwatch.errors import InputError
from csiwatch.identity.doppler import DOPPLER_HZ, doppler_power
from csiwatch.identity.features import Features, describe
from csiwatch.identity.gait import TRAITS, traits
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import PacketShape, make_walk
from csiwatch.identity.whole_walk import examine
from csiwatch.offline import find_walks
from csiwatch.simulation import Home, trial
from tests.identity.walkers import walk


def passage(home, person, **options):
    scene = home.walk(person, still_s=0.1, **options)
    return make_walk(scene.record().between(scene.truth[0].start, scene.truth[0].end))


@given(st.integers(0, 1000))
def test_fixed_gains_cancel(seed):
    plain = walk(seed, rate=60)
    rng = np.random.default_rng(seed)
    gains = rng.lognormal(0, 2, (24, 1, 1)) * np.exp(1j * rng.uniform(0, 7, (24, 1, 1)))
    one, other = (describe(make_walk(Recording(plain.csi * g, plain.times))) for g in (1, gains))
    np.testing.assert_allclose(one.patterns, other.patterns, atol=1e-2)
    np.testing.assert_allclose(one.traits, other.traits, atol=1e-2)
    np.testing.assert_allclose(one.movement, other.movement, atol=1e-3)


def test_features_are_stored_whole_and_small():
    (view,) = find_walks(Home(0).walk(0, still_s=3).record())
    features = describe(make_walk(view), link="hall\n")
    stored = features.to_bytes()
    again = Features.from_bytes(stored)
    assert features.still.shape == (90,)
    for field in fields(Features):
        np.testing.assert_array_equal(getattr(again, field.name), getattr(features, field.name))
    assert len(describe(make_walk(walk(0, seconds=90, subcarriers=512))).to_bytes()) < 30_000
    for damaged in (b"", stored[:-2], stored[1:], b"[1]\n"):
        with pytest.raises(InputError, match="damaged"):
            Features.from_bytes(damaged)


@pytest.mark.parametrize(
    ("action", "least", "most"), [("walking", 9, 10), ("squatting", 0, 2), ("waving", 0, 3)]
)
def test_movements_on_the_spot_are_no_walks(action, least, most):
    walks = []
    for seed in range(10):
        with suppress(InputError):
            walks += map(examine, find_walks(trial(seed, action=action).record()))
    assert least <= len(walks) <= most


def test_cadence_and_speed_follow_the_simulated_walkers():
    home = Home(3, radio="esp32")
    found = np.exp([traits(passage(home, person)) for person in range(16)])
    people = [home.person(person) for person in range(16)]
    errors = found[:, TRAITS.index("cadence")] / [person.cadence for person in people] - 1
    assert np.median(np.abs(errors)) < 0.05  # the walkers themselves vary by 3.5 %
    assert np.corrcoef(found[:, TRAITS.index("speed")], [p.speed for p in people])[0, 1] > 0.6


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
    motion = Recording(csi, np.arange(100) / 10)
    assert make_walk(motion).relative.shape == (59, 2, 8)
    both_streams = PacketShape(8, ((0, 0), (0, 1), (1, 0), (1, 1)))
    assert make_walk(motion, [both_streams]).relative.shape == (40, 4, 8)


def test_doppler_power_has_the_shape_of_scipys_spectrogram():
    times = np.arange(401) / 100
    tone = 0.1 * np.sin(2 * np.pi * 25 * times)
    ours = doppler_power(1 + np.outer(tone, [1, -1])[:, None], times).mean(axis=0)
    hertz, _, theirs = spectrogram(tone, 100, np.hanning(18)[1:-1], nfft=24)
    np.testing.assert_allclose(DOPPLER_HZ, hertz)
    np.testing.assert_allclose(ours / ours.sum(), theirs.mean(1) / theirs.mean(1).sum(), atol=0.02)
