"""When waiting counts as a lost signal, on a clock that the test turns."""

import pytest

from csiwatch.live.sources import Replay
from csiwatch.live.sources.files import Pipe
from csiwatch.live.sources.silence import SilenceTimer
from tests.live.parts import Feed


def seconds_until_loss(source, *stretches):
    """Each stretch is `(seconds of capture, times real time)`. None if no loss comes."""
    silence = SilenceTimer(source, 3.0)
    for seconds, pace in stretches:
        for _ in range(10 * seconds):
            silence.wait(0.1 / pace)
            assert not silence.is_loss
            silence.hear(0.1)
    for second in range(1, 100):
        silence.wait(1.0)
        if silence.is_loss:
            return second
    return None


@pytest.mark.parametrize(
    ("source", "stretches", "expected"),
    [
        (Feed(), [], 10),
        (Feed(), [(60, 100)], 3),
        (Pipe("radio"), [(60, 1)], 3),
        (Pipe("slow writer"), [(60, 0.1)], 3),
        (Pipe("stored capture"), [(3600, 100)], 10),
        (Pipe("backlog, then a radio"), [(3600, 100), (20, 1)], 3),
        (Replay([], speed=1), [], None),
        (Replay([], speed=1), [(60, 1)], 3),
        (Replay([]), [(60, 100)], None),
    ],
)
def test_only_what_cannot_be_a_radio_gets_more_patience(source, stretches, expected):
    assert seconds_until_loss(source, *stretches) == expected


@pytest.mark.parametrize(
    ("seconds", "pace", "last_s", "is_stored"),
    [(5, 1, 0, False), (600, 1, 0.5, False), (5, 100, 0, True), (600, 3, 0, True)],
)
def test_a_short_run_or_a_last_flush_is_no_stored_capture(seconds, pace, last_s, is_stored):
    silence = SilenceTimer(Pipe("named"), 3.0)
    silence.wait(2)
    for _ in range(10 * seconds):
        silence.wait(0.1 / pace)
        silence.hear(0.1)
    silence.hear(last_s)
    assert silence.is_ahead == is_stored
