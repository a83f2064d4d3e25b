"""The names of methods. Commands import them before they load NumPy."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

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

Finder = Callable[[Any], Iterable[Any]]
"""A user's own method: from a `Recording` to its `Interval`s, or to pairs of start and end."""

CutAt = Literal["motion", "labels", "whole"]
ClipKind = Literal["amplitude", "phase", "doppler"]
