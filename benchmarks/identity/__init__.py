"""Accuracy, controls and speed of identification."""

from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "identity-accuracy.md"
RESULTS = Path(__file__).with_name("results.md")
