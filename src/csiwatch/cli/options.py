"""The options that several commands share.

Each reading option is named like the keyword of `csiwatch.read` that it sets, and
defaults to `None`.
"""

from typing import Annotated

import typer

PLOT_SUFFIXES = (".png", ".pdf", ".svg")

Rate = Annotated[
    float | None,
    typer.Option("--rate", metavar="HZ", help="Packets a second, for files without a clock."),
]
Sender = Annotated[
    str | None,
    typer.Option("--sender", metavar="MAC", help="The sender to use. Default: the busiest."),
]
Variable = Annotated[
    str | None,
    typer.Option(
        "--variable", metavar="NAME", help="The array that holds the CSI in an .npz or .mat file."
    ),
]
Axes = Annotated[
    str | None,
    typer.Option(
        "--axes",
        metavar="ORDER",
        help="What an array's axes are, such as subcarrier,time or time,tx,rx,subcarrier.",
    ),
]
