import pytest
from hypothesis import given
from hypothesis import strategies as st

from csiwatch.identity.clue import Clue, Match
from csiwatch.identity.signature import Excess
from csiwatch.identity.stay import Evidence, Stay, combine_views, judge_in_turn
from csiwatch.identity.weighing import Limits

NEAR, FAR = Limits().near, Limits().far + 0.075
"""For ten learnt walks, and nobody who stands in for a stranger."""
BLIND = Evidence(0, 5, reason="too faint for a walk")


def walk(ada, ben=2.0, start=0):
    """At these excesses from the two residents."""
    matches = {
        name: Match(Excess(*[excess] * 4), 10, float("inf"), False, True)
        for name, excess in (("Ada", ada), ("Ben", ben))
    }
    return Evidence(start, start + 5, [Clue(10, matches, {}, None, None, None, False, None)])


def answers(verdicts):
    return [verdict.person or verdict.verdict for verdict in verdicts]


@given(st.floats(-1, 2))
def test_there_are_two_limits_and_the_score_follows_them(excess):
    verdict = walk(excess).verdict
    if abs(excess - NEAR) > 1e-9 < abs(excess - FAR):
        kind = "resident" if excess < NEAR else "undecided" if excess < FAR else "stranger"
        assert verdict.verdict == kind
    assert (verdict.score >= 0.65) == (verdict.verdict == "resident") == (not verdict.reason)


@pytest.mark.parametrize(
    ("excesses", "expected"),
    [
        ([0, NEAR + 0.1], ["Ada", "Ada"]),
        ([0, 0, 0, NEAR + 0.25], ["Ada", "Ada", "Ada", "undecided"]),  # nobody slips in behind
        ([NEAR + 0.2, NEAR - 0.1], ["undecided", "undecided"]),  # one lucky walk
        ([FAR + 0.3, FAR - 0.1], ["stranger", "stranger"]),
        ([0, FAR + 0.01, 0], ["Ada", "stranger", "Ada"]),
    ],
)
def test_evidence_adds_up_over_a_stay(excesses, expected):
    assert answers(map(Stay().add, map(walk, excesses))) == expected


def test_a_pause_ends_a_stay_in_a_capture():
    walks = [walk(0), walk(NEAR + 0.1, start=6), walk(NEAR + 0.1, start=20)]
    assert answers(judge_in_turn(walks)) == ["Ada", "Ada", "undecided"]


@pytest.mark.parametrize(
    ("views", "expected"),
    [
        ([BLIND, walk(0)], "Ada"),
        ([walk(NEAR + 0.1), walk(0)], "Ada"),
        ([walk(NEAR + 0.2), walk(NEAR - 0.1)], "undecided"),
        ([walk(FAR - 0.1), walk(FAR + 0.3)], "stranger"),
        ([walk(0), walk(2)], "undecided"),
        ([walk(0, 0.5), walk(0.3, 0.1)], "undecided"),
        ([BLIND, BLIND], "undecided"),
    ],
)
def test_links_give_one_verdict_in_any_order(views, expected):
    assert answers(combine_views(it).verdict for it in (views, views[::-1])) == [expected] * 2
