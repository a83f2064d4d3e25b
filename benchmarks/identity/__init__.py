"""Accuracy, controls and speed of identification."""

from pathlib import Path

RESULTS = Path(__file__).with_name("results.md")
