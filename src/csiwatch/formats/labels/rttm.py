"""RTTM, as speech tools such as pyannote and dscore read it."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from csiwatch.errors import InputError
from csiwatch.formats.labels.model import MOTION, Labels, Span, parse_lines, parse_number
from csiwatch.intervals import Interval

_SHORTEST_S = 0.001  # other tools refuse a duration that rounds to zero
_TURN = re.compile(r"^\s*SPEAKER\s+\S+\s+\d+\s", re.MULTILINE)


def render(recordings: Iterable[Labels]) -> Iterator[str]:
    for labels in recordings:
        yield "".join(
            f"SPEAKER {_field(labels.file)} 1 {span.interval.start:.3f} "
            f"{max(span.interval.duration, _SHORTEST_S):.3f} "
            f"<NA> <NA> {_field(span.label)} <NA> <NA>\n"
            for span in labels.spans
        )


def recognises(text: str) -> bool:
    return bool(_TURN.search(text))


def parse(text: str) -> list[Labels]:
    recordings: dict[str, Labels] = {}
    for file, span in parse_lines(text, _turn, ignore=(";;", "SPKR-INFO")):
        recordings.setdefault(file, Labels(file)).spans.append(span)
    return list(recordings.values())


def _turn(line: str) -> tuple[str, Span]:
    fields = line.split()
    if len(fields) < 9 or fields[0] != "SPEAKER":
        raise InputError("an RTTM line starts with SPEAKER and has at least nine fields")
    start, duration = parse_number(fields[3], "the start"), parse_number(fields[4], "the duration")
    label = MOTION if fields[7] == "<NA>" else _text(fields[7])
    return _text(fields[1]), Span(Interval(start, round(start + duration, 9)), label)


def _field(text: str) -> str:
    """RTTM has no quoting, so white space is escaped as in a URL."""
    return re.sub(r'[\s%"]', lambda match: quote(match[0]), text) or "<NA>"


def _text(field: str) -> str:
    return "" if field == "<NA>" else unquote(field)
