"""The names of methods. Commands import them before they load NumPy."""

from typing import Literal

Method = Literal["default", "paper", "variance", "correlation", "envelope"]
"""Of finding motion."""

Variant = Literal[
    "no-reconstruction",
    "single-scale",
    "no-convolution",
    "window-4s",
    "window-12s",
    "softmax",
    "openmax",
    "evm",
    "rpl",
    "arpl",
]
"""Of TFF-IID as published: its ablations, and then its baselines."""
