"""`csiwatch evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from csiwatch.cli.console import notice


def evaluate(
    truth: Annotated[Path, typer.Argument(help="The true spans: CSV, JSON, Audacity or RTTM.")],
    found: Annotated[Path, typer.Argument(help="The found intervals, as `segment` writes them.")],
    duration: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Each recording's length, if neither file gives it."),
    ] = None,
    collar: Annotated[
        float, typer.Option(metavar="SECONDS", help="Time not scored beside a labelled change.")
    ] = 0.5,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with each recording's figures too.")
    ] = False,
) -> None:
    """Score found motion intervals against the truth."""
    from csiwatch.evaluation import evaluate_labels
    from csiwatch.evaluation.report import describe
    from csiwatch.formats.labels import read_labels

    result = evaluate_labels(
        read_labels(truth), read_labels(found), duration=duration, collar_s=collar
    )
    for note in result.notes:
        notice(f"note: {note}")
    if as_json:
        each = {file: score.figures() for file, score in result.scores.items()}
        print(json.dumps(result.total.figures() | {"recordings": each}, indent=2))
    else:
        print(describe(result.total))
