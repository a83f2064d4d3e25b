import numpy as np
import pytest

from csiwatch import CsiwatchError, Interval, Recording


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
