"""`csiwatch evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from csiwatch.cli.console import notice, printable
from csiwatch.cli.options import reads_captures
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import COLLAR_S, SETTLING_S


@reads_captures
def evaluate(
    truth: Annotated[
        Path,
        typer.Argument(help="A label file, or a capture or folder with a label for each packet."),
    ],
    found: Annotated[
        list[Path], typer.Argument(help="What `segment` or `presence` wrote; several side by side.")
    ],
    still: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Another label that means that nobody moves."),
    ] = None,
    duration: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Each recording's length, if neither file gives it."),
    ] = None,
    collar: Annotated[
        float, typer.Option(metavar="SECONDS", help="Time not scored beside a labelled change.")
    ] = COLLAR_S,
    settling: Annotated[
        float, typer.Option(metavar="SECONDS", help="Presence: time not scored as a span starts.")
    ] = SETTLING_S,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with each recording's figures too.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score found motion or presence against the truth.

    A found interval matches a true event when their T-IoU, the time they share over the time
    either covers, is above 0.5. Found intervals that meet are joined first, and so are true
    events with at most 0.25 s between them. Counts and seconds are added over all recordings
    before dividing. A true recording without found rows counts as one in which nothing was found,
    and a found one that the truth lacks is not scored.

    The JSON has these keys, and each recording's under `recordings`; for several results, all of
    that stands under each file's name. The first five are those of Wang, Zhang and Shu. `--collar`
    affects the next four. A figure with nothing to be measured on is null.

    \b
    t_iou                  the mean over true events of the best T-IoU
    e_fpr_percent          E-FPR: found intervals that match no event
    e_fnr_percent          E-FNR: events without a match
    mae_start_s            MAE-S: mean absolute error of matched starts
    mae_end_s              MAE-E: the same of their ends
    missed_time_percent    moving time that was missed
    flagged_time_percent   still time that was flagged
    false_alarms_per_hour  intervals that touch no movement, per still hour
    clips_found_percent    "some" spans in which anything was found
    events, matched, missed_events, false_events    the counts

    If the found rows come from `presence`, the keys are:

    \b
    held_percent         "somebody" time that is moving or still
    false_percent        "empty" time that is moving or still
    cleared_percent      "empty" time that is empty
    rates_close_percent  spans whose median rate is within 1 a minute;
                         no rate counts as a wrong one
    rate_error_per_min   the median error of those rates
    """
    from csiwatch.collection.captures import load_labels
    from csiwatch.evaluation import evaluate_labels, evaluate_presence
    from csiwatch.evaluation.presence import is_about_presence
    from csiwatch.evaluation.report import side_by_side
    from csiwatch.formats.labels import read_labels

    true, each = load_labels(truth, **reading), {str(file): read_labels(file) for file in found}
    is_presence, *mixed = {is_about_presence(true, said) for said in each.values()}
    if mixed:
        raise InputError("results of motion and of presence can't stand side by side")
    results = {
        file: evaluate_presence(true, said, settling_s=settling)
        if is_presence
        else evaluate_labels(true, said, duration=duration, collar_s=collar, still=still or ())
        for file, said in each.items()
    }
    shared = set.intersection(*({*result.notes} for result in results.values()))
    notes = (it if it in shared else f"{f}: {it}" for f in results for it in results[f].notes)
    for note in dict.fromkeys(notes):
        notice(printable(f"note: {note}"))
    if not as_json:
        print(side_by_side({printable(file): result.total for file, result in results.items()}))
        return
    figures = {
        file: result.total.figures()
        | {"recordings": {name: score.figures() for name, score in result.scores.items()}}
        for file, result in results.items()
    }
    print(json.dumps(figures if len(found) > 1 else figures[str(found[0])], indent=2))
