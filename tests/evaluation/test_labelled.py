import runpy

import numpy as np
import pytest

from csiwatch import Interval
from csiwatch.errors import InputError
from csiwatch.evaluation import MotionScore, evaluate_labels
from csiwatch.formats.labels import Labels, Span, read_labels

SCORER_NAMES = {
    "missed %": "missed_time_percent",
    "flagged %": "flagged_time_percent",
    "alarms/h": "false_alarms_per_hour",
    "clips %": "clips_found_percent",
    "E-FPR %": "e_fpr_percent",
    "E-FNR %": "e_fnr_percent",
    "MAE-S s": "mae_start_s",
    "MAE-E s": "mae_end_s",
}


def labels(file, *spans, observed_s=None):
    return Labels(file, [Span(Interval(a, b), *label) for a, b, *label in spans], observed_s)


@pytest.mark.parametrize(
    ("true", "found"),
    [
        ("a/x.dat", "/data/a/x.dat"),
        ("../data/a/x.dat", "x.dat"),
        ("a/x.dat", "C:\\data\\a\\x.dat"),
        ("=x.dat", "./=x.dat"),
        ("", "x.dat"),
        ("x.dat", ""),
    ],
)
def test_paths_pair_up_when_one_ends_with_the_other(true, found):
    assert evaluate_labels([labels(true, (1, 3))], [labels(found, (1, 3))]).total.matched == 1


def test_the_same_path_wins_over_one_that_only_ends_alike():
    truth = [labels("x.dat", (1, 3)), labels("a/x.dat", (5, 7)), labels("b/x.dat", (8, 9))]

    result = evaluate_labels(truth, truth[:2], duration=10)

    assert (result.total.matched, result.total.false_events) == (2, 0)
    assert result.notes == ["b/x.dat: no found rows, so counted as all still"]


@pytest.mark.parametrize(
    ("true", "found", "message"),
    [
        (["x.dat"], ["a/x.dat", "b/x.dat"], "x.dat could be a/x.dat or b/x.dat"),
        (["a/x.dat", "b/x.dat"], ["x.dat"], "x.dat could be a/x.dat or b/x.dat"),
        (["1.dat"], ["11.dat"], "no recording is in both"),
        ([""], ["a.dat", "b.dat"], "names no recording"),
        ([], ["a.dat"], "no rows"),
    ],
)
def test_recordings_that_cannot_be_paired_are_refused(true, found, message):
    with pytest.raises(InputError, match=message):
        evaluate_labels([labels(file) for file in true], [labels(file) for file in found])


def test_a_quiet_recording_gives_false_alarms_over_the_length_that_was_observed():
    found = [labels("quiet", (5, 6), (9, 10), observed_s=1800), labels("extra", (1, 2))]

    result = evaluate_labels([labels("quiet")], found)

    assert result.total.figures()["false_alarms_per_hour"] == 4
    assert result.total.false_events == 2
    assert result.notes == ["extra: not in the truth, so not scored"]


def test_with_still_labels_only_labelled_time_counts():
    truth = labels("x", (0, 10, "Still"), (10, 14, "squat"), (30, 40, "some"))
    found = labels("x", (2, 3), (10, 14), (20, 25), (31, 32), observed_s=100)

    score = evaluate_labels([truth], [found]).total

    assert (score.still_s, score.false_alarms) == (9.5, 1)
    assert (score.matched, score.false_events, score.clips_found) == (1, 1, 1)


def test_it_equals_the_scorer_of_the_real_recordings(real_data):
    scorer = runpy.run_path(str(real_data.parent / "tools" / "score_motion.py"))
    rows, truth = (
        scorer["read_rows"](real_data / "motion.csv"),
        read_labels(real_data / "motion.csv"),
    )
    rng = np.random.default_rng(0)
    found = []
    for true in truth:
        edges = [(s.interval.start, s.interval.end) for s in true.spans if s.label != "still"]
        blips = rng.uniform(0, true.spans[-1].interval.end - 0.2, (3, 1)) + np.array([0, 0.2])
        guesses = np.vstack([blips, *(edge + rng.normal(0, 0.3, 2) for edge in edges)])
        found.append(labels(f"/data/{true.file}", *guesses[rng.random(len(guesses)) < 0.7]))
    found_rows = [
        {"file": f.file, "start_s": str(s.interval.start), "end_s": str(s.interval.end)}
        for f in found
        for s in f.spans
    ]

    scores = evaluate_labels(truth, found).scores

    for name, expected in scorer["score"](rows, found_rows).items():
        files = {row["file"] for row in rows if row["set"] == name}
        figures = sum((scores[file] for file in files), MotionScore()).figures()
        for theirs, ours in SCORER_NAMES.items():
            assert figures[ours] == pytest.approx(expected.get(theirs)), (name, ours)
