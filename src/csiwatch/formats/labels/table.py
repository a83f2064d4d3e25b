"""CSV labels: a row for each span, and one without times for a recording that has none."""

from collections.abc import Iterable, Iterator

from csiwatch.errors import InputError
from csiwatch.formats.csv_text import csv_line, inert_path, inert_text, wall_clock
from csiwatch.formats.labels.model import MOTION, Labels, Span
from csiwatch.formats.labels.rows import Row, find_header, parse_rows
from csiwatch.intervals import Interval

COLUMNS = ("file", "start_s", "end_s", "label", "score", "observed_s", "start_utc")
PRESENCE_COLUMNS = ("file", "start_s", "end_s", "state", "breaths_per_min")

_REQUIRED = ("start_s", "end_s")


def render(recordings: Iterable[Labels]) -> Iterator[str]:
    yield csv_line(COLUMNS)
    for labels in recordings:
        file, observed = inert_path(labels.file), _decimals(labels.observed_s)
        rows = [
            (
                file,
                _decimals(span.interval.start),
                _decimals(span.interval.end),
                inert_text(span.label),
                _decimals(span.interval.score),
                observed,
                wall_clock(labels.start_unix, span.interval.start),
            )
            for span in labels.spans
        ]
        yield "".join(map(csv_line, rows or [(file, "", "", "", "", observed, "")]))


def render_presence(recordings: Iterable[Labels]) -> Iterator[str]:
    yield csv_line(PRESENCE_COLUMNS)
    for labels in recordings:
        for span in labels.spans:
            start, end = _decimals(span.interval.start), _decimals(span.interval.end)
            rate = _decimals(span.breaths_per_min)
            yield csv_line((inert_path(labels.file), start, end, inert_text(span.label), rate))


def recognises(text: str) -> bool:
    return find_header(text, _REQUIRED) is not None


def parse(text: str) -> list[Labels]:
    recordings: dict[str, Labels] = {}

    def add(row: Row) -> None:
        if (file := row.cells.get("file")) == "":
            raise InputError("the row names no file")
        labels = recordings.setdefault(file or "", Labels(file or ""))
        if row.cells.get("observed_s"):
            labels.observed_s = row.number("observed_s")
        if row.cells["start_s"] or row.cells["end_s"]:
            score = row.number("score") if row.cells.get("score") else None
            interval = Interval(row.number("start_s"), row.number("end_s"), score)
            rate = row.number("breaths_per_min") if row.cells.get("breaths_per_min") else None
            label = row.cells.get("label") or row.cells.get("state") or MOTION
            labels.spans.append(Span(interval, label, rate))

    parse_rows(text, add, required=_REQUIRED)
    return list(recordings.values())


def _decimals(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
