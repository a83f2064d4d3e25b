"""Why the default method found what it found."""

from dataclasses import dataclass
from typing import Unpack

from csiwatch.formats.inputs import Input, whole
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval
from csiwatch.motion.judging import Scores
from csiwatch.motion.segmenter import Segmenter


@dataclass(frozen=True)
class Explanation:
    """The default method's result, with the score and threshold of every frame."""

    frames: Scores
    intervals: list[Interval]
    gaps: list[Interval]


def explain(
    recording: Input, *, sensitivity: float = 1.0, **reading: Unpack[ReadOptions]
) -> Explanation:
    """Run the default method on a `Recording` or a path, and keep what it saw."""
    parts: list[Scores] = []
    gaps: list[Interval] = []
    segmenter = Segmenter(sensitivity=sensitivity, on_gap=gaps.append, on_scores=parts.append)
    intervals = segmenter.push(whole(recording, **reading)) + segmenter.finish()
    return Explanation(Scores.join(parts), intervals, [gap for gap in gaps if gap.duration])
