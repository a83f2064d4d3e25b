"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

Rate = Annotated[
    float | None,
    typer.Option("--rate", metavar="HZ", help="Packets a second, for files without a clock."),
]
LabelFile = Annotated[
    Path | None,
    typer.Option(
        "--labels", metavar="FILE", help="A label file, or captures with a label for each packet."
    ),
]
Margin = Annotated[
    float, typer.Option(min=0, metavar="SECONDS", help="Time kept on each side of a clip.")
]
SiteFolder = Annotated[Path, typer.Option("--site", metavar="DIR", help="The site's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _text(metavar: str, meaning: str) -> Any:
    return Annotated[str | None, typer.Option(metavar=metavar, help=meaning)]


_READING = {
    "rate": Rate,
    "sender": _text("MAC", "The sender to use. Default: the busiest."),
    "node": Annotated[
        int | None, typer.Option(metavar="N", help="The board to use. Default: the busiest.")
    ],
    "variable": _text("NAME", "The array, columns, key or sheet that holds the CSI."),
    "axes": _text("ORDER", "An array's axes, such as subcarrier,time or time,tx,rx,subcarrier."),
}


def reads_captures(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each of the `ReadOptions`. It gets them as `reading`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = {name: value for name in _READING if (value := given.pop(name)) is not None}
        command(**given, reading=reading)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != "reading"] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
