"""How well found intervals and verdicts agree with the truth."""

from csiwatch.evaluation.comparison import compare
from csiwatch.evaluation.labelled import evaluate_labels
from csiwatch.evaluation.motion import MotionScore
from csiwatch.evaluation.presence import PresenceScore, evaluate_presence

__all__ = ["MotionScore", "PresenceScore", "compare", "evaluate_labels", "evaluate_presence"]
