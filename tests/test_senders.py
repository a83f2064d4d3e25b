"""Several senders, bursts and roaming: a file and its stream give the same events."""

import json
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from csiwatch import Pipeline, read, segment
from csiwatch.formats import Decoder, follow
from csiwatch.simulation import Home
from tests.formats import encoders as e

ROUTER, PHONE, NEIGHBOUR = e.ADA, e.BOB, "02:00:00:00:00:03"
SECONDS = 40


@cache
def packets(moving):
    """Rounded, at 300 a second: a hall with walks, or another that is still."""
    home = Home(5 if moving else 6, radio="esp32", rate=300, faults=False)
    return home.timeline(SECONDS, people=(0,) if moving else (), pause_s=(4, 6)).record()


@cache
def lines(sender, moving, start, end, rate):
    part = packets(moving).between(start, end)[:: round(300 / rate)]
    return [
        (time, e.esp32(e.spread(values, part.subcarriers, 64), round(1e6 * time), sender=sender))
        for time, values in zip(part.times, part.csi[:, :, 0, 0].round(), strict=True)
    ]


def capture(*spans):
    return b"".join(line for _, line in sorted(it for span in spans for it in lines(*span)))


def facts(chunks):
    events = Pipeline(walks=True).run(chunks)
    return [(it.kind, it.time_s, it.details, it.view and it.view.motion.csi.sum()) for it in events]


def streamed(data, cuts):
    decoder = Decoder()
    for start, stop in pairwise(sorted([0, *cuts, len(data)])):
        yield from decoder.follow(data[start:stop])
    yield from decoder.follow(b"", final=True)


@pytest.fixture
def saved(tmp_path):
    def save(*spans):
        (tmp_path / "capture.csv").write_bytes(capture(*spans))
        return tmp_path / "capture.csv"

    return save


def lengths(intervals):
    return [round(interval.duration, 3) for interval in intervals]


def spans_of(sender):
    return st.tuples(
        st.just(sender),
        st.booleans(),
        st.sampled_from([0, 1, 5, 12, 20]),
        st.sampled_from([4, 9, 20, 40]),
        st.sampled_from([10, 25, 60]),
    ).map(lambda span: (*span[:3], span[2] + span[3], span[4]))


@settings(max_examples=20)
@given(
    spans=st.tuples(spans_of(ROUTER), spans_of(PHONE), spans_of(NEIGHBOUR)),
    pieces=st.sampled_from([2, 30, 400]),
)
def test_a_file_and_any_chunking_of_its_stream_give_the_same_events(
    tmp_path_factory, spans, pieces
):
    data, file = capture(*spans), tmp_path_factory.mktemp("senders") / "capture.csv"
    file.write_bytes(data)
    cuts = np.random.default_rng(pieces).integers(len(data), size=pieces).tolist()
    assert facts(streamed(data, cuts)) == facts(follow(file))


@pytest.mark.parametrize(
    ("rate", "burst"),
    [(10, (0, 4, 300)), (10, (1, 5, 300)), (10, (6, 10, 300)), (50, (0, 3, 150))],
)
def test_a_burst_does_not_take_the_link(saved, rate, burst):
    router = (ROUTER, True, 0, SECONDS, rate)
    alone = segment(saved(router))
    assert len(alone) >= 3
    assert lengths(segment(saved(router, (PHONE, False, *burst)))) == lengths(alone)


def test_a_busier_sender_that_starts_a_second_late_is_chosen(saved):
    moving = (ROUTER, True, 1, SECONDS, 100)
    alone = segment(saved(moving))
    assert lengths(segment(saved(moving, (PHONE, False, 0, SECONDS, 60)))) == lengths(alone) != []


def test_a_stray_first_packet_costs_nothing(saved):
    router = (ROUTER, True, 3, SECONDS, 25)
    alone = segment(saved(router))
    assert lengths(segment(saved(router, (PHONE, False, 0, 0.05, 10)))) == lengths(alone)


def test_the_link_returns_after_a_long_burst(saved):
    file = saved((ROUTER, True, 0, SECONDS, 10), (PHONE, False, 3, 14, 100))
    senders = [it.source.sender for it in follow(file) if hasattr(it, "source")]
    assert [a for a, b in pairwise([*senders, None]) if a != b] == [ROUTER, PHONE, ROUTER]


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".mat"])
def test_roaming_keeps_the_walk_and_shows_a_gap(cli, saved, suffix):
    file = saved((ROUTER, True, 0, 16, 50), (PHONE, False, 16, SECONDS, 50))
    if suffix != ".csv":
        parts = [read(file, sender=sender) for sender in (ROUTER, PHONE)]
        arrays = {
            "csi": np.concatenate([part.csi for part in parts]),
            "time": np.concatenate([part.times for part in parts]),
            "mac": np.repeat([ROUTER, PHONE], [len(part) for part in parts]),
        }
        file = file.with_suffix(suffix)
        savemat(file, arrays) if suffix == ".mat" else np.savez(file, **arrays)
        assert read(file).source.sender == PHONE
    result = cli("segment", file, "--format", "json")
    (labels,) = json.loads(result.out)["recordings"]
    assert labels["intervals"]
    assert 36 < labels["observed_s"] < 38.5
    assert f"changed from {ROUTER} to {PHONE}" in result.err


def test_a_dead_sender_is_lost_while_beacons_go_on(saved):
    file = saved((ROUTER, False, 0, 15, 100), (NEIGHBOUR, False, 0, SECONDS, 10))
    assert [(kind, round(time)) for kind, time, *_ in facts(follow(file))] == [("signal_lost", 15)]
