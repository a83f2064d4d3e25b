"""Segmenting a whole recording by a named method, and saying why."""

from dataclasses import dataclass

import numpy as np

from csiwatch.errors import InputError
from csiwatch.intervals import Interval
from csiwatch.motion.judging import Scores
from csiwatch.motion.segmenter import Segmenter
from csiwatch.recording import Recording


def segment(
    recording: Recording, *, method: str = "default", sensitivity: float = 1.0
) -> list[Interval]:
    """The intervals in which somebody moved, in order, on the recording's clock.

    Args:
        recording: At least a second of CSI.
        method: `"default"`, or `"paper"` for the published density method.
        sensitivity: For the default method; see `Segmenter`.
    """
    if method == "default":
        segmenter = Segmenter(sensitivity=sensitivity)
        return segmenter.push(recording) + segmenter.finish()
    if method != "paper":
        raise InputError(f"unknown method {method!r}; the choices are 'default' and 'paper'")
    if sensitivity != 1:
        raise InputError("the paper's method finds its own threshold and takes no sensitivity")
    from csiwatch.motion.paper import analyse

    return list(analyse(recording).intervals)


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
    frames = Scores._make(map(np.concatenate, zip(*parts, strict=True)))
    return Explanation(frames, intervals, gaps)
