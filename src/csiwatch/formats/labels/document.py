"""JSON labels: one document with a list of recordings."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from csiwatch.errors import InputError
from csiwatch.formats.labels.model import MOTION, Labels, Span
from csiwatch.intervals import Interval

VERSION = 1

_RATE = "breaths_per_min"


def to_json(labels: Labels) -> dict[str, Any]:
    return {
        "file": labels.file,
        "observed_s": _rounded(labels.observed_s),
        "start_unix": labels.start_unix,
        "intervals": [
            {
                "start_s": _rounded(span.interval.start),
                "end_s": _rounded(span.interval.end),
                "label": span.label,
                "score": _rounded(span.interval.score),
            }
            | ({_RATE: _rounded(span.breaths_per_min)} if span.breaths_per_min else {})
            for span in labels.spans
        ],
    }


def from_json(entry: dict[str, Any]) -> Labels:
    spans = [
        Span(
            Interval(row["start_s"], row["end_s"], row.get("score")),
            str(row.get("label", MOTION)),
            float(row[_RATE]) if row.get(_RATE) else None,
        )
        for row in entry["intervals"]
    ]
    observed = entry.get("observed_s")
    observed_s = None if observed is None else float(observed)
    return Labels(str(entry["file"]), spans, observed_s, entry.get("start_unix"))


def render(recordings: Iterable[Labels]) -> Iterator[str]:
    yield f'{{"csiwatch_labels": {VERSION}, "recordings": ['
    for index, labels in enumerate(recordings):
        yield f"{',' if index else ''}\n  {json.dumps(to_json(labels))}"
    yield "\n]}\n"


def recognises(text: str) -> bool:
    return text.lstrip().startswith("{") and '"csiwatch_labels"' in text


def parse(text: str) -> list[Labels]:
    with json_errors():
        document = json.loads(text)
        if (version := document["csiwatch_labels"]) != VERSION:
            raise InputError(
                f"its labels have version {version}, and this csiwatch reads {VERSION}"
            )
        return [from_json(entry) for entry in document["recordings"]]


@contextmanager
def json_errors() -> Iterator[None]:
    """Refuses JSON that lacks the shape which the block expects."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"the key {error} is missing") from None
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"cannot use its JSON: {error}") from None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
