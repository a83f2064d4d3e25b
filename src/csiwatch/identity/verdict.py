"""The answer to "who walked there?"."""

from dataclasses import dataclass

from csiwatch.methods import VerdictName

THRESHOLD = 0.65
"""The least score of a resident. It is the inclusion probability of TFF-IID's equation 10."""


@dataclass(frozen=True)
class Verdict:
    """Who walked from `start` to `end`, in seconds on the recording's clock."""

    start: float
    end: float
    verdict: VerdictName
    person: str | None = None
    """The resident's name."""
    score: float = 0.0
    """From 0 to 1; a resident has at least 0.65, and an undecided walk 0."""
    reason: str = ""
    """Why it is no resident. It never holds a name."""
    by_gait: bool = False
    """A stranger by gait alone, which now and then is a resident on an odd day."""
