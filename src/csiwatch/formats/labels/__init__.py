"""Label files: motion intervals as CSV, JSON, Audacity labels, RTTM or Label Studio's tasks."""

from csiwatch.formats.labels.files import (
    format_of,
    is_label_file,
    read_labels,
    render_labels,
    write_labels,
)
from csiwatch.formats.labels.model import LabelList, Labels, Span
from csiwatch.formats.labels.table import csv_line, inert_path, inert_text, wall_clock

__all__ = [
    "LabelList",
    "Labels",
    "Span",
    "csv_line",
    "format_of",
    "inert_path",
    "inert_text",
    "is_label_file",
    "read_labels",
    "render_labels",
    "wall_clock",
    "write_labels",
]
