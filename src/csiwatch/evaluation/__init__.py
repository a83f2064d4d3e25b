"""How well found intervals and verdicts agree with the truth."""

from csiwatch.evaluation.labelled import evaluate_labels
from csiwatch.evaluation.motion import MotionScore

__all__ = ["MotionScore", "evaluate_labels"]
