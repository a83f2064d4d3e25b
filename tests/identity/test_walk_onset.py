from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csiwatch
from csiwatch import Pipeline, Recording
from csiwatch.identity.walk_onset import FlickerMeter
from csiwatch.identity.walks import PIECE_S
from csiwatch.simulation import Home
from csiwatch.simulation.clutter import roaming_robot, running_fan
from csiwatch.simulation.scene import Scene

RADIOS = [("intel", 100), ("esp32", 100), ("esp32", 50)]
STEPS_IN_AT = 20.0


@cache
def hall(*things, radio="esp32", rate=100, seed=1, walks=(), duration=30):
    """The fan and the robot are louder than usual, so that they are motion."""
    home, rng = Home(seed, radio=radio, rate=rate), np.random.default_rng(seed)
    room = home.room_on(0)
    clutter = {
        "fan": running_fan(room, rng),
        "robot": roaming_robot(room, duration, rng, rest_s=(0.1, 0.2)),
    }
    movers = [replace(clutter[it], reflectivity=2 * clutter[it].reflectivity) for it in things]
    movers += [home.passage(0, 0, start, rng)[0] for start in walks]
    return Scene(room, home.radio, movers, [], duration, seed).record()


def heard(recording, kind="walking", **options):
    """The time of each event of a kind, and that of the packet which brought it."""
    pipeline, step = Pipeline(walking=True, **options), max(1, round(recording.rate / 10))
    chunks = (recording[at : at + step] for at in range(0, len(recording), step))
    return [(e.time_s, pipeline.last_time) for e in pipeline.run(chunks) if e.kind == kind]


@pytest.mark.parametrize(("radio", "rate"), [*RADIOS, ("esp32", 20), ("intel", 400)])
def test_a_walk_is_told_once_within_three_seconds_with_its_beginning(radio, rate):
    ((began, told),) = heard(hall(radio=radio, rate=rate, walks=(10,), duration=18))
    assert began == pytest.approx(10, abs=0.7)
    assert told < 13


@pytest.mark.parametrize(("radio", "rate"), RADIOS)
def test_a_robot_and_a_fan_are_motion_but_only_the_intruder_walks(radio, rate):
    recording = hall("fan", "robot", radio=radio, rate=rate, walks=(STEPS_IN_AT,))
    assert heard(recording, "motion_start")[0][1] < STEPS_IN_AT
    # In a link's first seconds the fan is not yet known.
    ((began, told),) = [it for it in heard(recording) if it[1] > 10]
    assert STEPS_IN_AT - 3 < began < told < STEPS_IN_AT + 3
    assert told > STEPS_IN_AT


def test_somebody_who_keeps_walking_is_told_again_and_again():
    recording = hall(walks=tuple(range(9, 82, 4)), duration=85)
    assert len(heard(recording, "motion_start")) == 1
    pauses = np.diff([told for _, told in heard(recording)])
    assert len(pauses) >= 6
    assert pauses.min() > PIECE_S - 0.5


def test_on_a_link_that_is_too_slow_to_follow_it_any_strong_motion_is_a_walk():
    recording = hall(rate=10, walks=(10,), duration=18)
    assert len(heard(recording, "motion_start")) == len(heard(recording)) == 1


def test_amplitudes_alone_and_blank_or_broken_packets_change_little():
    recording = hall(radio="intel", walks=(10,), duration=18)
    amplitudes = np.abs(recording.csi)
    amplitudes[::7], amplitudes[3::50, 4], amplitudes[::3, :, 1] = 0, np.nan, 0
    (damaged,), (clean,) = heard(recording.with_values(amplitudes)), heard(recording)
    assert damaged == pytest.approx(clean, abs=0.6)


def test_a_low_sensitivity_asks_for_a_stronger_walk():
    recording = hall(walks=(10,), duration=18)
    assert heard(recording, sensitivity=0.1)[0][1] > heard(recording)[0][1]


@settings(max_examples=10)
@given(st.lists(st.integers(0, 6000), max_size=60))
def test_any_chunking_gives_the_same_events_in_the_same_order(cuts):
    whole = hall("robot", walks=(*range(9, 40, 4), 50), duration=60)
    recording = whole[(whole.times < 45) | (whole.times > 49)]

    def events(cuts):
        chunks = (recording[a:b] for a, b in pairwise(sorted({0, *cuts, len(recording)})))
        pipeline = Pipeline(walking=True, walks=True, presence=True)
        return [(event.kind, event.time_s) for event in pipeline.run(chunks)]

    expected = events([])
    assert events(cuts) == expected
    assert [kind for kind, _ in expected].count("walking") >= 3


@pytest.mark.parametrize("hertz", [0, 3, 12, 25])
def test_flicker_is_a_ripples_power_through_a_second_difference(hertz):
    times, depth = np.arange(300) / 100 + 0.001, 0.1
    ripple = depth * np.cos(np.pi * (np.arange(52) + 0.5) / 52 * np.array([[2], [3]]))
    turn = 2 * np.pi * hertz * times
    gains = np.random.default_rng(0).uniform(10, 40, (300, 1))
    amplitudes = gains * (1 + np.column_stack([np.cos(turn), np.sin(turn)]) @ ripple)
    expected = depth**2 / 2 * (1 - np.cos(2 * np.pi * hertz * 0.02)) ** 2 / 1.5
    ends, flickers = np.transpose(FlickerMeter().push(Recording(amplitudes, times)))
    np.testing.assert_array_equal(ends, np.arange(1, 12) / 4)
    np.testing.assert_allclose(flickers, expected, rtol=1e-3, atol=1e-12)


@pytest.mark.parametrize(
    "files", ["motion/chair-walk/D1*", "motion/quiet-or-walk/*walk01*", "motion/espectre/move*c6*"]
)
def test_real_walks_are_walks(real_data, files):
    paths = sorted(real_data.glob(files))
    assert paths
    for path in paths:
        assert heard(csiwatch.read(path, rate=100 if path.suffix == ".npy" else None)), path
