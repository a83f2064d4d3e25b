"""`csiwatch enroll`, `people` and `forget`: who lives at a site."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from csiwatch.cli.batching import Paths, find_captures, printable
from csiwatch.cli.console import notice, report_error
from csiwatch.cli.notices import gap_notices, source_notices
from csiwatch.cli.options import Axes, Rate, Sender, Variable
from csiwatch.errors import CsiwatchError

if TYPE_CHECKING:
    from csiwatch.intervals import Interval
    from csiwatch.recording import Recording

SiteFolder = Annotated[Path, typer.Option("--site", metavar="DIR", help="The site's folder.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The resident.")]


def walks_of(file: str, reading: dict[str, Any], notices: list[str]) -> Iterator[Recording]:
    """The walks in a capture. At their end, `notices` gets what its user should hear."""
    from csiwatch.formats import stream
    from csiwatch.identity.walks import stream_walks

    about_source: list[str] = []
    gaps: list[Interval] = []

    def chunks() -> Iterator[Recording]:
        for chunk in stream(file, **reading):
            about_source[:] = source_notices(chunk.source)
            yield chunk

    walk = None
    for walk in stream_walks(chunks(), on_gap=gaps.append):
        yield walk
    notices += about_source + gap_notices(gaps) + ["no walk found"] * (walk is None)


def enroll(
    name: Name,
    paths: Paths,
    site: SiteFolder,
    visit: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The occasion. Default: the capture's day, or today."),
    ] = None,
    rate: Rate = None,
    sender: Sender = None,
    variable: Variable = None,
    axes: Axes = None,
) -> None:
    """Add a resident's walks, from short clips or one long capture."""
    from csiwatch.identity.people import check_name
    from csiwatch.identity.site import Site

    check_name(name)
    Site(site).people()  # refuses an unusable site before the captures are read
    reading = {"rate": rate, "sender": sender, "variable": variable, "axes": axes}
    walks, failed = [], False
    for file in find_captures(paths):
        notices: list[str] = []
        try:
            walks += list(walks_of(file, reading, notices))
        except (CsiwatchError, OSError) as error:
            report_error(error if file in str(error) else CsiwatchError(f"{file}: {error}"))
            failed = True
        for sentence in notices:
            notice(printable(f"{file}: {sentence}"))
    if failed and not walks:
        raise typer.Exit(1)
    enrolment = Site(site).enroll_walk(name, *walks, visit=visit and printable(visit))
    person = enrolment.person
    print(
        f"{person.name}: {enrolment.added} added; now {person.walks} walk(s), "
        f"{person.seconds:.0f} s, in {person.visits} visit(s){', which is enough' * person.enough}"
    )
    for note in enrolment.notes:
        notice(note)
    if failed:
        raise typer.Exit(1)


def people(
    site: SiteFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List a site's residents, and how well they can be told apart."""
    from csiwatch.identity.people import prospects
    from csiwatch.identity.site import Site

    home = Site(site)
    serving, residents = home.serving(), home.people()
    if as_json:
        print(json.dumps([asdict(person) | {"enough": person.enough} for person in residents]))
        return
    print("walks  seconds  visits  enough  name")
    for person in residents:
        print(
            f"{person.walks:5}  {person.seconds:7.0f}  {person.visits:6}  "
            f"{'yes' if person.enough else 'no':6}  {person.name}"
        )
    for note in [serving.why, *(prospects(serving.recogniser) if serving.recogniser else ())]:
        notice(note)


def forget(name: Name, site: SiteFolder) -> None:
    """Erase a resident: their walks, their name in stored events, and all trained weights."""
    from csiwatch.identity.site import Site

    Site(site).forget(name)
    notice(f"{name} is erased, along with any trained weights")
