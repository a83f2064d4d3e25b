"""`csiwatch convert`: captures as `.npz` or `.mat`, whole or as a clip for each movement."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from csiwatch.cli.batching import Jobs, Results, Scheduler, find_captures, process
from csiwatch.cli.console import gap_notices, source_notices
from csiwatch.cli.methods import MethodName, Sensitivity, method_named
from csiwatch.cli.options import LabelFile, Margin, reads_captures
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions

if TYPE_CHECKING:
    from csiwatch.collection.clips import ClipCutter
    from csiwatch.recording import Recording

_LONGEST_LABEL = 40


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
        bool, typer.Option("--clips", help="Write a file for each motion, or each label.")
    ] = False,
    margin: Margin = 0.0,
    labels: LabelFile = None,
    method: MethodName = "default",
    sensitivity: Sensitivity = 1.0,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Save captures as arrays for NumPy or MATLAB. Prints a CSV row for each file written.

    The rows are `file,start_s,end_s,output`. A folder keeps its tree, and only an earlier
    conversion of the same capture is replaced. A clip's name ends in its start time and its label,
    as in `hall.dat_000012.34s.npz`, and its own times start at 0. Each process holds one
    recording in memory, and a .mat file holds at most 2 GiB. The output opens again as the same
    recording, and has these variables:

    \b
    csi                [packet, subcarrier, rx, tx], in single precision
    times              seconds
    subcarriers, rssi  if the capture has them
    source             JSON: the original format, senders, counts and notes
    csiwatch_format    1; a file with a later version is refused
    """
    from csiwatch.formats.archive import check_suffix

    source, is_folder = Path(path).resolve(), Path(path).is_dir()
    to_folder = is_folder or out.is_dir() or not out.suffix
    if is_folder and (source.is_relative_to(out.resolve()) or out.resolve().is_relative_to(source)):
        raise InputError(f"{out}: the input and output folders must not contain each other")
    if not (to_folder or out.parent.is_dir()):
        raise InputError(f"{out}: there is no folder {out.parent}")
    files = find_captures([path])
    if not clips and (labels or margin or method != "default" or sensitivity != 1):
        raise InputError("--labels, --margin, --method and --sensitivity need --clips")
    cutter = None
    if clips:
        from csiwatch.collection.captures import CaptureLabels
        from csiwatch.collection.clips import ClipCutter

        cutter = ClipCutter(
            "labels" if labels else "motion",
            CaptureLabels.load(labels, files, reading) if labels else None,
            method=method_named(method),
            sensitivity=sensitivity,
            margin_s=margin,
            reading=reading,
        )
    if is_folder:
        out.mkdir(parents=True, exist_ok=True)
    job = partial(
        convert_file,
        out=out.absolute(),
        root=(Path(path) if is_folder else Path(path).parent).absolute() if to_folder else None,
        suffix=f".{format}" if to_folder else check_suffix(out),
        cutter=cutter,
        reading=reading,
    )
    journal = out / ".convert.resume" if is_folder else None
    index = partial(_index, with_labels=bool(labels))
    process(job, files, index, output=None, jobs=jobs, scheduler=scheduler, journal=journal)


def convert_file(
    file: str,
    *,
    out: Path,
    root: Path | None,
    suffix: str,
    cutter: ClipCutter | None,
    reading: ReadOptions,
) -> dict[str, Any]:
    """Write one capture: to `out`, or to the place under `out` that it has under `root`.

    With a `cutter` it writes clips, whose names end in their start time and any label.
    """
    from csiwatch.formats import read, write

    stem = out / Path(file).absolute().relative_to(root) if root else out.with_suffix("")
    if cutter is None:
        recording = read(file, **reading)
        parts = {stem.with_name(stem.name + suffix) if root else out: (recording, "")}
        notices = source_notices(recording.source)
    else:
        clips, source, gaps = cutter(file)
        parts = {
            Path(f"{stem}_{clip.times[0]:09.2f}s{_in_a_name(label)}{suffix}"): (clip, label)
            for _, label, clip in clips
        }
        notices = source_notices(source) + gap_notices(gaps)
        notices += [] if parts else [f"no {cutter.cut}, so no clip"]
    stem.parent.mkdir(parents=True, exist_ok=True)
    for target, (part, _) in parts.items():
        _check_replaceable(target, part, file)
    for target, (part, _) in parts.items():
        write(target, _from_zero(part) if cutter else part)
    written = [[it.times[0], it.times[-1], str(to), label] for to, (it, label) in parts.items()]
    return {"written": written, "notices": notices}


def _in_a_name(label: str) -> str:
    return label and "_" + re.sub(r"\W", "-", label)[:_LONGEST_LABEL]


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
    moved = clip.shifted(-float(clip.times[0]))
    moved.source = replace(moved.source, senders={}, skipped={})
    return moved


def _index(results: Results, *, with_labels: bool) -> Iterator[str]:
    from csiwatch.formats.csv_text import csv_line, inert_path, inert_text

    columns = slice(None if with_labels else -1)
    yield csv_line(("file", "start_s", "end_s", "output", "label")[columns])
    for file, value in results:
        for start, end, target, label in value["written"]:
            cells = (inert_path(file), f"{start:.3f}", f"{end:.3f}", target, inert_text(label))
            yield csv_line(cells[columns])
