"""A capture's labels, on their way from the process that finds them to the one that writes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from csiwatch.cli.batching import Results
from csiwatch.cli.console import gap_notices, printable, source_notices

if TYPE_CHECKING:
    from csiwatch.formats.labels import Labels, Span
    from csiwatch.offline import Findings


def labels_result(spans: list[Span], found: Findings, *notices: str) -> dict[str, Any]:
    """What a job returns: the labels as JSON holds them, with the notices for its user."""
    from csiwatch.formats.labels import Labels, document

    labels = document.to_json(Labels("", spans, found.observed_s, found.source.start_unix))
    return labels | {"notices": [*source_notices(found.source), *gap_notices(found.gaps), *notices]}


def labels_of(results: Results) -> Iterator[Labels]:
    from csiwatch.formats.labels import document

    return (document.from_json({**value, "file": file}) for file, value in results)


def file_width(files: list[str]) -> int:
    """Of a table's first column."""
    return max(len(printable(file)) for file in ["file", *files])
