"""`csiwatch plot`: what a capture looks like."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from csiwatch.cli.batching import Jobs, Paths, find_captures, process
from csiwatch.cli.console import source_notices
from csiwatch.cli.options import LabelFile, reads_captures
from csiwatch.cli.outputs import check_plot
from csiwatch.cli.plot_files import PlotFiles
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions

if TYPE_CHECKING:
    from csiwatch.collection.captures import CaptureLabels


@reads_captures
def plot(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="Write .png, .pdf or .svg.")],
    labels: LabelFile = None,
    start: Annotated[float, typer.Option(metavar="SECONDS", help="Draw from this time.")] = 0.0,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Draw until then.")] = None,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Draw the amplitude, phase and Doppler of captures, under their labels if given."""
    from csiwatch.collection.captures import CaptureLabels

    check_plot(output)
    files = find_captures(paths, outputs=[output])
    known = CaptureLabels.load(labels, files, reading) if labels else None
    times = start, math.inf if end is None else end
    job = partial(_draw, PlotFiles.of(output, files), known, times, reading)
    process(
        job, files, lambda results: ("" for _ in results), output=None, jobs=jobs, scheduler=None
    )


def _draw(
    plots: PlotFiles,
    labels: CaptureLabels | None,
    times: tuple[float, float],
    reading: ReadOptions,
    file: str,
) -> dict[str, Any]:
    from csiwatch.formats import read
    from csiwatch.plots.signals import draw

    whole = read(file, **reading)
    if not len(shown := whole.between(*times)):
        raise InputError(f"it has no packets then; its last is at {whole.times[-1]:.2f} s")
    spans = labels.spans(file) if labels and file in labels else None
    plots.save(draw(shown, spans), file)
    unlabelled = ["the labels do not name it"] * (labels is not None and spans is None)
    return {"notices": source_notices(whole.source) + unlabelled}
