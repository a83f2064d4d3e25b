from functools import cache
from itertools import pairwise
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csiwatch
from csiwatch import Pipeline, Recording
from csiwatch.evaluation import PresenceScore
from csiwatch.formats.labels import Span, read_labels
from csiwatch.presence_detection import PresenceReading
from csiwatch.presence_detection.spans import SpanJoiner
from csiwatch.simulation import Home, add_breathing, rest


@cache
def empty_room(radio="esp32", fan=False):
    return Home(2, radio=radio, rate=20).timeline(150, people=[], fan=fan).record()


@cache
def sleeper(radio="esp32"):
    scene = rest(3, posture="sleeping", duration=150, breaths_per_min=14, radio=radio, rate=20)
    return scene.record()


@cache
def visit():
    scene = rest(2, duration=200, arrives=40, leaves=130, rate=30)
    return scene, scene.record()


def states(recording, start=30.0, end=np.inf):
    return {it.state for it in csiwatch.presence(recording) if it.end > start and it.start < end}


def test_a_visit_is_followed_from_arriving_to_leaving():
    scene, recording = visit()
    (stay,) = scene.stays
    spans = csiwatch.presence(recording)

    assert (spans[0].start, spans[-1].end) == (recording.times[0], recording.times[-1])
    assert all(a.end == b.start and a[2:] != b[2:] for a, b in pairwise(spans))
    assert [it.state for it in spans[:3]] == ["unknown", "empty", "moving"]
    assert states(recording, 41, stay.interval.end) == {"moving", "still"}
    assert states(recording, stay.interval.end + 32) == {"empty"}
    seen = [it for it in spans if it.breaths_per_min]
    assert seen[-1].end < stay.interval.end
    assert fmean(it.breaths_per_min for it in seen) == pytest.approx(stay.breaths_per_min, abs=1.5)


@pytest.mark.parametrize("radio", ["esp32", "intel"])
@pytest.mark.parametrize("amplitudes", [False, True])
def test_somebody_asleep_from_the_start_is_found(radio, amplitudes):
    recording = sleeper(radio)
    if amplitudes:
        recording = Recording(np.abs(recording.csi), recording.times)
    assert states(recording) == {"still"}
    assert csiwatch.presence(recording)[-1].breaths_per_min == pytest.approx(14, abs=1.5)


@settings(max_examples=12)
@given(st.lists(st.integers(0, 6000), max_size=400))
def test_any_chunking_gives_the_same_spans_and_events(cuts):
    recording = visit()[1]
    times = recording.times
    recording = recording[(abs(times - 90) > 1.2) & (abs(times - 110) > 3)]
    chunks = [recording[a:b] for a, b in pairwise([0, *sorted(cuts), len(recording)])]

    def events(parts):
        return [(it.kind, it.time_s, it.details) for it in Pipeline(presence=True).run(parts)]

    assert csiwatch.presence(chunks) == csiwatch.presence(recording)
    assert events(chunks) == events([recording])


@pytest.mark.parametrize("deviation", [4, 12])
def test_chunking_makes_no_difference_where_a_link_turns_noisy(deviation):
    room = empty_room()
    noise = np.random.default_rng(0).normal(0, deviation, (*room.csi.shape, 2)).view(complex)
    is_noisy = (abs(room.times - 70) < 25)[:, None, None, None]
    room = Recording(room.csi + is_noisy * noise[..., 0], room.times)
    spans = csiwatch.presence(room)
    assert csiwatch.presence(room[at : at + 7] for at in range(0, len(room), 7)) == spans
    assert "unknown" in {it.state for it in spans[1:]}


def test_events_tell_changes_of_state_and_never_the_rate():
    pipeline, events, rates = Pipeline("den", presence=True), [], set()
    for second in range(200):
        events += pipeline.push(visit()[1].between(second, second + 0.999999))
        rates.add(pipeline.breaths_per_min)
    told = [event for event in events if event.kind == "presence"]

    assert all(set(event.details) == {"state"} and event.link == "den" for event in told)
    assert all(a.details != b.details and a.time_s <= b.time_s for a, b in pairwise(told))
    assert (told[-1].details["state"], pipeline.presence) == ("empty", "empty")
    assert len(rates) > 5
    assert pipeline.breaths_per_min is None


def test_a_lost_signal_is_unknown_at_once():
    pipeline = Pipeline(presence=True)
    pipeline.push(sleeper())
    assert pipeline.breaths_per_min
    assert pipeline.lose("unplugged")[-1].details == {"state": "unknown"}
    assert (pipeline.presence, pipeline.breaths_per_min) == ("unknown", None)


