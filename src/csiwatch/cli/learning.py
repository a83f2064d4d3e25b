"""`csiwatch correct`, `at-home`, `lessons` and `unlearn`: a site that keeps learning."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from csiwatch.cli.console import notice, printable
from csiwatch.cli.options import AsJson, SiteFolder
from csiwatch.errors import InputError

if TYPE_CHECKING:
    from csiwatch.site.at_home import AtHome

New = Annotated[bool, typer.Option("--new", help="Add a name that the site lacks as a resident.")]


def correct(
    event: Annotated[
        str, typer.Argument(metavar="EVENT_ID", help="Of a walk, as `csiwatch events` lists it.")
    ],
    folder: SiteFolder,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="It was this resident.")
    ] = None,
    stranger: Annotated[bool, typer.Option("--stranger", help="It was no resident.")] = False,
    not_a_walk: Annotated[
        bool, typer.Option("--not-a-walk", help="It was not one person walking.")
    ] = False,
    new: New = False,
) -> None:
    """Correct or confirm the verdict on a walk, and learn from it."""
    from csiwatch.site.site import Site

    with _hinting():
        lesson = Site(folder).correct(
            event, person=person, stranger=stranger, not_a_walk=not_a_walk, new=new
        )
    outcome = "learnt" if lesson.views else "nothing learnt: it was no whole walk, or is too old"
    print(f"{lesson.event}: {lesson.person or lesson.label}; {outcome}")


def at_home(
    folder: SiteFolder,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="All residents who are in.")
    ] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="No resident is in.")] = False,
    unknown: Annotated[bool, typer.Option("--unknown", help="Take back what was said.")] = False,
    guests: Annotated[bool, typer.Option("--guests", help="Others are in too.")] = False,
    new: New = False,
) -> None:
    """Say who is at home, or show it. The walks of a resident who is alone teach the site."""
    from csiwatch.site.site import Site

    site = Site(folder)
    if bool(names) + nobody + unknown > 1:
        raise InputError("give names, --nobody or --unknown, but only one of these")
    if new and names:
        site.add_residents(*names)
    if names or nobody or unknown:
        with _hinting():
            site.set_at_home(None if unknown else names or [], guests=guests)
    elif guests:
        site.set_guests(True)
    print(_described(site.at_home()))


def _described(state: AtHome) -> str:
    if state.unix is None or (state.untold and not state.names):
        return "who is at home is not known"
    lines = [f"at home: {', '.join(state.names) or 'no resident'}{', with guests' * state.guests}"]
    if state.untold:
        lines.append(f"not known: {', '.join(state.untold)}")
    alone = state.alone(time.time())
    teaching = f"walks may teach the site about {alone}" if alone else "walks teach nothing"
    return "\n".join([*lines, f"said at {_local(state.unix)}; {teaching}"])


def lessons(folder: SiteFolder, as_json: AsJson = False) -> None:
    """List what corrections, and who was at home, have taught a site."""
    from csiwatch.site.site import Site

    learnt = Site(folder).lessons()
    if as_json:
        print(json.dumps(list(map(asdict, learnt))))
        return
    print(f"{'id':16}  {'local time':19}  {'room':16}  {'source':10}  {'views':5}  learnt as")
    for it in learnt:
        place = f"{it.event:16}  {_local(it.unix)}  {printable(it.room):16}"
        print(f"{place}  {it.source:10}  {it.views:5}  {it.person or it.label}")


def unlearn(
    folder: SiteFolder,
    events: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EVENT_ID]...", help="As `csiwatch lessons` lists them."),
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="The lessons about this resident.")
    ] = None,
    day: Annotated[
        datetime | None,
        typer.Option(metavar="DATE", formats=["%Y-%m-%d"], help="Those of one day's walks."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every lesson.")] = False,
) -> None:
    """Undo lessons. Enrolled walks stay, and corrected events get their first verdict back."""
    from csiwatch.site.site import Site

    if bool(events) + (person is not None or day is not None) + everything != 1:
        raise InputError("give ids, or --person and --day or one of them, or --all")
    site = Site(folder)
    chosen = events or [
        lesson.event
        for lesson in site.lessons(person)
        if not day or datetime.fromtimestamp(lesson.unix).date() == day.date()
    ]
    with _hinting(ids_from="lessons"):
        site.unlearn(*chosen)
    notice(f"{len(set(chosen))} lesson(s) undone")


@contextmanager
def _hinting(*, ids_from: str = "events") -> Iterator[None]:
    """Adds the flag or the command that helps, of which the library knows nothing."""
    from csiwatch.site.lessons import NoEventError
    from csiwatch.site.people import NoResidentError

    try:
        yield
    except NoResidentError as error:
        raise InputError(f"{error}; --new adds a resident") from None
    except NoEventError as error:
        raise InputError(f"{error}: `csiwatch {ids_from}` lists the ids") from None


def _local(unix: float) -> str:
    return f"{datetime.fromtimestamp(unix):%Y-%m-%d %H:%M:%S}"
