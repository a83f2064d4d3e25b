"""`csiwatch evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from csiwatch.cli.console import notice


def evaluate(
    truth: Annotated[Path, typer.Argument(help="The true spans: CSV, JSON, Audacity or RTTM.")],
    found: Annotated[Path, typer.Argument(help="What `segment` or `presence` wrote.")],
    duration: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Each recording's length, if neither file gives it."),
    ] = None,
    collar: Annotated[
        float, typer.Option(metavar="SECONDS", help="Time not scored beside a labelled change.")
    ] = 0.5,
    settling: Annotated[
        float, typer.Option(metavar="SECONDS", help="Presence: time not scored as a span starts.")
    ] = 30.0,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with each recording's figures too.")
    ] = False,
) -> None:
    """Score found motion or presence against the truth."""
    from csiwatch.evaluation import evaluate_labels, evaluate_presence
    from csiwatch.evaluation.presence import is_about_presence
    from csiwatch.evaluation.report import describe
    from csiwatch.formats.labels import read_labels

    true, said = read_labels(truth), read_labels(found)
    result = (
        evaluate_presence(true, said, settling_s=settling)
        if is_about_presence(true, said)
        else evaluate_labels(true, said, duration=duration, collar_s=collar)
    )
    for note in result.notes:
        notice(f"note: {note}")
    if as_json:
        each = {file: score.figures() for file, score in result.scores.items()}
        print(json.dumps(result.total.figures() | {"recordings": each}, indent=2))
    else:
        print(describe(result.total))