def test_presence_is_off_unless_asked_for():
    assert "presence" not in {event.kind for event in Pipeline().run([visit()[1]])}


def test_a_long_gap_needs_new_evidence_and_a_short_one_does_not():
    recording = empty_room()
    recording = recording[(abs(recording.times - 51) > 1) & (abs(recording.times - 85) > 5)]
    spans = [(round(it.start), it.state) for it in csiwatch.presence(recording)]
    assert spans == [
        *[(0, "unknown"), (28, "empty"), (50, "unknown"), (52, "empty")],
        *[(80, "unknown"), (118, "empty")],
    ]


def test_a_short_slow_noisy_or_frozen_link_is_never_empty():
    room = empty_room()
    noise = np.random.default_rng(0).normal(0, 8, (*room.csi.shape, 2)).view(complex)[..., 0]
    frozen = room.csi.copy()
    frozen[400:] = frozen[400]

    assert states(room.between(0, 25), 0) == {"unknown"}
    assert "empty" not in states(room[room.times % 1.25 < 0.24], 0)
    assert "empty" not in states(Recording(room.csi + noise, room.times), 0)
    assert states(Recording(frozen, room.times), 0) == {"unknown"}


@pytest.mark.parametrize("radio", ["esp32", "intel"])
@pytest.mark.parametrize("count", [2, 3])
def test_a_radio_that_repeats_a_few_old_packets_is_never_empty(radio, count):
    room = empty_room(radio)
    assert "empty" not in states(Recording(room.csi[np.arange(len(room)) % count], room.times), 0)


def test_breathing_that_fades_without_motion_is_held_but_not_for_ever():
    scene = rest(3, posture="sleeping", duration=500, depth_mm=0, radio="esp32", rate=20)
    room = scene.record()
    breathing, _ = add_breathing(room, 1, depth_mm=8)
    rigid, _ = add_breathing(room, 1, depth_mm=0)
    recording = Recording.join([breathing.between(0, 50), rigid.between(50.001, 500)])

    assert states(recording, 30, 200) == {"still"}
    assert not any(it.breaths_per_min for it in csiwatch.presence(recording) if it.start > 110)
    assert csiwatch.presence(recording)[-1].state == "empty"


def with_echo(*, fringes, lasting_s, size_after, breathes_before):
    """From second 100 on, a body's four echoes turn about `fringes` times, at an uneven pace."""
    times, rng = np.arange(0, 420, 0.025), np.random.default_rng(1)
    done = np.clip((times - 100) / lasting_s, 0, 1)
    size = np.where(done == 1, size_after, np.where(done > 0, 0.1, 0.1 * breathes_before))
    chest = 0.3 * np.sin(times * np.pi / 2) * (done == 0)
    echo = 0
    for delay in (2, 4, 7, 10):
        way = np.interp(done, np.linspace(0, 1, 12), rng.uniform(0, 1 / 6, 12).cumsum())
        phase = 2 * np.pi * fringes * way + chest
        echo += size[:, None] / 2 * np.exp(1j * (phase[:, None] + np.linspace(0, delay, 48)))
    noise = np.random.default_rng(0).normal(0, 0.01, (len(times), 48, 2)).view(complex)[..., 0]
    return Recording(1 + echo + noise, times)


@pytest.mark.parametrize(
    ("fringes", "lasting_s", "size_after", "breathes_before", "afterwards"),
    [
        pytest.param(3, 3, 0.1, True, "still", id="turns over into a blind spot"),
        pytest.param(45, 3.5, 0, True, "empty", id="hurries out"),
        pytest.param(8, 8, 0, True, "empty", id="creeps out"),
        pytest.param(35, 2.5, 0, True, "unknown", id="a quick moment"),
        pytest.param(60, 5, 0.1, False, "unknown", id="sits down in a blind spot"),
        pytest.param(60, 5, 0, False, "empty", id="walks through"),
    ],
)
def test_what_follows_motion_when_no_breathing_does(
    fringes, lasting_s, size_after, breathes_before, afterwards
):
    recording = with_echo(
        fringes=fringes, lasting_s=lasting_s, size_after=size_after, breathes_before=breathes_before
    )
    assert states(recording, 30, 99) == {"still" if breathes_before else "empty"}
    assert "moving" in states(recording, 100, 101)
    assert states(recording, 190, 260) == {afterwards}
    pieces = (recording[at : at + 13] for at in range(0, len(recording), 13))
    assert csiwatch.presence(pieces) == csiwatch.presence(recording)


