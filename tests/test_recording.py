import base64
import io
import re

import numpy as np
import pytest
from matplotlib.image import imread

import csiwatch
from csiwatch import CsiwatchError, InputError, Interval, Recording
from csiwatch.formats.inputs import whole
from csiwatch.motion import explain
from csiwatch.motion.paper import analyse
from csiwatch.motion.rivals import RIVALS
from csiwatch.recording import Source
from csiwatch.signal import breathing
from csiwatch.simulation import Home, trial


def test_arrays_get_their_missing_axes_and_a_compact_type():
    assert Recording(np.ones((4, 30), int), range(4)).csi.shape == (4, 30, 1, 1)
    assert Recording(np.ones((4, 30, 3), complex), range(4)).csi.dtype == np.complex64


@pytest.mark.parametrize(
    ("csi", "times", "cause"),
    [
        (np.ones(4), range(4), "shaped"),
        (np.full((4, 30), "a"), range(4), "numbers"),
        (np.ones((4, 30)), range(3), "4 numbers"),
        (np.ones((4, 30)), [0, 2, 1, 3], "never decrease"),
        (np.ones((4, 30)), [0, 1, 2, np.nan], "finite"),
    ],
)
def test_unusable_arrays_are_refused(csi, times, cause):
    with pytest.raises(CsiwatchError, match=cause):
        Recording(csi, times)


def test_rate_and_gaps_leave_each_other_out():
    recording = Recording(np.ones((6, 8)), [0, 0.1, 0.2, 5, 5.1, 5.2])
    assert recording.rate == pytest.approx(10)
    assert recording.gaps() == [Interval(0.2, 5)]
    assert recording.between(0.1, 5).times.tolist() == [0.1, 0.2, 5]


def test_joining_makes_room_for_every_antenna():
    joined = Recording.join([Recording(np.ones((1, 8)), [0]), Recording(np.ones((1, 8, 2)), [1])])
    assert joined.measured[..., 0].tolist() == [[True, False], [True, True]]


def test_intervals_overlap_as_in_the_papers_equation():
    assert Interval(0, 4).iou(Interval(1, 5)) == 3 / 5
    assert Interval(0, 1).iou(Interval(2, 2)) == 0
    with pytest.raises(CsiwatchError, match="before its start"):
        Interval(2, 1)


def test_a_rate_stands_in_for_times():
    assert Recording(np.ones((3, 8)), rate=400).times.tolist() == [0, 0.0025, 0.005]
    for clock in ({}, {"rate": 0}, {"rate": np.nan}, {"rate": 1, "times": range(3)}):
        with pytest.raises(InputError, match="rate"):
            Recording(np.ones((3, 8)), **clock)


def test_it_takes_an_interval_and_turns_into_an_array():
    recording = Recording(np.arange(20).reshape(10, 2), rate=1)
    assert np.asarray(recording.between(Interval(2, 3))).ravel().tolist() == [4, 5, 6, 7]
    np.array(recording)[:] = 0
    assert recording.csi.any()
    with pytest.raises(InputError, match=r"\.csi"):
        recording[3]


def test_it_is_cut_by_a_span_of_presence_as_by_an_interval():
    recording = trial(0, rate=30).record()
    (moving,) = [span for span in csiwatch.presence(recording) if span.state == "moving"]
    (interval,) = csiwatch.segment(recording)
    assert recording.between(moving).times.tolist() == recording.between(interval).times.tolist()


def test_a_notebook_gets_facts_and_a_picture_in_which_text_stays_text():
    source = Source("table", notes=["<script>"])
    recording = Recording(np.arange(40).reshape(5, 8), [0, 1, 2, 8, 9], source=source)
    page = recording._repr_html_()
    assert "5 in 9.00 s" in page
    assert "&lt;script&gt;" in page
    picture = imread(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1])))
    assert picture.shape[0] == 8
    assert picture[0, [0, 300, -1], 3].tolist() == [1, 0, 1]  # the gap is transparent
    assert "<img" not in recording[:0]._repr_html_()


def test_segment_takes_an_array_with_its_rate_and_says_what_else_it_takes():
    even = csiwatch.signal.resample(trial(0).record(), 100)
    assert csiwatch.segment(even.csi, rate=100) == csiwatch.segment(even) != []
    for wrong, cause in ((even.csi, "rate"), (None, "NoneType"), (["a.dat", "b.dat"], "one Rec")):
        with pytest.raises(InputError, match=cause):
            csiwatch.segment(wrong)
    with pytest.raises(InputError, match="already in memory"):
        csiwatch.segment(even, sender="00:11:22:33:44:55")


def test_the_papers_method_needs_no_import_of_its_own(monkeypatch):
    monkeypatch.delitem(vars(csiwatch.motion), "paper", raising=False)
    assert csiwatch.motion.paper.analyse.__module__ == "csiwatch.motion.paper.analysis"
    assert not hasattr(csiwatch.motion, "papers")


def test_whole_keeps_the_subcarriers_of_most_packets_and_not_of_the_longest_chunk():
    first = Recording(np.ones((120, 52)), rate=100)
    later = [Recording(np.ones((100, 56)), 3 + n + np.arange(100) / 100) for n in range(50)]
    assert whole([first, *later]).csi.shape == (5000, 56, 1, 1)


@pytest.mark.parametrize("method", [explain, analyse, *RIVALS.values()])
def test_each_method_of_finding_motion_takes_a_path_with_its_options(tmp_path, method):
    csi = trial(0, action="walking", faults=False).record().csi
    np.save(path := tmp_path / "a.npy", csi)
    assert method(path, rate=100).intervals == method(Recording(csi, rate=100)).intervals != []


def test_a_shifted_recording_keeps_its_wall_clock_and_leaves_the_original():
    original = Recording(np.ones((2, 8)), [1.0, 2.0], source=Source(start_unix=100.0))
    moved = original.shifted(-1)
    assert (moved.times.tolist(), moved.source.start_unix) == ([0, 1], 101)
    assert (original.times.tolist(), original.source.start_unix) == ([1, 2], 100)


@pytest.mark.parametrize("change", [lambda csi: csi * np.ones(1), lambda csi: abs(csi).astype(int)])
def test_values_that_are_assigned_later_are_judged_like_those_given_at_first(change):
    recording = Home(0).walk(0, still_s=3).record()
    expected = csiwatch.segment(recording.with_values(change(recording.csi)))
    recording.csi = change(recording.csi)
    assert len(expected) == 1
    assert csiwatch.segment(recording) == expected


@pytest.mark.parametrize("judge", [csiwatch.segment, breathing])
def test_values_and_times_of_different_lengths_are_refused(judge):
    recording = Home(0).walk(0, still_s=3).record()
    recording.csi = recording.csi[:100]
    with pytest.raises(InputError, match="100 packets"):
        judge(recording)
