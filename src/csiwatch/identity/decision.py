"""Two limits: a name and an accusation each need evidence, and all between is undecided."""

from __future__ import annotations

import math
from collections.abc import Sequence

from csiwatch.identity.accusing import why_unaccused
from csiwatch.identity.naming import name_walker, odds_needed
from csiwatch.identity.verdict import THRESHOLD, Verdict
from csiwatch.identity.weighing import (
    Limits,
    Views,
    excesses,
    gait_odds,
)


def decide(
    span: tuple[float, float], views: Views, earlier: Sequence[Views], limits: Limits
) -> Verdict:
    """On one walk, with the `earlier` ones of the same stay."""
    name, why_unnamed = name_walker(views, earlier, limits)
    objection = why_unaccused(views, earlier, limits)
    score = THRESHOLD ** math.exp(min(-2 * likeness(views, limits), 20))
    if name and objection:
        return Verdict(*span, "resident", name, max(score, THRESHOLD))
    if not (name or objection):
        by_gait = bool(why_unaccused(views, earlier, limits, by_gait=False))
        score = min(score, THRESHOLD / 2)
        return Verdict(*span, "stranger", None, score, "unlike every resident", by_gait)
    return Verdict(*span, "undecided", reason=why_unnamed or objection or "the evidence is mixed")


def likeness(views: Views, limits: Limits) -> float:
    """Ranks walks from least to most like a resident's. It is about 0 at the limit for a name."""
    if odds := gait_odds(views, (), steps=True):
        return (max(odds.values()) - odds_needed(len(odds))) / 4
    return limits.near - min(excesses(views).values(), default=math.inf)
