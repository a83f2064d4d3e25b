"""`csiwatch identify`: a verdict for each walk in captures."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from csiwatch.cli.batching import Jobs, Paths, Results, Scheduler, find_captures, process
from csiwatch.cli.console import notice, walk_notices
from csiwatch.cli.options import SiteFolder, reads_captures
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import EncoderName

if TYPE_CHECKING:
    from csiwatch.site.site import Site

_COLUMNS = ("file", "start_s", "end_s", "verdict", "person", "score", "reason")


@reads_captures
def identify(
    paths: Paths,
    site: SiteFolder,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write CSV here.")] = None,
    encoder: Annotated[
        EncoderName,
        typer.Option(help="'auto' is the one that did better on the site's held-out walks."),
    ] = "auto",
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Say of each walk whether it is a resident's, and whose."""
    serving = _open(site.absolute(), encoder).serving()
    files = find_captures(paths, outputs=[output])
    notice(serving.why)
    job = IdentifyJob(site.absolute(), encoder, serving.state, reading)
    umask = os.umask(0o077)  # the output says who is at home, and when
    try:
        process(job, files, _render, output=output, jobs=jobs, scheduler=scheduler)
    finally:
        os.umask(umask)


@dataclass(frozen=True)
class IdentifyJob:
    folder: Path
    encoder: EncoderName
    state: str
    """Keeps an interrupted run from resuming after the residents have changed."""
    reading: ReadOptions

    def __call__(self, file: str) -> dict[str, Any]:
        verdicts, found = _open(self.folder, self.encoder).scan(file, **self.reading)
        return {"verdicts": list(map(asdict, verdicts)), "notices": walk_notices(found)}


@lru_cache(maxsize=1)
def _open(folder: Path, encoder: EncoderName) -> Site:
    """One site for all of a process's files, so that its encoder is loaded once."""
    from csiwatch.site.site import Site

    return Site(folder, encoder=encoder)


def _render(results: Results) -> Iterator[str]:
    from csiwatch.formats.csv_text import csv_line, inert_path, inert_text

    yield csv_line(_COLUMNS)
    counts: Counter[str] = Counter()
    for file, result in results:
        for walk in result["verdicts"]:
            counts[walk["verdict"]] += 1
            span = f"{walk['start']:.3f}", f"{walk['end']:.3f}"
            who = walk["verdict"], inert_text(walk["person"] or "")
            yield csv_line([inert_path(file), *span, *who, f"{walk['score']:.6g}", walk["reason"]])
    notice("walks: " + (", ".join(f"{n} {verdict}" for verdict, n in counts.items()) or "none"))
