"""Audacity's label track: start, end and text between tabs, for one unnamed recording."""

import re
from collections.abc import Iterable, Iterator

from csiwatch.errors import InputError
from csiwatch.formats.labels.model import MOTION, Labels, Span, parse_lines, parse_number
from csiwatch.intervals import Interval

ONE_RECORDING = "Audacity labels hold one recording: give one file, or write CSV, JSON or RTTM"

_FIRST_LINE = re.compile(r"\s*[\d.,]+\t[\d.,]+(\t[^\t\n]*)?(\n|$)")


def render(recordings: Iterable[Labels]) -> Iterator[str]:
    for index, labels in enumerate(recordings):
        if index:
            raise InputError(ONE_RECORDING)
        yield "".join(
            f"{span.interval.start:.6f}\t{span.interval.end:.6f}\t{' '.join(span.label.split())}\n"
            for span in labels.spans
        )


def recognises(text: str) -> bool:
    return bool(_FIRST_LINE.match(text))


def parse(text: str) -> list[Labels]:
    # A line that starts with a backslash holds the frequency range of the label above.
    return [Labels("", parse_lines(text, _span, ignore=("\\",)))]


def _span(line: str) -> Span:
    start, end, label, *_ = [*line.split("\t"), "", ""]
    interval = Interval(parse_number(start, "the start"), parse_number(end, "the end"))
    return Span(interval, label.strip() or MOTION)
