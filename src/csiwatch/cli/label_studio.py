"""`csiwatch label-studio`: captures and their intervals, to be corrected by eye."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from csiwatch.cli.batching import Jobs, Paths, Results, find_captures, process
from csiwatch.cli.console import notice, source_notices
from csiwatch.cli.options import LabelFile, reads_captures
from csiwatch.formats.options import ReadOptions

if TYPE_CHECKING:
    from csiwatch.collection.captures import CaptureLabels

_CHANNELS = ("echo_db", "doppler_hz")
_HOP_S = 0.1
_MOST_POINTS = 20_000  # a browser draws them all


@reads_captures
def label_studio(
    paths: Paths,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The tasks, as .json. The .xml goes beside it.")
    ],
    labels: LabelFile = None,
    offer: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Another label to choose from.")
    ] = None,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Write tasks for Label Studio, with the given labels or else the found motion."""
    from csiwatch.collection.captures import CaptureLabels
    from csiwatch.formats.labels import document, label_studio
    from csiwatch.replacing import replacing

    if output.suffix.lower() != ".json":
        raise typer.BadParameter("the name must end in .json", param_hint="--output")
    layout = output.with_suffix(".xml")
    files = find_captures(paths, outputs=[output, layout])
    known = CaptureLabels.load(labels, files, reading) if labels else None

    def render(results: Results) -> Iterator[str]:
        used = {"motion", "still", *(offer or ())}
        for number, (file, value) in enumerate(results):
            own = document.from_json({**value, "file": file})
            used |= {span.label for span in own.spans}
            yield ",\n" if number else "["
            yield json.dumps(label_studio.task(own, value["series"]))
        yield "]\n"
        with replacing(layout) as unfinished:
            unfinished.write_text(label_studio.layout(_CHANNELS, sorted(used)), encoding="utf-8")
        notice(f"in a new project, paste {layout} as the labeling setup and import {output}")

    process(partial(_task, known, reading), files, render, output=output, jobs=jobs, scheduler=None)


def _task(known: CaptureLabels | None, reading: ReadOptions, file: str) -> dict[str, Any]:
    import numpy as np

    from csiwatch import signal
    from csiwatch.arrays import TINY
    from csiwatch.formats import read
    from csiwatch.formats.labels import Labels, Span, document, label_studio
    from csiwatch.offline import segment
    from csiwatch.recording import observed_s

    recording = read(file, **reading)
    spans = known.spans(file) if known else [*map(Span, segment(recording))]
    heard_s = observed_s(recording.times)
    hop_s = max(_HOP_S, heard_s / _MOST_POINTS)
    times, hertz, power = signal.doppler(recording, hop_s=hop_s)
    echo = power.sum(axis=1, dtype=float) + TINY
    curves = 10 * np.log10(echo / echo.min()), power @ hertz / echo
    # The axis reaches from the first packet to the last, so that a span can too.
    series = {label_studio.TIME_COLUMN: np.r_[recording.times[0], times, recording.times[-1]]}
    series |= {name: np.pad(it, 1, "edge") for name, it in zip(_CHANNELS, curves, strict=True)}
    return document.to_json(Labels(file, spans, heard_s)) | {
        "series": {name: values.round(3).tolist() for name, values in series.items()},
        "notices": source_notices(recording.source),
    }
