import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csiwatch import Interval, Pipeline, Recording, segment
from csiwatch.formats import write
from csiwatch.identity.walks import PIECE_S
from csiwatch.offline import find_walks, scan
from tests.live.parts import kinds, motions, scene, spans
from tests.motion.synthetic import synthetic

PACKETS = scene().record()


def without(recording, *holes):
    times = recording.times
    return recording[~np.any([(start < times) & (times < end) for start, end in holes], axis=0)]


def detect(recording, cuts=None):
    """The events but for walks, and each walk's span and packets."""
    cuts = range(0, len(recording), 10) if cuts is None else cuts
    chunks = (recording[a:b] for a, b in pairwise(sorted({0, *cuts, len(recording)})))
    events = list(Pipeline("hall", walks=True).run(chunks))
    walks = [(span_of(event), event.view.motion) for event in events if event.kind == "walk"]
    return [event for event in events if event.kind != "walk"], walks


def span_of(event):
    return Interval(event.details["start_s"], event.details["end_s"])


@settings(max_examples=15)
@given(st.lists(st.integers(0, 3000), max_size=40))
def test_any_chunking_gives_the_intervals_of_segment_and_their_packets(cuts):
    recording = without(PACKETS, (8, 10), (25, 27))
    events, walks = detect(recording, cuts)
    expected = segment(recording)
    assert len(expected) >= 3
    assert motions(events) == spans(expected) == spans(span for span, _ in walks)
    times = [event.time_s for event in events]
    assert times == sorted(times)
    for span, walk in walks:
        np.testing.assert_array_equal(walk.csi, recording.between(span.start, span.end).csi)


def test_a_gap_ends_motion_and_is_a_lost_signal():
    recording = without(PACKETS, (9, 15))
    events, _ = detect(recording)
    (gap,) = recording.gaps()
    assert kinds(events)[:4] == ["motion_start", "motion_end", "signal_lost", "signal_back"]
    assert (events[2].time_s, events[3].time_s) == (gap.start, gap.end)


def test_stray_packets_are_one_loss_and_no_signal():
    recording = without(PACKETS.between(0, 17), (2, 4), (4.1, 8), (8.1, 14))
    events, _ = detect(recording)
    assert [(event.kind, round(event.time_s)) for event in events] == [
        ("signal_lost", 2),
        ("signal_back", 14),
    ]


def test_too_few_packets_to_see_a_walk_are_a_lost_signal():
    index = np.arange(len(PACKETS))
    recording = PACKETS[(PACKETS.times < 3) | (PACKETS.times > 38) | (index % 100 == 0)]
    events, _ = detect(recording, range(len(recording)))
    assert kinds(events) == ["signal_lost", "signal_back"]
    assert 3 < events[0].time_s < 10
    assert events[1].time_s == pytest.approx(38, abs=0.5)


@pytest.mark.parametrize("blank", [True, False])
def test_a_blank_or_frozen_radio_is_a_lost_signal(blank):
    recording = PACKETS.between(0, 17)
    csi = recording.csi.copy()
    stuck = (recording.times > 3) & (recording.times < 14)
    csi[stuck] = 0 if blank else csi[stuck][0]
    events, _ = detect(Recording(csi, recording.times))
    assert [(event.kind, round(event.time_s)) for event in events] == [
        ("signal_lost", 3),
        ("signal_back", 14),
    ]


def test_a_frozen_radio_does_not_fill_the_memory():
    pipeline = Pipeline(walks=True)
    pipeline.push(PACKETS.between(0, 8))
    for second in range(8, 500):
        pipeline.push(Recording(np.repeat(PACKETS.csi[:1], 10, 0), second + np.arange(10) / 10))
    assert len(pipeline._cutter._history) < 5


@pytest.mark.parametrize("rate", [100, 6])
def test_long_motion_is_cut_alike_whole_and_while_it_goes_on(rate):
    recording = synthetic([(0, 61)], seconds=61, rate=rate)
    (motion,) = segment(recording)
    pipeline = Pipeline(walks=True)
    early = [
        event for at in range(len(recording)) for event in pipeline.push(recording[at : at + 1])
    ]
    assert kinds(early).count("walk") >= 3
    walks = [span_of(event) for event in early + pipeline.finish() if event.kind == "walk"]
    assert walks == [span for span, _ in detect(recording, [])[1]]
    assert (walks[0].start, walks[-1].end) == (motion.start, motion.end)
    assert all(a.end == b.start for a, b in pairwise(walks))
    assert [walk.duration for walk in walks] == pytest.approx([PIECE_S] * 6, abs=1)


def test_an_archive_is_observed_from_its_first_packet(cli, tmp_path):
    write(tmp_path / "late.npz", Recording(PACKETS.csi, PACKETS.times + 1000))
    (labels,) = json.loads(cli("segment", tmp_path / "late.npz", "--format", "json").out)[
        "recordings"
    ]
    assert labels["observed_s"] == pytest.approx(PACKETS.duration, abs=0.001)


def test_gaps_are_not_observed():
    found = scan(Pipeline(), [without(PACKETS, (9, 15))])
    assert found.observed_s == pytest.approx(PACKETS.duration - 6, abs=0.05)


def test_a_path_chunks_and_a_recording_give_the_same_intervals(tmp_path):
    write(tmp_path / "hall.npz", PACKETS)
    assert segment(tmp_path / "hall.npz") == segment(scene().chunks()) == segment(PACKETS) != []


@settings(max_examples=10)
@given(st.lists(st.integers(0, 3000), max_size=40))
def test_a_walk_has_the_stillness_before_it_and_knows_of_a_lost_signal(cuts):
    first, *_, last = segment(PACKETS)
    middle = (first.start + first.end) / 2
    recording = without(PACKETS.between(0, last.end - 1), (middle - 1, middle + 1))
    chunks = (recording[a:b] for a, b in pairwise(sorted({0, *cuts, len(recording)})))
    before, after, *_, whole = find_walks(chunks)
    assert (before.cut, after.cut, whole.cut) == (True, True, False)
    start = whole.span[0]
    assert whole.still.times[[0, -1]] == pytest.approx([start - 2.3, start - 0.3], abs=0.1)
