"""`csiwatch segment`: the motion intervals of captures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from csiwatch.cli.batching import Jobs, Paths, Results, Scheduler, find_captures, process
from csiwatch.cli.console import notice, printable
from csiwatch.cli.label_results import file_width, labels_of
from csiwatch.cli.methods import MethodName, Sensitivity, method_named
from csiwatch.cli.options import reads_captures
from csiwatch.cli.outputs import check_plot
from csiwatch.cli.plot_files import PlotFiles
from csiwatch.cli.segment_compiling import compiling_on_two_cores
from csiwatch.cli.segment_job import SegmentJob
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import check_method

if TYPE_CHECKING:
    from csiwatch.formats.labels import Labels


def _paper_option(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"Paper's method: {meaning}")


@reads_captures
def segment(
    paths: Paths,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write .csv, .json, .txt (Audacity) or .rttm."),
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json", "audacity", "rttm"] | None,
        typer.Option(help="Default: by the output's suffix, or a table."),
    ] = None,
    method: MethodName = "default",
    sensitivity: Sensitivity = 1.0,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="PNG", help="Draw why each interval was found (.png, .pdf, .svg)."),
    ] = None,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    window_s: Annotated[
        float | None, _paper_option("--window", "SECONDS", "N_index (0.55).")
    ] = None,
    neighbours: Annotated[
        float | None, _paper_option("--neighbours", "SHARE", "K over 2 N_index (1).")
    ] = None,
    low: Annotated[
        float | None, _paper_option("--low", "SHARE", "N_low over the subcarriers (1/2).")
    ] = None,
    top: Annotated[
        float | None, _paper_option("--top", "SHARE", "N_top over the subcarriers (1/6).")
    ] = None,
    morphology_s: Annotated[
        float | None, _paper_option("--morphology", "SECONDS", "the shortest hole or speck (1).")
    ] = None,
    keep_corrupt: Annotated[
        bool,
        typer.Option("--keep-corrupt", help="Paper's method and rivals: drop no corrupt packets."),
    ] = False,
) -> None:
    """Find the intervals in which somebody moved."""
    from csiwatch.formats.labels import audacity, format_of, render_labels

    finder = method_named(method)
    if callable(finder) and (plot or keep_corrupt):
        raise InputError("--plot and --keep-corrupt are not for a function of your own")
    paper = _given(
        window_s=window_s, neighbours=neighbours, low=low, top=top, morphology_s=morphology_s
    )
    if method != "paper" and paper:
        raise InputError("--window, --neighbours, --low, --top, --morphology need --method paper")
    check_method(finder, sensitivity)
    if method == "default" and keep_corrupt:
        raise InputError("--keep-corrupt is not for the default method")
    if paper:
        from csiwatch.motion.paper.analysis import check_settings

        check_settings(**paper)
    published = paper | {"drop_corrupt": not keep_corrupt}
    if plot:
        check_plot(plot)
    files = find_captures(paths, outputs=[output, plot])
    chosen = format or (format_of(output) if output else "table")
    if chosen == "audacity" and len(files) > 1:
        raise InputError(audacity.ONE_RECORDING)

    job = SegmentJob(
        method=finder,
        settings={"sensitivity": sensitivity} if method == "default" else published,
        reading=reading,
        plots=PlotFiles.of(plot, files) if plot else None,
    )

    def render(results: Results) -> Iterator[str]:
        found = _summarised(labels_of(results))
        if chosen == "table":
            return _table(found, file_width(files))
        return render_labels(found, format=chosen)

    has_spare_core = len(files) == 1 and jobs != 1 and not scheduler
    with compiling_on_two_cores() if method == "default" and has_spare_core else nullcontext():
        process(job, files, render, output=output, jobs=jobs, scheduler=scheduler)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _summarised(recordings: Iterable[Labels]) -> Iterator[Labels]:
    files, intervals, moving_s, observed_s = 0, 0, 0.0, 0.0
    for labels in recordings:
        files += 1
        intervals += len(labels.spans)
        moving_s += sum(span.interval.duration for span in labels.spans)
        observed_s += labels.observed_s or 0
        yield labels
    notice(
        f"{intervals} interval{'s' * (intervals != 1)} in {files} file{'s' * (files != 1)}: "
        f"motion for {moving_s:.1f} of {observed_s:.1f} s"
    )


def _table(recordings: Iterable[Labels], width: int) -> Iterator[str]:
    from csiwatch.formats.csv_text import wall_clock
    from csiwatch.recording import LEAST_OBSERVED_S

    yield f"{'file':{width}}  {'start_s':>9}  {'end_s':>9}  {'length_s':>8}  {'score':>7}\n"
    for labels in recordings:
        file = printable(labels.file).ljust(width)
        if not labels.spans:
            is_observed = labels.observed_s is None or labels.observed_s >= LEAST_OBSERVED_S
            yield f"{file}  {'no motion' if is_observed else 'cannot tell'}\n"
        for found in (span.interval for span in labels.spans):
            yield (
                f"{file}  {found.start:9.2f}  {found.end:9.2f}  {found.duration:8.2f}  "
                f"{found.score or 0:7.2f}  {wall_clock(labels.start_unix, found.start)}"
            ).rstrip() + "\n"
