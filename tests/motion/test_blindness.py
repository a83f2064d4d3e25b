"""A link that cannot see says so, and why."""

import csv
import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csiwatch
from csiwatch import CsiwatchError, Pipeline, Segmenter, segment
from csiwatch.formats import write
from csiwatch.motion import explain
from csiwatch.motion.blindness import ERRATIC, NOISY, SPARSE
from csiwatch.offline import scan
from tests.motion.synthetic import changed, edges, ripple, synthetic


def noisy(seconds=12):
    return synthetic(seconds=seconds, noise=0.3, rx=1)


def erratic(seconds=12):
    recording = synthetic(seconds=seconds, rx=1)
    rng, count = np.random.default_rng(0), len(recording)
    recording.csi *= (1 + 0.4 * ripple(rng, count) * ripple(rng, count)[:, ::-1])[..., None, None]
    return recording


def in_bursts(recording):
    return recording[recording.times % 1 < 0.04]


def sparse(seconds=12):
    return in_bursts(synthetic(seconds=seconds, rx=1))


BLIND = pytest.mark.parametrize(
    ("make", "cause"), [(noisy, NOISY), (erratic, ERRATIC), (sparse, SPARSE)]
)


@BLIND
@pytest.mark.parametrize("seconds", [4, 40])
def test_all_the_time_of_a_blind_link_is_one_gap_with_its_cause(make, cause, seconds):
    recording = make(seconds)
    seen = explain(recording)
    assert seen.intervals == []
    assert [gap.cause for gap in seen.gaps] == [cause]
    assert edges(seen.gaps) == pytest.approx([0, recording.times[-1]], abs=0.1)
    with pytest.raises(CsiwatchError, match=f"cannot tell .* {cause}"):
        segment(recording)


@BLIND
def test_a_blind_link_is_never_still_in_a_stream(make, cause):
    recording, pipeline, events = make(30), Pipeline(), []
    for second in np.arange(0, 30, 0.25):
        events += pipeline.push(recording.between(second, second + 0.249))
        assert pipeline.state in ("waiting", "lost")
    assert [(event.kind, event.details) for event in events] == [("signal_lost", {"reason": cause})]


def test_the_command_gives_the_cause_and_observes_nothing(cli, tmp_path):
    write(tmp_path / "far.npz", noisy())
    table = cli("segment", tmp_path / "far.npz")
    assert "cannot tell" in table.out
    assert "move the radios closer" in " ".join(table.err.split())
    (row,) = csv.DictReader(
        io.StringIO(cli("segment", tmp_path / "far.npz", "--format", "csv").out)
    )
    assert float(row["observed_s"]) < 0.1


def test_identifying_on_a_blind_link_never_says_that_nobody_walked(cli, tmp_path):
    site = csiwatch.Site(tmp_path / "home")
    site.add_residents("Ada")
    with pytest.raises(CsiwatchError, match=f"cannot tell .* {NOISY}"):
        site.identify(noisy())
    write(tmp_path / "far.npz", noisy())
    said = cli("identify", tmp_path / "far.npz", "--site", site.folder).err
    assert "nothing is known" in said
    assert "no walk found" not in said


@pytest.mark.parametrize(("rate", "noise"), [(3, 0.02), (5, 0.05), (10, 0.05), (2000, 0.3)])
def test_a_slow_clean_link_and_a_fast_noisy_one_can_see(rate, noise):
    assert explain(synthetic(rate=rate, noise=noise, rx=1)).gaps == []


def test_two_bursts_a_second_are_too_few():
    recording = synthetic(rx=1)
    assert [gap.cause for gap in explain(recording[recording.times % 0.5 < 0.04]).gaps] == [SPARSE]


def test_motion_that_shows_on_a_blind_link_is_found_between_gaps():
    seen = explain(in_bursts(synthetic([(20, 45)], seconds=90, rx=3, noise=0.005)))
    (motion,) = seen.intervals
    assert edges([motion]) == pytest.approx([20, 45], abs=2)
    assert edges(seen.gaps) == pytest.approx([0, motion.start, motion.end, 89], abs=0.1)


def changing():
    """Clear with a walk, noisy, silent, in bursts with a walk, and clear again."""
    recording = synthetic([(2, 5), (32, 46)], seconds=62, rx=1, noise=0.005)
    times = recording.times
    weak = ((times > 9) & (times < 18))[:, None, None, None]
    recording = changed(recording, np.where(weak, noisy(62).csi, recording.csi))
    return recording[(times < 18) | (times > 55) | ((times >= 21) & (times % 1 < 0.04))]


CHANGING = changing()


def events_of(cuts):
    chunks = (CHANGING[a:b] for a, b in pairwise(sorted({0, *cuts, len(CHANGING)})))
    return [(event.kind, event.time_s, event.details) for event in Pipeline().run(chunks)]


def test_gaps_begin_and_end_where_the_link_changes():
    found = scan(Pipeline(), [CHANGING])
    assert edges(found.intervals) == pytest.approx([2, 5, 32, 46], abs=1.1)
    assert [gap.cause for gap in found.gaps] == [NOISY, SPARSE, SPARSE]
    assert edges(found.gaps) == pytest.approx([9, 21, 21, 32, 46, 55], abs=1.1)


def test_time_that_went_unseen_is_logged_once_for_each_cause(caplog):
    assert len(segment(CHANGING)) == 2
    unseen = [message for message in caplog.messages if message.startswith("nothing is known")]
    assert [message.split(" s, as ")[1] for message in unseen] == [NOISY, SPARSE]


@settings(max_examples=15)
@given(st.lists(st.integers(0, len(CHANGING)), max_size=40))
def test_any_chunking_gives_the_same_events(cuts):
    assert events_of(cuts) == events_of([])


def test_nothing_is_reported_before_what_was_settled():
    spans, settled = [], -np.inf
    segmenter = Segmenter(on_gap=spans.append)
    for packet in range(len(CHANGING)):
        known = {segmenter.moving_since, segmenter.blind and segmenter.blind.start}
        spans += segmenter.push(CHANGING[packet : packet + 1])
        starts = {segmenter.moving_since, segmenter.blind and segmenter.blind.start} - known
        assert all(time >= settled for time in [*(starts - {None}), *(it.end for it in spans)])
        spans.clear()
        settled = segmenter.settled_until
    assert events_of(range(len(CHANGING))) == events_of([])


def test_a_real_walk_on_a_weak_link_is_unobserved(real_data):
    recording = csiwatch.read(real_data / "reports" / "weak-walk.csv")
    (gap,) = explain(recording).gaps
    assert (gap.cause, gap.duration) == (NOISY, pytest.approx(recording.duration, abs=0.1))
