"""Why the default method found what it found."""

from dataclasses import dataclass

from csiwatch.intervals import Interval
from csiwatch.motion.judging import Scores
from csiwatch.motion.segmenter import Segmenter
from csiwatch.recording import Recording


@dataclass(frozen=True)
class Explanation:
    """The default method's result, with the score and threshold of every frame."""

    frames: Scores
    intervals: list[Interval]
    gaps: list[Interval]


def explain(recording: Recording, *, sensitivity: float = 1.0) -> Explanation:
    """Run the default method, and keep what it saw."""
    parts: list[Scores] = []
    gaps: list[Interval] = []
    segmenter = Segmenter(sensitivity=sensitivity, on_gap=gaps.append, on_scores=parts.append)
    intervals = segmenter.push(recording) + segmenter.finish()
    return Explanation(Scores.join(parts), intervals, [gap for gap in gaps if gap.duration])
