"""`csiwatch convert`: captures as `.npz` or `.mat`, whole or as a clip for each movement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from csiwatch.cli.batching import Jobs, Results, Scheduler, find_captures, process
from csiwatch.cli.notices import source_notices
from csiwatch.cli.options import Axes, Rate, Sender, Variable
from csiwatch.errors import InputError

if TYPE_CHECKING:
    from csiwatch.recording import Recording


def convert(
    path: Annotated[str, typer.Argument(metavar="FILE", help="A capture, or a folder of them.")],
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A .npz or .mat file, or a folder for them.")
    ],
    format: Annotated[
        Literal["npz", "mat"], typer.Option(help="What to write when OUT is a folder.")
    ] = "npz",
    clips: Annotated[
        bool, typer.Option("--clips", help="Write a file for each interval of motion.")
    ] = False,
    margin: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Time kept on each side of a clip.")
    ] = 0.0,
    rate: Rate = None,
    sender: Sender = None,
    variable: Variable = None,
    axes: Axes = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Save captures as arrays for NumPy or MATLAB. Prints a CSV row for each file written."""
    from csiwatch.formats.archive import check_suffix

    source, is_folder = Path(path).resolve(), Path(path).is_dir()
    to_folder = is_folder or out.is_dir() or not out.suffix
    if is_folder and (source.is_relative_to(out.resolve()) or out.resolve().is_relative_to(source)):
        raise InputError(f"{out}: the input and output folders must not contain each other")
    files = find_captures([path], outputs=[] if to_folder else [out])
    if is_folder:
        out.mkdir(parents=True, exist_ok=True)
    job = partial(
        convert_file,
        out=out.absolute(),
        root=(Path(path) if is_folder else Path(path).parent).absolute() if to_folder else None,
        suffix=f".{format}" if to_folder else check_suffix(out),
        margin=margin if clips else None,
        reading={"rate": rate, "sender": sender, "variable": variable, "axes": axes},
    )
    journal = out / ".convert.resume" if is_folder else None
    process(job, files, _index, output=None, jobs=jobs, scheduler=scheduler, journal=journal)


def convert_file(
    file: str,
    *,
    out: Path,
    root: Path | None,
    suffix: str,
    margin: float | None,
    reading: dict[str, Any],
) -> dict[str, Any]:
    """Write one capture: to `out`, or to the place under `out` that it has under `root`.

    With a `margin` it writes clips, whose names end in their start time.
    """
    from csiwatch.formats import read, write

    recording = read(file, **reading)
    stem = out / Path(file).absolute().relative_to(root) if root else out.with_suffix("")
    stem.parent.mkdir(parents=True, exist_ok=True)
    parts = {stem.with_name(stem.name + suffix) if root else out: recording}
    if margin is not None:
        from csiwatch.motion import segment

        cut = (recording.between(it.start - margin, it.end + margin) for it in segment(recording))
        parts = {Path(f"{stem}_{it.times[0]:09.2f}s{suffix}"): it for it in cut if len(it)}
    for target, part in parts.items():
        if target.exists() and target.samefile(file):
            raise InputError(f"{file}: it is an input, so it cannot also be the output")
        write(target, part if margin is None else _from_zero(part))
    return {
        "written": [[part.times[0], part.times[-1], str(target)] for target, part in parts.items()],
        "notices": source_notices(recording.source) + ([] if parts else ["no motion, so no clip"]),
    }


def _from_zero(clip: Recording) -> Recording:
    start, unix = float(clip.times[0]), clip.source.start_unix
    moved = clip[:]
    moved.times = clip.times - start
    moved.source = replace(clip.source, senders={}, skipped={}, start_unix=unix and unix + start)
    return moved


def _index(results: Results) -> Iterator[str]:
    from csiwatch.formats.labels import csv_line, inert_path

    yield csv_line(("file", "start_s", "end_s", "output"))
    for file, value in results:
        for start, end, target in value["written"]:
            yield csv_line((inert_path(file), f"{start:.3f}", f"{end:.3f}", target))