def test_a_hold_that_runs_out_with_nobody_seen_to_leave_ends_in_doubt():
    recording = with_echo(fringes=3, lasting_s=3, size_after=0.1, breathes_before=True)
    assert states(recording, 330) == {"unknown"}


def test_a_moved_door_is_doubt_for_ten_minutes_only():
    opened = with_echo(fringes=60, lasting_s=5, size_after=0.1, breathes_before=False)
    later = opened.between(110, 420)
    last = csiwatch.presence([opened, Recording(later.csi, later.times + 310)])[-1]
    assert (last.state, last.start) == ("empty", pytest.approx(705, abs=5))


@pytest.mark.parametrize("radio", ["esp32", "intel"])
@pytest.mark.parametrize("trouble", ["fan", "gain", "drift", "hopping", "switching", "bursts"])
def test_what_is_not_a_person(radio, trouble):
    room = empty_room(radio, fan=trouble == "fan")
    times, width = room.times, room.csi.shape[1]
    shape = 0.1 * np.cos(np.linspace(0, 5, width))
    factor = {
        "gain": np.outer(1 + (times % 4 < 2), np.ones(width)),
        "drift": 1 + np.outer(np.sin(times / 15), shape),
        "hopping": 1 + np.outer(np.random.default_rng(1).integers(0, 3, len(times)), shape),
        "switching": 1 + np.outer(times % 4 < 2, shape),
    }.get(trouble, np.ones((1, 1)))
    room = Recording(room.csi * factor[..., None, None], times)
    if trouble == "bursts":
        room = room[(times % 4 < 2) | (np.arange(len(times)) % 3 == 0)]
    assert states(room) == {"empty"}


def test_a_change_of_subcarriers_or_antennas_does_not_hide_a_sleeper():
    wide = sleeper("intel")
    fewer = Recording(wide.csi[1000:2000, :, :2], wide.times[1000:2000])
    narrow = Recording(wide.csi[2000:, :20], wide.times[2000:])
    assert "empty" not in states([wide[:1000], fewer, narrow])


def test_pacing_to_and_fro_has_no_breathing_rate():
    hall = Home(1, rate=30).timeline(90, people=[0], pause_s=(0, 0)).record()
    assert not any(it.breaths_per_min for it in csiwatch.presence(hall) if it.state == "moving")
    assert "empty" not in states(hall)


def test_memory_stays_flat():
    pipeline, room, kept = Pipeline(presence=True), empty_room(), []
    for turn in range(12):
        csi = room.csi if turn < 6 else np.broadcast_to(room.csi[0], room.csi.shape)
        pipeline.push(Recording(csi, room.times + 150.1 * turn))
        kept.append(len(pipeline._presence._frames.numbers))
    assert max(kept) <= 512


def test_spans_join_readings_of_one_state_and_about_one_rate():
    joiner = SpanJoiner()
    readings = [(2, "still"), (2, "moving"), (5, "still"), (9, "still", 12.0), (13, "still", 12.5)]
    for reading in [*readings, (17, "still", 14.0), (21, "empty"), (25, "empty")]:
        joiner.add(PresenceReading(*reading))
    assert joiner.spans(0, 30) == [
        *[(0, 2, "unknown", None), (2, 5, "moving", None), (5, 9, "still", None)],
        *[(9, 17, "still", 12.25), (17, 21, "still", 14.0), (21, 30, "empty", None)],
    ]


@pytest.mark.parametrize(
    ("folder", "figure", "least"),
    [
        ("paced", "held_percent", 92),
        ("paced", "rates_close_percent", 95),
        ("resting", "held_percent", 92),
        ("slow-blocks", "cleared_percent", 80),
    ],
)
def test_real_recordings(real_data, folder, figure, least):
    total = PresenceScore()
    for truth in read_labels(real_data / "presence.csv"):
        if f"/{folder}/" in truth.file:
            spans = csiwatch.presence(real_data / truth.file)
            found = [Span(csiwatch.Interval(*it[:2]), *it[2:]) for it in spans]
            total += PresenceScore.of(truth.spans, found)
    assert total.figures()[figure] >= least


def test_breathing_is_found_on_a_real_empty_room_that_is_empty_without_it(real_data):
    room = csiwatch.read(real_data / "presence/one-room/empty01.csv")
    assert states(room) == {"empty"}
    assert sum(states(add_breathing(room, seed)[0], 60) == {"still"} for seed in range(8)) >= 4
