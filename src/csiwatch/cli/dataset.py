"""`csiwatch dataset`: from a folder of captures to `X, y`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from csiwatch.cli.batching import Jobs, Paths, Results, Scheduler, find_captures, process
from csiwatch.cli.console import notice, printable
from csiwatch.cli.methods import MethodName, Sensitivity, method_named
from csiwatch.cli.options import LabelFile, Margin, reads_captures
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import ClipKind, CutAt


@reads_captures
def dataset(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    labels: LabelFile = None,
    cut: Annotated[
        CutAt | None, typer.Option(help="What a clip is. Default: the labels if any, or motion.")
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(
            metavar="RULE",
            help="y: 'folder', 'labels', or a pattern such as '_(a\\d+)_'. Default: the labels if "
            "any, or the parent folder.",
        ),
    ] = None,
    groups: Annotated[
        str, typer.Option(metavar="RULE", help="For splits: 'file', 'folder' or a pattern.")
    ] = "file",
    kind: Annotated[ClipKind, typer.Option(help="What X holds.")] = "amplitude",
    length: Annotated[int, typer.Option(metavar="N", help="Samples in a clip.")] = 128,
    window: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Cut each clip into such windows.")
    ] = None,
    hop: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Between windows. Default: a window.")
    ] = None,
    margin: Margin = 0.0,
    method: MethodName = "default",
    sensitivity: Sensitivity = 1.0,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Cut captures into clips of one shape, with a class and a group for each.

    The file has the arrays of a `ClipSet`: `X` as `[clip, time, channel]`; `y`, `group`, `file`,
    `start_s` and `end_s` for each clip; and the `links` and `bins` that make up the channels.
    The Python function `csiwatch.dataset` explains the options further.
    """
    from csiwatch.collection.clip_set import DatasetJob

    if output.suffix.lower() != ".npz":
        raise InputError(f"{output}: the name must end in .npz")
    files = find_captures(paths, outputs=[output])
    job = DatasetJob.of(
        files,
        labels=labels,
        cut=cut,
        classes=classes,
        groups=groups,
        kind=kind,
        length=length,
        reading=reading,
        window_s=window,
        hop_s=hop,
        margin_s=margin,
        method=method_named(method),
        sensitivity=sensitivity,
    )

    def save(results: Results) -> Iterator[str]:
        clips, notes = job.gather(results)
        for note in notes:
            notice(printable(note))
        clips.save(output)
        yield printable(repr(clips)) + "\n"

    process(job, files, save, output=None, jobs=jobs, scheduler=scheduler)
