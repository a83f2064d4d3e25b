import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import csiwatch
from csiwatch import CsiwatchError, Interval, Recording
from csiwatch.motion import rivals
from tests.motion.paper.test_analysis import MOVED, walk

each_rival = pytest.mark.parametrize("method", list(rivals.RIVALS))


def one_antenna(rate=100):
    recording = walk(rate)
    return Recording(abs(recording.csi[:, :, 0]), recording.times)


@each_rival
@pytest.mark.parametrize("rate", [20, 100, 500])
def test_a_walk_is_found_whatever_the_gain_does(method, rate):
    recording = one_antenna(rate)
    recording.csi *= np.random.default_rng(0).uniform(0.5, 2, (len(recording), 1, 1, 1))
    (found,) = csiwatch.segment(recording, method=method)
    assert found.iou(MOVED) > 0.7
    assert found.score > 1


@each_rival
def test_stillness_is_not_split(method):
    assert csiwatch.segment(one_antenna()[:390], method=method) == []


@each_rival
def test_no_interval_spans_a_gap(method):
    found = rivals.RIVALS[method](one_antenna()[np.r_[:550, 750:1300]])
    before, after = found.intervals
    assert found.gaps == [Interval(5.49, 7.5)] == [Interval(before.end, after.start)]


def test_the_statistics_are_those_of_their_formulas():
    recording = one_antenna()
    amplitude = recording.csi[:, :, 0, 0].astype(float)
    amplitude /= amplitude.mean(axis=1, keepdims=True)
    expected = sliding_window_view(amplitude, 50, axis=0).var(axis=2).mean(axis=1)
    found = rivals.variance(recording, drop_corrupt=False).statistic
    np.testing.assert_allclose(found[25:-24], expected, rtol=1e-3)

    statistic = rivals.correlation(recording, drop_corrupt=False).statistic
    for middle in (100, 600):
        power = np.square(amplitude[middle - 30 : middle + 30])
        power -= power.mean(axis=0)
        lagged = (power[1:] * power[:-1]).sum(axis=0) / np.square(power).sum(axis=0)
        assert statistic[middle] == pytest.approx(lagged.mean(), abs=0.03)


def test_the_envelope_finds_a_weak_movement_beside_a_strong_one():
    weak, strong = one_antenna(), one_antenna()
    strong.csi[400:900] **= 4
    both = Recording(np.vstack([weak.csi, strong.csi]), np.arange(2600) / 100)
    found = rivals.envelope(both).intervals
    assert max(map(MOVED.iou, found)) > 0.7
    assert max(map(Interval(17, 22).iou, found)) > 0.7


@each_rival
@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        (walk()[:1], "too short"),
        (walk()[:30], "too short"),
        (Recording(np.ones((500, 30)), np.arange(500) / 100), "never changes"),
    ],
)
def test_what_cannot_be_judged_is_refused(method, recording, cause):
    with pytest.raises(CsiwatchError, match=cause):
        csiwatch.segment(recording, method=method)


def test_an_unknown_method_names_the_choices():
    with pytest.raises(CsiwatchError, match="envelope"):
        csiwatch.segment(walk(), method="lightseg")
