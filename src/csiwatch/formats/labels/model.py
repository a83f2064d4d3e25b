"""What a label file says about one recording."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

from csiwatch.errors import InputError
from csiwatch.intervals import Interval

MOTION = "motion"

_Item = TypeVar("_Item")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Span:
    """An interval and what happened in it, such as `motion`, `still` or `squat`."""

    interval: Interval
    label: str = MOTION
    breaths_per_min: float | None = field(default=None, compare=False)


@dataclass
class Labels:
    """The spans of one recording. A recording in which nothing was found has none."""

    file: str
    """The recording's path; empty where the label file does not name it."""
    spans: list[Span] = field(default_factory=list)
    observed_s: float | None = None
    """The seconds that were judged: the recording's length without its gaps."""
    start_unix: float | None = None
    """Wall-clock time of second 0."""
    by_packet: bool = field(default=False, compare=False)
    """The capture itself labels each packet."""


class LabelList(list[Labels]):
    """The recordings of a label file."""

    def to_pandas(self) -> Any:
        """A row for each span, and one without times for a recording that has none."""
        rows = []
        for labels in self:
            spans: list[tuple[Any, ...]] = [
                (
                    it.interval.start,
                    it.interval.end,
                    it.label,
                    it.interval.score,
                    it.breaths_per_min,
                )
                for it in labels.spans
            ]
            rows += [(labels.file, *span, labels.observed_s) for span in spans or [(None,) * 5]]
        numbers = ["start_s", "end_s", "score", "breaths_per_min", "observed_s"]
        columns = ["file", *numbers[:2], "label", *numbers[2:]]
        table = import_module("pandas").DataFrame(rows, columns=columns)
        return table.astype(dict.fromkeys(numbers, float))


def parse_number(text: str, name: str) -> float:
    """A number with a decimal point or comma."""
    if not _NUMBER.fullmatch(text.strip()):
        raise InputError(f"{name} is {text[:40]!r}, not a plain number such as 12.5")
    return float(text.replace(",", "."))


def parse_lines(
    text: str, parse_line: Callable[[str], _Item], *, ignore: tuple[str, ...]
) -> list[_Item]:
    """Parse each line that is not empty and does not start with one of `ignore`."""
    items = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(ignore):
            try:
                items.append(parse_line(line.strip()))
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
    return items
