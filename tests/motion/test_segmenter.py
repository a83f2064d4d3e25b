import csv
import runpy
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csiwatch
from csiwatch import CsiwatchError, Interval, Recording, Segmenter, segment
from csiwatch.motion import explain
from tests.motion.synthetic import changed, edges, ripple, synthetic


@pytest.mark.parametrize("rate", [5, 10, 33, 100, 400, 2000])
@pytest.mark.parametrize("rx", [1, 3])
def test_one_movement_is_found_at_every_rate(rate, rx):
    found = segment(synthetic([(5, 9)], rate=rate, rx=rx))
    assert edges(found) == pytest.approx([5, 9], abs=max(0.15, 2 / rate))
    assert found[0].score > 1


@pytest.mark.parametrize("rate", [5, 100])
@pytest.mark.parametrize("subcarriers", [30, 242])
@pytest.mark.parametrize("noise", [0.001, 0.03, 0.2])
def test_stillness_gives_nothing_however_noisy(rate, subcarriers, noise):
    still = synthetic(seconds=60, rate=rate, subcarriers=subcarriers, noise=noise)
    assert explain(still).intervals == []


@pytest.mark.parametrize("rate", [10, 100])
def test_ten_minutes_of_motion_are_one_interval(rate):
    recording = synthetic([(0, 600)], seconds=600, rate=rate, rx=1)
    assert edges(segment(recording)) == [0, recording.times[-1]]


def test_movements_two_seconds_apart_stay_apart():
    assert edges(segment(synthetic([(3, 6), (8, 11)]))) == pytest.approx([3, 6, 8, 11], abs=0.15)


def test_a_walk_that_fades_and_returns_is_one_interval():
    strong, still = synthetic([(0, 30)], seconds=30), synthetic(seconds=30)
    far = (abs(strong.times - 15) < 5)[:, None, None, None]
    weak = 0.6 * abs(still.csi) + 0.4 * abs(strong.csi)
    assert edges(segment(changed(strong, np.where(far, weak, abs(strong.csi))))) == [0, 29.99]


def test_subcarriers_may_come_in_any_order():
    recording = synthetic([(5, 9)], rate=400)
    shuffled = recording.csi[:, np.random.default_rng(0).permutation(30)]
    assert edges(segment(changed(recording, shuffled))) == pytest.approx([5, 9], abs=0.15)


def bad_packets(csi, times, rng):
    bad = rng.random(len(csi)) < 0.05
    csi[bad] *= (1 + 0.6 * ripple(rng, bad.sum()))[..., None, None]


def broken_values(csi, times, rng):
    for value in (0, np.nan, np.inf, 1e38):
        csi[rng.random(len(csi)) < 0.02] = value
    csi[:, 7] = np.nan


def gain_steps(csi, times, rng):
    csi *= rng.uniform(0.2, 5, (40, 1, 2, 1))[(2 * times).astype(int)]


def hopping(csi, times, rng):
    csi *= (1 + 0.3 * ripple(rng, 3))[rng.integers(0, 3, len(csi)), :, None, None]


def hopping_among_eight(csi, times, rng):
    csi *= (1 + 0.3 * ripple(rng, 8))[rng.integers(0, 8, len(csi)), :, None, None]


def switching_antennas(csi, times, rng):
    states = rng.integers(0, 8, 99)[(times / 0.3).astype(int)]
    csi *= (1 + 0.3 * ripple(rng, 8))[states, :, None, None]


def second_sender(csi, times, rng):
    other = rng.random(len(csi)) < 0.3
    csi[other] = 0.05 * synthetic(rate=len(csi) / 15, noise=0.06, seed=9).csi[other]


def lasting_step(csi, times, rng):
    csi[times > 12] *= (1 + 0.3 * ripple(rng, 1))[..., None, None]


def quarter_turns(csi, times, rng):
    csi *= 1j ** rng.integers(0, 4, (len(csi), 1, 2, 1))


def drift(csi, times, rng):
    csi *= (1 + 0.01 * times[:, None] * ripple(rng, 1))[..., None, None]


def antenna_comes_and_goes(csi, times, rng):
    csi[times % 4 < 2, :, 1] = 0


@pytest.mark.parametrize(
    "fault",
    [
        bad_packets,
        broken_values,
        gain_steps,
        hopping,
        hopping_among_eight,
        switching_antennas,
        second_sender,
        lasting_step,
        quarter_turns,
        drift,
        antenna_comes_and_goes,
    ],
)
@pytest.mark.parametrize("rate", [20, 100])
def test_a_radios_faults_neither_make_nor_hide_motion(fault, rate):
    recording = synthetic([(5, 9)], rate=rate)
    fault(recording.csi, recording.times, np.random.default_rng(1))
    # After a walk, each of eight states must show twice before it is known to be still.
    slack = 0.8 if fault is hopping_among_eight else 0.35
    assert edges(segment(recording)) == pytest.approx([5, 9], abs=slack)


