"""`csiwatch evaluate-identity`: residents against strangers, on a labelled set."""

from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from csiwatch.cli.console import notice, printable
from csiwatch.cli.options import AsJson, Rate
from csiwatch.cli.outputs import check_plot
from csiwatch.errors import InputError, require_extra
from csiwatch.methods import Variant

# Most versions of Typer take no list of literals.
_Variant = StrEnum("_Variant", {name: name for name in get_args(Variant)})  # type: ignore[misc]


def evaluate_identity(
    table: Annotated[
        Path,
        typer.Argument(
            help="A folder, or a CSV with file, person and any of set,visit,order,rate_hz."
        ),
    ],
    person_by: Annotated[
        str | None,
        typer.Option(metavar="RULE", help="In a folder: a pattern. Default: the parent 'folder'."),
    ] = None,
    visit_by: Annotated[
        str | None, typer.Option(metavar="RULE", help="In a folder: 'folder' or a pattern.")
    ] = None,
    subset: Annotated[
        str | None, typer.Option("--set", metavar="NAME", help="Only the rows of this set.")
    ] = None,
    residents: Annotated[int, typer.Option(min=1, help="People who are enrolled in a draw.")] = 5,
    strangers: Annotated[
        int | None, typer.Option(min=0, help="Default: everybody else. 0 is a closed set.")
    ] = None,
    draws: Annotated[
        int | None, typer.Option(min=1, help="Of who is a resident. Default: 20, or 5 to train.")
    ] = None,
    share: Annotated[
        float, typer.Option(min=0, max=1, help="The first part of a visit, which is enrolled.")
    ] = 0.6,
    visit: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Enrol from these. Default: each person's first."),
    ] = None,
    test_visit: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Test these. Default: the rest of the enrolled visits."),
    ] = None,
    encoder: Annotated[
        Literal["light", "tffiid", "published"],
        typer.Option(help="'tffiid' is a site's network; 'published', the paper's model."),
    ] = "light",
    variant: Annotated[
        list[_Variant] | None,
        typer.Option(help="An ablation or a baseline of the paper, as a column. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the draws.")] = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Draw the confusion matrix.")
    ] = None,
    as_json: AsJson = False,
    rate: Rate = None,
) -> None:
    """Measure how well residents are told from strangers, and how much of that is the room.

    A table has a row for each recording of one person, with paths relative to itself. `visit` is
    one stretch of recording with one set-up, `order` is the walk's number within it, and `rate_hz`
    is for files without a clock.

    Each draw enrols some people with the first part of a visit, and tests the rest of everybody's
    walks. A visit that is one recording is divided in time, and tested in clips of 5 s. A clip
    counts by its longest walk, and as undecided if it has none. The figures are:

    \b
    named, false_alarms    residents who are named, and called stranger
    false_accepts, caught  strangers who are admitted, and called stranger
    balanced accuracy      the mean of residents named and strangers not
                           admitted; refusing everybody scores 50 %
    AUROC                  of the score, residents against strangers
    false rejects          residents who are not admitted
    accuracy               clips that are right; in a closed set, the
                           likest resident is always named
    precision, recall, F1  with a stranger as the positive

    Two controls stand beside the encoder. "Mean amplitude" sees only each subcarrier's mean, and
    "no walk" sees that in the first 2 % of a window's packets, which hold no step.
    """
    from csiwatch.evaluation.identity import protocol
    from csiwatch.evaluation.identity.judges import judges_for
    from csiwatch.evaluation.identity.subjects import entries_in, read_entries, split

    if plot:
        check_plot(plot)
    published = ["published"] * (encoder == "published") + [*map(str, variant or ())]
    trains = encoder == "tffiid" or bool(published)
    if trains:
        require_extra("torch", "torch", feature="training TFF-IID")
    if subset if table.is_dir() else person_by or visit_by:
        raise InputError("--set is for a table, and --person-by and --visit-by are for a folder")
    if table.is_dir():
        entries = entries_in(table, person_by=person_by or "folder", visit_by=visit_by, rate=rate)
    else:
        entries = read_entries(table, subset=subset, rate=rate)
    subjects = split(entries, share=share, visits=visit or (), test_visits=test_visit or ())
    if not any(subject.tests for subject in subjects.values()):
        raise InputError("nothing is left to test: lower --share, or give --test-visit")
    runs: dict[str, list[list[protocol.Trial]]] = {}
    count = draws or (5 if trains else 20)
    for draw in protocol.draws(
        subjects, residents=residents, strangers=strangers, count=count, seed=seed
    ):
        if trains:
            notice(printable(f"training on {', '.join(draw.residents)}"))
        roster = draw.roster(subjects)
        judges = judges_for(roster, published=published, network=encoder == "tffiid", seed=seed)
        for name, judge in judges.items():
            runs.setdefault(name, []).append(draw.trials(judge, subjects))
    means = {name: protocol.mean_figures(trials) for name, trials in runs.items()}
    if as_json:
        print(json.dumps(means, indent=2))
    else:
        print(f"{f'Mean of {count} draws':28}" + "".join(f"{name:>16}" for name in means))
        for figure, title in protocol.FIGURES.items():
            cells = (protocol.shown(figure, column[figure]) for column in means.values())
            print(f"{title:28}" + "".join(f"{cell:>16}" for cell in cells))
        notice("'no walk' sees a few packets only: what it scores above chance is the room")
    if plot:
        from csiwatch.plots import confusion, save

        matrix = confusion.draw(*protocol.confusion(runs[encoder]))
        save(matrix, plot, title=f"{encoder}, {count} draws")
