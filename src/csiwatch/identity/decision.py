"""Two limits: a name and an accusation each need evidence, and all between is undecided."""

from __future__ import annotations

import math
from collections.abc import Sequence

from csiwatch.identity.accusing import why_unaccused
from csiwatch.identity.naming import name_walker, odds_needed
from csiwatch.identity.verdict import THRESHOLD, Verdict
from csiwatch.identity.weighing import (
    Clues,
    Limits,
    excesses,
    gait_odds,
)


def decide(
    span: tuple[float, float], clues: Clues, earlier: Sequence[Clues], limits: Limits
) -> Verdict:
    """On one walk, with the `earlier` ones of the same stay."""
    name, why_unnamed = name_walker(clues, earlier, limits)
    objection = why_unaccused(clues, earlier, limits)
    score = THRESHOLD ** math.exp(min(-2 * likeness(clues, limits), 20))
    if name and objection:
        return Verdict(*span, "resident", name, max(score, THRESHOLD))
    if not (name or objection):
        by_gait = bool(why_unaccused(clues, earlier, limits, by_gait=False))
        score = min(score, THRESHOLD / 2)
        return Verdict(*span, "stranger", None, score, "unlike every resident", by_gait)
    return Verdict(*span, "undecided", reason=why_unnamed or objection or "the evidence is mixed")


def likeness(clues: Clues, limits: Limits) -> float:
    """Ranks walks from least to most like a resident's. It is about 0 at the limit for a name."""
    if odds := gait_odds(clues, (), steps=True):
        return (max(odds.values()) - odds_needed(len(odds))) / 4
    return limits.near - min(excesses(clues).values(), default=math.inf)
