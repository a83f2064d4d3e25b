"""`csiwatch convert`: captures as `.npz` or `.mat`, whole or as a clip for each movement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from csiwatch.cli.batching import Jobs, Results, Scheduler, find_captures, process
from csiwatch.cli.console import gap_notices, source_notices
from csiwatch.cli.options import reads_captures
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval

if TYPE_CHECKING:
    from csiwatch.recording import Recording


@reads_captures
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
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Save captures as arrays for NumPy or MATLAB. Prints a CSV row for each file written."""
    from csiwatch.formats.archive import check_suffix

    source, is_folder = Path(path).resolve(), Path(path).is_dir()
    to_folder = is_folder or out.is_dir() or not out.suffix
    if is_folder and (source.is_relative_to(out.resolve()) or out.resolve().is_relative_to(source)):
        raise InputError(f"{out}: the input and output folders must not contain each other")
    if not (to_folder or out.parent.is_dir()):
        raise InputError(f"{out}: there is no folder {out.parent}")
    files = find_captures([path])
    if is_folder:
        out.mkdir(parents=True, exist_ok=True)
    job = partial(
        convert_file,
        out=out.absolute(),
        root=(Path(path) if is_folder else Path(path).parent).absolute() if to_folder else None,
        suffix=f".{format}" if to_folder else check_suffix(out),
        margin=margin if clips else None,
        reading=reading,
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
    reading: ReadOptions,
) -> dict[str, Any]:
    """Write one capture: to `out`, or to the place under `out` that it has under `root`.

    With a `margin` it writes clips, whose names end in their start time.
    """
    from csiwatch.formats import read, write

    stem = out / Path(file).absolute().relative_to(root) if root else out.with_suffix("")
    if margin is None:
        recording = read(file, **reading)
        parts = {stem.with_name(stem.name + suffix) if root else out: recording}
        notices = source_notices(recording.source)
    else:
        clips, notices = _clips(file, margin, reading)
        parts = {Path(f"{stem}_{clip.times[0]:09.2f}s{suffix}"): clip for clip in clips}
    stem.parent.mkdir(parents=True, exist_ok=True)
    for target, part in parts.items():
        _check_replaceable(target, part, file)
    for target, part in parts.items():
        write(target, part if margin is None else _from_zero(part))
    written = [[part.times[0], part.times[-1], str(target)] for target, part in parts.items()]
    return {"written": written, "notices": notices}


def _clips(file: str, margin: float, reading: ReadOptions) -> tuple[list[Recording], list[str]]:
    from csiwatch.formats import follow
    from csiwatch.identity.cutting import packets_in
    from csiwatch.offline import scan
    from csiwatch.pipeline import Pipeline
    from csiwatch.recording import Recording

    chunks = list(follow(file, **reading))
    found = scan(Pipeline(), chunks)
    packets = [chunk for chunk in chunks if isinstance(chunk, Recording) and len(chunk)]
    spans = (Interval(motion.start - margin, motion.end + margin) for motion in found.intervals)
    clips = [clip for span in spans if (clip := packets_in(span, packets))]
    notices = source_notices(found.source) + gap_notices(found.gaps)
    return clips, notices if clips else [*notices, "no motion, so no clip"]


def _check_replaceable(target: Path, new: Recording, file: str) -> None:
    from csiwatch.formats.archive import holds_part_of

    if target.is_file() and target.samefile(file):
        raise InputError(f"{file}: it is an input, so it cannot also be the output")
    if target.is_file() and target.stat().st_size and not holds_part_of(target, new):
        raise InputError(
            f"{target}: it is no earlier conversion of {file}, so it is not replaced; "
            "choose another name, or delete it first"
        )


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