def test_a_ripple_with_a_random_phase_is_no_motion():
    recording = synthetic(seconds=60, rate=50, rx=1)
    phases = np.random.default_rng(0).random((len(recording), 1))
    recording.csi *= 1 + 0.5 * np.cos(2 * np.pi * (np.linspace(0, 3, 30) + phases))[..., None, None]
    assert explain(recording).intervals == []


def test_a_movement_that_repeats_exactly_is_no_hopping():
    times, place = np.arange(300) / 50, np.linspace(0, 1, 52)
    echo = 0.3 * np.exp(2j * np.pi * (10.1 * times[:, None] + place))
    csi = 1 + 0.5 * np.exp(9j * place) + np.where(abs(times - 3)[:, None] < 1, echo, 0)
    csi += np.random.default_rng(0).normal(0, 0.005, csi.shape)
    assert edges(segment(Recording(csi, times))) == pytest.approx([2, 4], abs=0.3)


def test_slow_sway_is_no_motion():
    recording = synthetic(seconds=60)
    sway = 0.03 * np.sin(recording.times * 1.5)[:, None] * ripple(np.random.default_rng(0), 1)
    assert segment(changed(recording, recording.csi * (1 + sway)[..., None, None])) == []


@pytest.mark.parametrize("death", ["silent", "blank", "frozen"])
def test_a_dead_radio_is_a_gap_that_no_interval_spans(death):
    recording = synthetic([(2, 13)])
    dead = (recording.times > 6) & (recording.times < 9)
    if death == "silent":
        recording = recording[~dead]
    else:
        recording.csi[dead] = 0 if death == "blank" else recording.csi[600]
    explanation = explain(recording)
    assert explanation.gaps == [Interval(6, 9)]
    assert edges(explanation.intervals) == pytest.approx([2, 6, 9, 13], abs=0.15)


def test_a_trickle_of_packets_is_a_gap_and_no_still_room():
    recording = synthetic(seconds=60)
    (gap,) = explain(recording[(abs(recording.times - 30) > 20) | (recording.times % 1 == 0)]).gaps
    assert 10 <= gap.start <= 15
    assert gap.end == pytest.approx(50, abs=0.1)


def test_a_radio_that_freezes_for_good_ends_the_motion_at_once():
    recording, gaps = synthetic([(2, 15)]), []
    recording.csi[600:] = recording.csi[600]
    segmenter = Segmenter(on_gap=gaps.append)
    assert edges(segmenter.push(recording)) == pytest.approx([2, 6], abs=0.15)
    assert (segmenter.moving_since, segmenter.heard_until) == (None, 6)
    assert segmenter.finish() == []
    assert gaps == [Interval(6, 14.99)]


@pytest.mark.parametrize(
    ("csi", "times", "cause"),
    [
        (np.ones((0, 30)), [], "too short"),
        (np.random.default_rng(0).random((50, 30)), np.arange(50) / 100, "too short"),
        (np.zeros((500, 30)), np.arange(500) / 100, "blank"),
        (np.ones((500, 30)), np.arange(500) / 100, "never changes"),
        (np.random.default_rng(0).random((50, 30)), np.arange(50) * 2, "too seldom"),
        (np.random.default_rng(0).random((50, 30)), np.arange(50), "too seldom"),
        (np.random.default_rng(0).random((500, 3)), np.arange(500) / 100, "subcarriers"),
    ],
)
def test_what_cannot_be_judged_is_never_called_still(csi, times, cause):
    with pytest.raises(CsiwatchError, match=cause):
        segment(Recording(csi, times))


def awkward():
    recording = synthetic([(1, 4), (6, 12), (14, 16)], seconds=19, rx=3, seed=3)
    rng = np.random.default_rng(3)
    recording.csi[:700, :, 2] = 0
    hopping(recording.csi, recording.times, rng)
    recording.csi[1500:1690] = recording.csi[1500]
    jittered = Recording(recording.csi, np.sort(recording.times + rng.normal(0, 0.02, 1900)))
    return jittered[(jittered.times < 8) | (jittered.times > 10)]


AWKWARD = awkward()


@given(st.lists(st.integers(0, len(AWKWARD)), max_size=60))
def test_any_chunking_gives_the_same_intervals_scores_and_gaps(cuts):
    assert_same_in_chunks(sorted(cuts))


def test_single_packets_give_the_same():
    assert_same_in_chunks(range(len(AWKWARD)))


