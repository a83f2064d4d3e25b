"""`--method`: one of ours by its name, or a user's own function as `FILE.py:NAME`."""

import runpy
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from csiwatch.errors import InputError
from csiwatch.methods import Finder, Method

_CHOICES = f"{', '.join(get_args(Method))}, or your own function as FILE.py:NAME"

MethodName = Annotated[
    str, typer.Option("--method", metavar="METHOD", help=f"How motion is found: {_CHOICES}.")
]
Sensitivity = Annotated[
    float, typer.Option(help="2 finds motion half as strong; 0.5 needs twice as much.")
]


@dataclass(frozen=True)
class OwnFunction:
    """Each worker runs the file itself, so the function may use anything in it."""

    file: Path
    name: str
    modified_ns: int
    """So that a run does not resume from the results of an older version."""

    def __call__(self, recording: Any) -> Iterable[Any]:
        return _load(self)(recording)


def method_named(name: str) -> str | Finder:
    if name in get_args(Method):
        return name
    file, _, function = name.rpartition(":")
    if not file.endswith(".py"):
        raise typer.BadParameter(f"{name!r} is not one of {_CHOICES}", param_hint="--method")
    own = OwnFunction(Path(file).absolute(), function, Path(file).stat().st_mtime_ns)
    _load(own)
    return own


@cache
def _load(own: OwnFunction) -> Finder:
    sys.path.append(str(own.file.parent))  # for the modules beside it
    try:
        names = runpy.run_path(str(own.file))
    except Exception as error:
        raise InputError(f"{own.file}: {type(error).__name__}: {error}") from None
    if not callable(names.get(own.name)):
        raise InputError(f"{own.file}: it has no function {own.name!r}")
    function: Finder = names[own.name]
    return function
