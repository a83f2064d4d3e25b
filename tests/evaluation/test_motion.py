import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import DetectionErrorRate

from csiwatch import Interval
from csiwatch.evaluation import MotionScore


def spans(*pairs):
    return [Interval(*pair) for pair in pairs]


def disjoint(edges):
    edges = sorted(edges)
    return spans(*zip(edges[::2], edges[1::2], strict=False))


timelines = st.sets(st.integers(0, 400).map(lambda n: n / 4), max_size=20).map(disjoint)


def test_a_worked_example():
    truth = spans((10, 20), (30, 34), (50, 54), (70, 80))
    found = spans((9, 20.5), (30.5, 34), (50, 52), (60, 61), (90, 92))

    figures = MotionScore.of(truth, found, duration=100, collar_s=0).figures()

    assert figures == pytest.approx(
        {
            "events": 4,
            "matched": 2,  # a T-IoU of exactly a half is no match
            "false_events": 3,
            "missed_events": 2,
            "t_iou": (10 / 11.5 + 3.5 / 4 + 0.5 + 0) / 4,
            "e_fpr_percent": 60,
            "e_fnr_percent": 50,
            "mae_start_s": 0.75,
            "mae_end_s": 0.25,
            "missed_time_percent": 100 * 12.5 / 28,
            "flagged_time_percent": 100 * 4.5 / 72,
            "false_alarms_per_hour": 3600 * 2 / 72,
            "clips_found_percent": None,
        }
    )


def test_recordings_add_up_by_their_events_and_not_by_their_rates():
    one = MotionScore.of(spans((0, 2)), [])
    three = MotionScore.of(*[spans((0, 2), (4, 6), (8, 10))] * 2)

    assert (one + three).figures()["e_fnr_percent"] == 25


def test_what_cannot_be_measured_is_not_reported_as_perfect():
    figures = MotionScore.of(spans((0, 2)), []).figures()

    assert figures["e_fnr_percent"] == 100
    assert figures["e_fpr_percent"] is figures["mae_start_s"] is None
    assert figures["false_alarms_per_hour"] is None


def test_one_interval_matches_one_event_only():
    score = MotionScore.of(spans((0, 10), (1, 10)), spans((1, 6), (5, 10)))

    assert (score.matched, score.false_events, score.start_error_s) == (1, 0, 0)


def test_a_gap_is_not_still_time():
    score = MotionScore.of(spans((990, 1000)), spans((5, 6)), duration=100, collar_s=0)

    assert (score.still_s, score.false_alarms) == (90, 1)


@given(timelines, timelines)
def test_events_equal_the_papers_definition(truth, found):
    pairs = [(g, s) for g in truth for s in found if g.iou(s) > 0.5]

    score = MotionScore.of(truth, found[::-1])

    assert (score.matched, score.false_events) == (len(pairs), len(found) - len(pairs))
    assert score.end_error_s == pytest.approx(sum(abs(g.end - s.end) for g, s in pairs))


@given(timelines, timelines, st.sampled_from([0, 0.5]))
def test_time_equals_pyannotes(truth, found, collar_s):
    def annotation(intervals):
        result = Annotation()
        for interval in intervals:
            result[Segment(interval.start + 1, interval.end + 1)] = "motion"
        return result

    metric = DetectionErrorRate(collar=2 * collar_s)
    expected = metric(
        annotation(truth), annotation(found), uem=Timeline([Segment(0, 102)]), detailed=True
    )

    later = [[Interval(i.start + 1, i.end + 1) for i in side] for side in (truth, found)]
    score = MotionScore.of(*later, duration=102, collar_s=collar_s)

    assert (score.moving_s, score.missed_s, score.flagged_s) == pytest.approx(
        (expected["total"], expected["miss"], expected["false alarm"])
    )