def assert_same_in_chunks(cuts):
    whole, gaps, found = explain(AWKWARD), [], []
    segmenter = Segmenter(on_gap=gaps.append)
    for start, stop in pairwise([0, *cuts, len(AWKWARD)]):
        chunk = AWKWARD[start:stop]
        # Readers give a chunk only the antenna slots that it needs.
        found += segmenter.push(changed(chunk, chunk.csi[:, :, :2]) if stop < 600 else chunk)
    found += segmenter.finish()
    assert len(found) >= 3
    assert [(i, i.score) for i in found] == [(i, i.score) for i in whole.intervals]
    assert gaps == whole.gaps


def test_an_interruption_in_a_gap_changes_nothing():
    segmenter = Segmenter()
    found = segmenter.push(AWKWARD.between(-1, 9)) + segmenter.interrupt()
    found += segmenter.push(AWKWARD.between(9, 99)) + segmenter.finish()
    assert found == segment(AWKWARD)


def test_a_change_of_bandwidth_ends_an_interval_and_makes_none():
    segmenter = Segmenter()
    found = segmenter.push(synthetic([(3, 9)]).between(0, 6))
    found += segmenter.push(synthetic(subcarriers=56).between(6, 15)) + segmenter.finish()
    assert edges(found) == pytest.approx([3, 6], abs=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_a_start_is_announced_within_a_second_and_stands(seed):
    recording, segmenter = synthetic([(5, 9)], seed=seed), Segmenter()
    segmenter.push(recording[:500])
    assert segmenter.moving_since is None
    segmenter.push(recording[500:600])
    assert segmenter.moving_since == segment(recording)[0].start


def test_memory_does_not_grow_with_the_stream():
    recording, segmenter, held = synthetic([(5, 9)]), Segmenter(), []
    segment(recording)
    tracemalloc.start()
    for lap in range(60):
        segmenter.push(Recording(recording.csi, recording.times + 15 * lap))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < 1.05 * held[5]


def test_a_clock_that_stands_still_or_goes_back_is_refused():
    recording = synthetic()
    with pytest.raises(CsiwatchError, match="too short"):
        segment(Recording(recording.csi, 0 * recording.times))
    segmenter = Segmenter()
    segmenter.push(recording)
    with pytest.raises(CsiwatchError, match="one clock"):
        segmenter.push(recording)


def test_sensitivity_scales_the_score_and_so_the_threshold():
    recording = synthetic([(5, 9)])
    usual, keen = explain(recording), explain(recording, sensitivity=2)
    assert keen.frames.scores == pytest.approx(2 * usual.frames.scores)
    assert segment(recording, sensitivity=0.5 / usual.intervals[0].score) == []


def test_sensitivity_may_change_during_a_stream():
    recording, segmenter = synthetic([(3, 6), (9, 12)]), Segmenter(sensitivity=1e-4)
    found = segmenter.push(recording[:800])
    segmenter.sensitivity = 1
    found += segmenter.push(recording[800:]) + segmenter.finish()
    assert edges(found) == pytest.approx([9, 12], abs=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {"sensitivity": 0},
        {"sensitivity": np.nan},
        {"method": "best"},
        {"method": "paper", "sensitivity": 2},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(CsiwatchError, match=r"sensitivity|choices"):
        segment(synthetic(), **options)


def test_the_real_recordings_meet_the_targets(real_data):
    scorer = runpy.run_path(str(real_data.parent / "tools" / "score_motion.py"))
    truth = list(csv.DictReader((real_data / "motion.csv").read_text().splitlines()))
    found = [
        {"file": file, "start_s": str(interval.start), "end_s": str(interval.end)}
        for file, rate in {row["file"]: row["rate_hz"] for row in truth}.items()
        for interval in segment(csiwatch.read(real_data / file, rate=float(rate) if rate else None))
    ]
    scores = scorer["score"](truth, found)
    assert scorer["mean_error"](scores) <= 1.1
    assert scores["espectre"]["error %"] <= 1.2
    assert scores["loops"]["missed %"] <= 5
    assert scores["resting"]["flagged %"] <= 0.5
    assert all(figures.get("clips %", 100) >= 97 for figures in scores.values())
    chair = scores["chair-walk"]
    assert chair["E-FPR %"] == chair["E-FNR %"] == 0
    assert max(chair["MAE-S s"], chair["MAE-E s"]) <= 0.21


def test_most_real_gestures_are_not_motion_from_end_to_end(real_data):
    recordings = [csiwatch.read(file) for file in (real_data / "motion" / "gestures").iterdir()]
    whole = [sum(i.duration for i in segment(it)) > 0.95 * it.duration for it in recordings]
    assert np.mean(whole) <= 0.15


@pytest.mark.parametrize("name", ["ripple-still.csv", "two-senders-no-address.csv"])
def test_real_senders_that_change_are_no_motion(real_data, name):
    assert segment(real_data / "reports" / name) == []


def test_the_reported_table_with_phases_has_its_one_movement(real_data):
    found = segment(real_data / "reports" / "ut-har-layout.csv")
    assert edges(found) == pytest.approx([1, 2], abs=0.1)
