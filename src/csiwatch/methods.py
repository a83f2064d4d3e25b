"""The names of methods and other choices, and their checks. Commands need them before NumPy."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Literal, get_args

from csiwatch.errors import InputError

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
EncoderName = Literal["auto", "light", "tffiid"]
VerdictName = Literal["resident", "stranger", "undecided"]
Mode = Literal["off", "home", "away"]
"""What raises the alarm: nothing, a stranger, or motion."""


COLLAR_S = 0.5
"""Time that is not scored on each side of a labelled change. Event metrics do not use it."""
SETTLING_S = 30.0
"""Time that is not scored at the start of each labelled span."""


def check_method(method: str | Finder, sensitivity: float = 1.0) -> None:
    if not (callable(method) or method in get_args(Method)):
        raise InputError(f"unknown method {method!r}; the choices are {get_args(Method)}")
    if method != "default" and sensitivity != 1:
        raise InputError("that method finds its own threshold and takes no sensitivity=")
    check_sensitivity(sensitivity)


def check_sensitivity(sensitivity: float) -> None:
    if not 0 < sensitivity < math.inf:
        raise InputError(f"the sensitivity must be a number above 0, not {sensitivity}")
