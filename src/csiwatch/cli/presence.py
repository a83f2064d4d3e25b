"""`csiwatch presence`: when somebody was there, moving or not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from csiwatch.cli.batching import Jobs, Paths, Results, Scheduler, find_captures, process
from csiwatch.cli.console import notice, printable
from csiwatch.cli.label_results import file_width, labels_of, labels_result
from csiwatch.cli.methods import Sensitivity
from csiwatch.cli.options import reads_captures
from csiwatch.cli.outputs import check_plot
from csiwatch.cli.plot_files import PlotFiles
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.methods import check_sensitivity

if TYPE_CHECKING:
    from csiwatch.formats.labels import Labels
    from csiwatch.presence_detection import PresenceReading

_FORMATS = {".csv": "csv", ".json": "json"}
_CANNOT_TELL = "cannot tell: it takes 30 s without a gap, on a link with little noise"


@reads_captures
def presence(
    paths: Paths,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write .csv or .json.")
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option(help="Default: by the output's suffix, or a table."),
    ] = None,
    sensitivity: Sensitivity = 1.0,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="PNG", help="Draw the states and the breathing (.png, .pdf, .svg)."),
    ] = None,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find when somebody was there, also while they kept still. This is no medical device."""
    from csiwatch.formats.labels import document, table

    chosen = format or (_FORMATS.get(output.suffix.lower()) if output else "table")
    if not chosen:
        raise InputError(f"{output}: the name must end in .csv or .json, or give --format")
    check_sensitivity(sensitivity)
    if plot:
        check_plot(plot)
    files = find_captures(paths, outputs=[output, plot])
    job = PresenceJob(sensitivity, reading, PlotFiles.of(plot, files) if plot else None)

    def render(results: Results) -> Iterator[str]:
        found = _summarised(labels_of(results))
        if chosen == "table":
            return table_of(found, file_width(files))
        return table.render_presence(found) if chosen == "csv" else document.render(found)

    process(job, files, render, output=output, jobs=jobs, scheduler=scheduler)


@dataclass(frozen=True)
class PresenceJob:
    """What the command does with one capture, in whichever process gets it."""

    sensitivity: float
    reading: ReadOptions
    plots: PlotFiles | None

    def __call__(self, file: str) -> dict[str, Any]:
        from csiwatch.formats import follow
        from csiwatch.formats.inputs import whole
        from csiwatch.formats.labels import Span
        from csiwatch.intervals import Interval
        from csiwatch.offline import scan_presence

        chunks = follow(file, **self.reading)
        if self.plots:
            from csiwatch.plots.presence import draw

            kept = list(chunks)
            readings: list[PresenceReading] = []
            found, spans = scan_presence(kept, self.sensitivity, readings.append)
            self.plots.save(draw(whole(kept), spans, readings), file)
        else:
            found, spans = scan_presence(chunks, self.sensitivity)
        rows = [Span(Interval(start, end), state, rate) for start, end, state, rate in spans]
        is_unknown = all(span.state == "unknown" for span in spans)
        return labels_result(rows, found, *[_CANNOT_TELL] * is_unknown)


def _summarised(recordings: Iterable[Labels]) -> Iterator[Labels]:
    files, seconds = 0, defaultdict[str, float](float)
    for labels in recordings:
        files += 1
        for span in labels.spans:
            seconds[span.label] += span.interval.duration
        yield labels
    states = ", ".join(f"{state} for {total:.1f} s" for state, total in sorted(seconds.items()))
    notice(f"{files} file{'s' * (files != 1)}: {states}")


def table_of(recordings: Iterable[Labels], width: int) -> Iterator[str]:
    yield f"{'file':{width}}  {'start_s':>9}  {'end_s':>9}  state    breaths_per_min\n"
    for labels in recordings:
        for span in labels.spans:
            rate = f"{span.breaths_per_min:.1f}" if span.breaths_per_min else ""
            yield (
                f"{printable(labels.file):{width}}  {span.interval.start:9.2f}  "
                f"{span.interval.end:9.2f}  {span.label:7}  {rate}"
            ).rstrip() + "\n"
