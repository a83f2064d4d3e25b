import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import realism
from csiwatch import Recording
from csiwatch.errors import InputError
from csiwatch.simulation import ACTIONS, Home, add_movement, trial

STILL_CHANGE, MOTION_OVER_NOISE = "Still: change in 0.25 s, %", "Motion over noise"


def still_change(recording):
    return realism.statistics(recording, moving=False)[STILL_CHANGE]


def test_a_seed_always_gives_the_same_packets_and_another_seed_other_ones():
    scene = trial(5, fan=True, robot=True)

    assert np.array_equal(scene.record().csi, scene.record().csi)
    assert np.array_equal(scene.record().csi, trial(5, fan=True, robot=True).record().csi)
    assert not np.array_equal(scene.record().csi[:100], trial(6).record().csi[:100])


def test_options_leave_the_movement_as_it_is():
    changed = trial(9, radio="esp32", rate=20, fan=True, robot=True, faults=False)

    assert changed.movements == trial(9).movements
    assert [trial(seed).movements[0].action for seed in range(6)] == list(ACTIONS)


@pytest.mark.parametrize(("radio", "shape"), [("intel", (30, 3, 1)), ("esp32", (51, 1, 1))])
@pytest.mark.parametrize("rate", [5, 100, 1000])
def test_packets_are_whole_counts_at_about_the_rate(radio, shape, rate):
    scene = trial(1, radio=radio, rate=rate)
    recording = scene.record()

    assert recording.csi.shape[1:] == shape
    assert np.array_equal(recording.csi, recording.csi.round())
    assert 0.85 * rate < recording.rate <= 1.01 * rate
    assert recording.times[0] == 0
    assert (np.diff(recording.times) > 0).all()
    assert recording.duration == pytest.approx(scene.duration, abs=3 / rate)


def test_the_ratio_cancels_gain_and_phase_but_not_quarter_turns():
    scene = Home(0, faults=False).timeline(5, people=[])

    def ratio_phases(scene):
        csi = scene.record().csi[..., 0]
        return np.sign((csi[:, :, 0] * csi[:, :, 1].conj()).sum(axis=1))

    jumping = ratio_phases(replace(scene, radio=replace(scene.radio, quarter_turns=1)))
    assert abs(np.sign(scene.record().csi[:, 0, 0]).mean()) < 0.2
    assert abs(ratio_phases(scene).mean()) > 0.99
    assert abs(jumping.mean()) < 0.2
    assert abs((jumping**4).mean()) > 0.9


@pytest.mark.parametrize("option", ["fan", "wall"])
def test_a_fan_and_a_wall_make_stillness_less_still(option):
    def change(seed, **options):
        return still_change(trial(seed, **options).record().between(0, 3))

    assert np.median([change(s, **{option: True}) / change(s) for s in range(9)]) > 1.03


@pytest.mark.parametrize(("radio", "sets"), realism.SETS.items())
def test_it_is_no_easier_than_the_real_recordings(real_data, monkeypatch, radio, sets):
    monkeypatch.setattr(realism, "TRIALS", 45)

    def median(spans, name, moving):
        chosen = (recording for recording, moves in spans if moves == moving)
        return np.median([realism.statistics(r, moving=moving)[name] for r in chosen])

    real, simulated = realism.real_spans(real_data, sets), realism.simulated_spans(radio.lower())
    assert median(simulated, "Still: noise, %", False) >= median(real, "Still: noise, %", False)
    assert 1.5 < median(simulated, MOTION_OVER_NOISE, True) <= median(real, MOTION_OVER_NOISE, True)


def test_the_room_tells_the_day_and_not_the_person():
    home = Home(2)

    def profile(person, day):
        amplitude = np.abs(home.walk(person, day=day).record().between(0, 2).csi).mean(axis=0)
        return amplitude / amplitude.mean()

    assert np.abs(profile(0, 0) - profile(1, 0)).mean() < 0.03
    assert np.abs(profile(0, 0) - profile(0, 1)).mean() > 0.08


def test_a_timeline_moves_only_where_its_truth_says():
    scene = Home(1, faults=False).timeline(90, people=[4, 7], pause_s=(3, 5))
    recording = scene.record()

    assert [movement.person for movement in scene.movements[:3]] == [4, 7, 4]
    for walk, following in zip(scene.truth, scene.truth[1:], strict=False):
        pause = still_change(recording.between(walk.end, following.start))
        assert 3 <= following.start - walk.end <= 5
        assert pause == pytest.approx(still_change(recording.between(0, 3)), rel=0.1)
        assert still_change(recording.between(walk.start, walk.end)) > 1.5 * pause


def test_memory_does_not_grow_with_the_length_of_a_capture():
    def peak(duration):
        tracemalloc.start()
        size = sum(map(len, Home(0).timeline(duration).capture()))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size, most

    peak(10)  # compiles
    (short_size, short_peak), (long_size, long_peak) = peak(60), peak(600)

    assert long_size > 9 * short_size
    assert long_peak < 1.3 * short_peak


@pytest.mark.parametrize("amplitudes", [False, True])
def test_an_added_movement_changes_nothing_but_the_channel(amplitudes):
    still = Home(0, faults=False).timeline(20, people=[]).record()
    csi = np.concatenate([still.csi, 0 * still.csi], axis=3)
    still = Recording(np.abs(csi) if amplitudes else csi, still.times + 100)

    recording, moved = add_movement(still, 6)

    assert recording.csi.dtype == still.csi.dtype
    assert np.array_equal(recording.measured, still.measured)
    assert 101 < moved.start < moved.end < 119
    for outside in (recording.between(100, moved.start), recording.between(moved.end, 120)):
        assert still_change(outside) == pytest.approx(still_change(still), rel=0.15)
    assert still_change(recording.between(moved.start, moved.end)) > 1.5 * still_change(still)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: trial(-1), "negative"),
        (lambda: trial(action="dancing"), "sitting-down"),
        (lambda: trial(radio="nexmon"), "intel or esp32"),
        (lambda: trial(rate=float("nan")), "rate"),
        (lambda: trial(distance=0), "distance"),
        (lambda: Home().timeline(0), "duration"),
        (lambda: Home(rate=5000).timeline(86400), "packets"),
        (lambda: Home().timeline(60, pause_s=(-9, 0)), "pauses"),
        (lambda: add_movement(trial().record().between(0, 2)), "needs a recording of"),
    ],
)
def test_impossible_settings_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
