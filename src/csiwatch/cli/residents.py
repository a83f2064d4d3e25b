"""`csiwatch enroll`, `people`, `rename` and `forget`: who lives at a site."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from csiwatch.cli.batching import Paths, find_captures
from csiwatch.cli.console import notice, printable, report_error, walk_notices
from csiwatch.cli.options import AsJson, SiteFolder, reads_captures
from csiwatch.errors import CsiwatchError
from csiwatch.formats.options import ReadOptions

if TYPE_CHECKING:
    from csiwatch.recording import View

Name = Annotated[str, typer.Argument(metavar="NAME", help="The resident.")]


@reads_captures
def enroll(
    name: Name,
    paths: Paths,
    folder: SiteFolder,
    visit: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The occasion. Default: the capture's day, or today."),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Add a resident's walks, from short clips or one long capture.

    Nobody else may move in the captures. What is no whole walk, or is enrolled already, is left
    out. It then says how walks fared that it held back as a test.

    A name is 1 to 64 characters on one line, other than a verdict, `none`, `unknown` or
    `unavailable`. Case, spacing and the kind of apostrophe do not matter.
    """
    from csiwatch.offline import Findings, find_walks
    from csiwatch.site.names import check_name
    from csiwatch.site.site import Site

    check_name(name)
    Site(folder).people()  # refuses an unusable site before the captures are read
    walks: list[View] = []
    failed = False
    for file in find_captures(paths):
        try:
            walks += find_walks(file, found := Findings(), **reading)
            for sentence in walk_notices(found):
                notice(printable(f"{file}: {sentence}"))
        except (CsiwatchError, OSError) as error:
            report_error(error if file in str(error) else CsiwatchError(f"{file}: {error}"))
            failed = True
    if failed and not walks:
        raise typer.Exit(1)
    enrolment = Site(folder).enroll_walk(name, *walks, visit=visit and printable(visit))
    person = enrolment.person
    outlook = ", which is enough to start, though many walks may stay undecided" * person.enough
    print(
        f"{person.name}: {enrolment.added} added; now {person.walks} walk(s), "
        f"{person.seconds:.0f} s, in {person.visits} visit(s){outlook}"
    )
    for note in enrolment.notes:
        notice(note)
    if failed:
        raise typer.Exit(1)


def people(
    folder: SiteFolder,
    as_json: AsJson = False,
) -> None:
    """List a site's residents, and how well they can be told apart.

    `enough` means ten walks, or a minute of walking. It does not promise that walks get a name.
    """
    from csiwatch.identity.validation import validation_notes
    from csiwatch.site.site import Site

    site = Site(folder)
    serving, residents = site.serving(), site.people()
    if as_json:
        print(json.dumps([asdict(person) | {"enough": person.enough} for person in residents]))
        return
    print("walks  seconds  visits  enough  name")
    for person in residents:
        print(
            f"{person.walks:5}  {person.seconds:7.0f}  {person.visits:6}  "
            f"{'yes' if person.enough else 'no':6}  {person.name}"
        )
    for note in [serving.why, *validation_notes(serving.recogniser)]:
        notice(note)


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The resident.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A new name, or another resident's.")],
    folder: SiteFolder,
) -> None:
    """Rename a resident, or merge two who are one person.

    Stored events get the new name too. A merge cannot be undone.
    """
    from csiwatch.site.site import Site

    merged = Site(folder).rename(old, new)
    notice(f"{old} is merged into {new}" if merged else f"{old} is now called {new}")


def forget(name: Name, folder: SiteFolder) -> None:
    """Erase a resident: their walks, the judged ones, their name in events, and trained weights.

    It erases their lessons, the motions that were corrected to no walk and every walk that was
    only judged, since any of them may be theirs, and rewrites the database. It clears the name
    from the MQTT broker, with the password in CSIWATCH_MQTT_PASSWORD, or says that it could not.
    It cannot reach your captures, exports or backups, or the disk's free blocks.
    """
    from csiwatch.live.outputs.mqtt.clearing import clear_name
    from csiwatch.site.site import Site

    Site(folder).forget(name)
    notice(f"{name} is erased, along with the judged walks and any trained weights")
    try:
        if clear_name(folder, name):
            notice("the name is cleared from the MQTT broker too")
    except CsiwatchError as error:
        notice(
            f"the name could not be cleared from the MQTT broker ({error}); "
            "`csiwatch live` clears it when it next connects"
        )
