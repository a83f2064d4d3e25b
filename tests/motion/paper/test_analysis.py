import csv

import numpy as np
import pytest

from benchmarks import plain_paper
from csiwatch import Interval, Recording, read
from csiwatch.errors import InputError
from csiwatch.motion.paper import AntennaPair, analyse, corrupt_packets, csi_ratio

MOVED = Interval(4, 9)


def walk(rate=100, seed=0):
    """Two antennas with one moving path (equation 3), for 13 s."""
    rng, times = np.random.default_rng(seed), np.arange(13 * rate) / rate
    static, dynamic = np.exp(2j * np.pi * rng.random((2, 30, 2)))
    phasor = np.exp(2j * np.pi * 1.7 * times.clip(MOVED.start, MOVED.end))
    noise = rng.normal(size=(len(times), 30, 4)).view(complex)
    return Recording(static + 0.1 * dynamic * phasor[:, None, None] + 0.005 * noise, times)


@pytest.mark.parametrize(("neighbours", "k"), [(1, 110), (0.5, 55)])
@pytest.mark.parametrize("seed", range(3))
def test_the_whole_method_agrees_with_plain_numpy(seed, neighbours, k):
    recording = walk(seed=seed)
    analysis = analyse(recording, pair=AntennaPair(0, 1), neighbours=neighbours, drop_corrupt=False)
    expected = plain_paper.segment(recording.csi[:, :, 0, 0], recording.csi[:, :, 1, 0], k=k)
    assert (analysis.n_index, analysis.k, len(analysis.image)) == (55, k, 10)
    assert analysis.intervals == [Interval(first / 100, last / 100) for first, last in expected]


@pytest.mark.parametrize("rate", [5, 20, 100, 1000])
def test_seconds_mean_the_same_at_any_rate(rate):
    (found,) = analyse(walk(rate)).intervals
    assert (found.start, found.end) == pytest.approx((3.5, 9.5), abs=0.1 + 2.5 / rate)


@pytest.mark.parametrize(
    "options",
    [
        {"constraint": "temporal", "window_s": 0.45},
        {"fusion": "all"},
        {"fusion": "all-mean"},
        {"fusion": "truncated-mean"},
    ],
)
def test_the_ablations_find_a_clear_walk(options):
    assert max(map(MOVED.iou, analyse(walk(), **options).intervals)) > 0.75


def test_without_the_temporal_constraint_a_repeated_path_looks_dense():
    both, spatial = (analyse(walk(), constraint=name).density for name in ("both", "spatial"))
    assert np.median(spatial[:, 500:800]) > 10 * np.median(both[:, 500:800])


@pytest.mark.parametrize("view", [lambda csi: csi[:, :, 0], np.abs, lambda csi: abs(csi[:, :, 0])])
def test_one_antenna_and_amplitudes(view):
    recording = walk()
    (found,) = analyse(Recording(view(recording.csi), recording.times)).intervals
    assert found.iou(MOVED) > 0.75


@pytest.mark.parametrize("outage", ["silent", "blank", "frozen"])
def test_a_dead_radio_is_a_gap_that_no_interval_spans(outage):
    recording = walk()
    recording.csi[550:750] = recording.csi[549] if outage == "frozen" else 0
    if outage == "silent":
        recording = recording[np.r_[:550, 750:1300]]
    analysis = analyse(recording)
    before, after = analysis.intervals
    assert analysis.gaps == [Interval(5.49, 7.5)] == [Interval(before.end, after.start)]


@pytest.mark.parametrize("rate", [20, 100, 500])
def test_a_corrupt_packet_is_motion_only_as_published(rate):
    recording = walk(rate)
    recording.csi[[int(1.5 * rate), int(11.5 * rate)], :, 0] *= 1.3
    assert len(analyse(recording, drop_corrupt=False, morphology_s=0.5).intervals) == 3
    assert len(analyse(recording, morphology_s=0.5).intervals) == 1


def test_a_second_state_is_dropped_but_a_step_and_motion_are_kept():
    recording = walk()
    hopped = (np.random.default_rng(1).random(1300) < 0.1) & (recording.times < 3.5)
    recording.csi[hopped, :, 0] *= 1.3
    recording.csi[1100:, :, 0] *= 1.5
    corrupt = corrupt_packets(csi_ratio(recording))
    np.testing.assert_array_equal(corrupt[:380], hopped[:380])
    assert corrupt[380:].sum() < 10


def test_packets_alone_between_gaps_are_not_judged():
    recording = walk()
    times = np.r_[recording.times[:-5], 20 + recording.times[:5]]
    analysis = analyse(Recording(recording.csi, times))
    assert len(analysis.intervals) == 1
    assert analysis.gaps == [Interval(12.94, 20.04)]


@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        (walk()[:0], "too short"),
        (walk()[:100], "too short"),
        (Recording(np.zeros((500, 30, 2)), np.arange(500) / 100), "blank"),
        (Recording(np.ones((500, 30)), np.arange(500) / 100), "never changes"),
    ],
)
def test_what_cannot_be_judged_is_refused(recording, cause):
    with pytest.raises(InputError, match=cause):
        analyse(recording)


@pytest.mark.parametrize(
    "options",
    [
        {"window_s": 0},
        {"window_s": np.nan},
        {"neighbours": 1.1},
        {"low": 0.9},
        {"morphology_s": -1},
        {"constraint": "none"},
        {"fusion": 30},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        analyse(walk(), **options)


def test_real_events_are_found(real_data):
    with (real_data / "motion.csv").open() as file:
        events = [row for row in csv.DictReader(file) if row["label"] == "event"]
    matched = 0
    for row in events:
        event = Interval(float(row["start_s"]), float(row["end_s"]))
        found = analyse(read(real_data / row["file"], rate=float(row["rate_hz"]))).intervals
        matched += any(event.iou(interval) > 0.5 for interval in found)
    assert matched >= len(events) - 1 >= 15


def test_real_intel_walks_are_found(real_data):
    walks = sorted(real_data.glob("motion/quiet-or-walk/*_walk*.dat"))
    assert walks
    for path in walks:
        assert max(found.duration for found in analyse(read(path)).intervals) > 4
