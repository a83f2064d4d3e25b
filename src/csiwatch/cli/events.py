"""`csiwatch events`: list and export what `live` has stored."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from csiwatch.cli.options import SiteFolder
from csiwatch.cli.outputs import check_output
from csiwatch.errors import InputError
from csiwatch.methods import VerdictName

if TYPE_CHECKING:
    from csiwatch.events import Event

EventKind = Literal[
    "motion_start",
    "motion_end",
    "presence",
    "walk",
    "alarm",
    "mode",
    "blind",
    "watched",
    "not_watching",
    "signal_lost",
    "signal_back",
    "overload",
    "enrolled",
]

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_SUFFIXES = {".csv": "csv", ".jsonl": "json"}
_COLUMNS = (
    *("time", "link", "event", "time_s", "start_s", "end_s"),
    *("verdict", "person", "score", "reason", "dropped", "capture_time", "id"),
    *("room", "state", "mode", "cause", "since"),
)


def events(
    site: SiteFolder,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="An age (30m, 12h, 7d) or a time (2026-03-01T18:00)."),
    ] = None,
    link: Annotated[str | None, typer.Option(metavar="NAME", help="Only this link.")] = None,
    event: Annotated[EventKind | None, typer.Option(help="Only this kind of event.")] = None,
    verdict: Annotated[VerdictName | None, typer.Option(help="Only such walks.")] = None,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=10**9, help="Only the newest N.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write .csv or .jsonl.")
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option(help="Default: by the output's suffix, or a table. json is JSON lines."),
    ] = None,
) -> None:
    """List or export the events that `live` has stored in a site."""
    from csiwatch.replacing import replacing
    from csiwatch.site.events import stored_events

    chosen = format or (_SUFFIXES.get(output.suffix.lower()) if output else "table")
    if not chosen:
        raise InputError(f"{output}: end the name with .csv or .jsonl, or give --format")
    start = None if since is None else _unix(since)
    found = stored_events(site, since=start, link=link, kind=event, verdict=verdict, last=last)
    lines = {"table": _table, "csv": _csv, "json": _json}[chosen](found)
    if not output:
        sys.stdout.writelines(lines)
        return
    check_output(output)
    with replacing(output) as partial:
        partial.touch(mode=0o600)  # it says when the home is empty
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines)


def _unix(when: str) -> float:
    if age := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd])", when):
        return time.time() - float(age[1]) * _UNITS_S[age[2]]
    try:
        return datetime.fromisoformat(when).timestamp()
    except ValueError:
        raise InputError(
            f"--since takes an age such as 12h, or an ISO time, not {when!r}"
        ) from None


def _json(found: Iterable[Event]) -> Iterator[str]:
    return (event.as_json() + "\n" for event in found)


def _csv(found: Iterable[Event]) -> Iterator[str]:
    from csiwatch.formats.csv_text import csv_line, inert_text

    def cell(value: object) -> str:
        return inert_text(value) if isinstance(value, str) else "" if value is None else str(value)

    yield csv_line(_COLUMNS)
    for event in found:
        fields = event.as_dict()
        yield csv_line([cell(fields.get(column)) for column in _COLUMNS])


def _table(found: Iterable[Event]) -> Iterator[str]:
    yield f"{'local time':19}  {'link':16}  {'event':12}  details\n"
    for event in found:
        details = event.details
        facts = [
            f"{details['end_s'] - details['start_s']:.1f} s" if "end_s" in details else None,
            event.verdict,
            event.person,
            event.notification or details.get("state") or details.get("mode"),
            None if event.verdict in ("resident", "stranger") else details.get("reason"),
            f"{details['dropped']} packets dropped" if "dropped" in details else None,
            f"since {details['since']}" if "since" in details else None,
            "corrected" if details.get("corrected") else None,
            f"id {event.id}" if event.kind == "walk" else None,
        ]
        when = f"{datetime.fromtimestamp(event.unix):%Y-%m-%d %H:%M:%S}"
        line = f"{when}  {event.link:16}  {event.kind:12}  {', '.join(filter(None, facts))}"
        yield line.rstrip() + "\n"
