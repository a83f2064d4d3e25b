"""The names of the ways to find motion. Commands import them before they load NumPy."""

from typing import Literal

Method = Literal["default", "paper", "variance", "correlation", "envelope"]
