from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csiwatch import Recording, segment
from csiwatch.identity.walks import LONGEST_S, PIECE_S
from csiwatch.live.detector import Detector
from tests.live.parts import kinds, motions, scene, spans

PACKETS = scene().record()


def without(recording, *holes):
    times = recording.times
    return recording[~np.any([(start < times) & (times < end) for start, end in holes], axis=0)]


def detect(recording, cuts=None):
    events, walks = [], []
    detector = Detector("hall", events.append, lambda span, walk: walks.append((span, walk)))
    cuts = range(0, len(recording), 10) if cuts is None else cuts
    for start, stop in pairwise(sorted({0, *cuts, len(recording)})):
        detector.push(recording[start:stop])
    detector.finish()
    return events, walks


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
    detector = Detector("hall", lambda event: None, lambda span, walk: None)
    detector.push(PACKETS.between(0, 8))
    for second in range(8, 500):
        detector.push(Recording(np.repeat(PACKETS.csi[:1], 10, 0), second + np.arange(10) / 10))
    assert len(detector._history) < 20


def test_long_motion_is_judged_in_pieces_while_it_goes_on():
    walking = PACKETS.between(30.5, 34).csi
    csi = np.concatenate([walking, walking[::-1]] * 10)
    recording = Recording(csi, np.arange(len(csi)) / 100)
    (motion,) = segment(recording)
    walks = []
    detector = Detector("hall", lambda event: None, lambda span, walk: walks.append(span))
    for second in range(len(csi) // 100 + 1):
        if len(chunk := recording[100 * second : 100 * second + 100]):
            detector.push(chunk)
    assert len(walks) >= 3
    detector.finish()
    assert (walks[0].start, walks[-1].end) == (motion.start, motion.end)
    assert all(
        a.end == b.start and a.duration == pytest.approx(PIECE_S) for a, b in pairwise(walks)
    )
    assert PIECE_S < walks[-1].duration <= LONGEST_S
