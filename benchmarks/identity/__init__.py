"""Accuracy, baselines, ablations and speed of identification."""
