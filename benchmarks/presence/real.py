"""The public recordings of presence.csv."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.presence.scoring import cells, score
from csiwatch.evaluation import PresenceScore
from csiwatch.formats.labels import Span, read_labels
from csiwatch.presence_detection.tuning import DEFAULT, PresenceTuning
from csiwatch.recording import Recording
from csiwatch.simulation import add_breathing

Scores = Mapping[str, PresenceScore]

_SHARES = ("held_percent", "cleared_percent", "false_percent")
_FIGURES = (*_SHARES, "rates_close_percent", "rate_error_per_min")
_HEADER = ["Set", "Held %", "Cleared %", "False %", "Rates within 1 %", "Median rate error"]
_GRID = [
    DEFAULT._replace(found_strength=found, kept_share=kept, hold_ratio=hold)
    for found, kept, hold in product((1.4, 1.6, 1.8, 2.0, 2.3, 2.6), (0.65, 0.85), (0.5, 2.0))
]
_DEPTHS_MM = (0.25, 0.5, 1, 2, 5)
_BODIES = 8


@cache
def _recordings(data: Path) -> list[tuple[str, Recording, list[Span]]]:
    with (data / "presence.csv").open(newline="", encoding="utf-8") as file:
        set_of = {row["file"]: row["set"] for row in csv.DictReader(file)}
    return [
        (set_of[labels.file], csiwatch.read(data / labels.file), labels.spans)
        for labels in read_labels(data / "presence.csv")
    ]


def sets(data: Path, _: int) -> str:
    """Real recordings, with the default constants. All sets were in view when these were chosen."""
    return _table(_score_sets(data, DEFAULT))


def left_out(data: Path, _: int) -> str:
    """Each set under the constants, of 24 combinations, that do best on the other sets.

    Best is the most held less twice the false. The estimator of the rhythm is not chosen anew.
    """
    tried = {tuning: _score_sets(data, tuning) for tuning in _GRID}

    def merit(tuning: PresenceTuning, without: str) -> float:
        others = [it for name, it in tried[tuning].items() if name != without]
        return _mean(others, "held_percent") - 2 * _mean(others, "false_percent")

    chosen = {name: max(_GRID, key=lambda it: merit(it, name)) for name in tried[DEFAULT]}
    strengths = ", ".join(f"`{name}` {tuning.found_strength}" for name, tuning in chosen.items())
    scores = {name: tried[tuning][name] for name, tuning in chosen.items()}
    return f"{_table(scores)}\n\nThe chosen `found_strength`: {strengths}."


def overlay(data: Path, first_seed: int) -> str:
    """A simulated sitter on each real empty span, in 8 simulated rooms: held %, by breath depth.

    Each span is cut out and starts after its motion, so only breathing can show the sitter.
    """
    bare: dict[str, list[PresenceScore]] = defaultdict(list)
    laid: dict[tuple[str, float], list[PresenceScore]] = defaultdict(list)
    for name, recording, spans in _recordings(data):
        for span in (span for span in spans if span.label == "empty"):
            empty = recording.between(span.interval.start, span.interval.end)
            moved = [it.end + 1 for it in csiwatch.segment(empty)]
            empty = empty.between(max([span.interval.start, *moved]), span.interval.end)
            if empty.duration < 45:
                continue
            whole = csiwatch.Interval(float(empty.times[0]), float(empty.times[-1]))
            bare[name].append(score([empty], [Span(whole, "empty")]))
            for depth, number in product(_DEPTHS_MM, range(_BODIES)):
                seed = first_seed + _BODIES * len(bare[name]) + number
                breathing, rate = add_breathing(empty, seed, depth_mm=depth)
                laid[name, depth].append(score([breathing], [Span(whole, "somebody", rate)]))
    header = ["Set", "Spans", "Without: cleared %", "Without: false %"]
    rows = [
        [
            f"`{name}`",
            str(len(scores)),
            *cells(scores, "cleared_percent", "false_percent"),
            *(cells(laid[name, depth], "held_percent")[0] for depth in _DEPTHS_MM),
        ]
        for name, scores in bare.items()
    ]
    return table([*header, *(f"{depth:g} mm" for depth in _DEPTHS_MM)], rows)


def _score_sets(data: Path, tuning: PresenceTuning) -> Scores:
    scores: dict[str, PresenceScore] = defaultdict(PresenceScore)
    for name, recording, spans in _recordings(data):
        scores[name] += score([recording], spans, tuning)
    return scores


def _mean(scores: Iterable[PresenceScore], figure: str) -> float:
    return fmean(value for it in scores if (value := it.figures()[figure]) is not None)


def _table(scores: Scores) -> str:
    rows = [[f"`{name}`", *cells(it, *_FIGURES)] for name, it in scores.items()]
    means = [f"{_mean(scores.values(), figure):.2f}" for figure in _SHARES]
    return table(_HEADER, [*rows, ["Mean", *means, "", ""]])
