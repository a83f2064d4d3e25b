"""Label files: motion intervals as CSV, JSON, Audacity labels, RTTM or Label Studio's tasks."""

from csiwatch.formats.labels.files import (
    format_of,
    is_label_file,
    read_labels,
    render_labels,
    write_labels,
)
from csiwatch.formats.labels.model import LabelList, Labels, Span

__all__ = [
    "LabelList",
    "Labels",
    "Span",
    "format_of",
    "is_label_file",
    "read_labels",
    "render_labels",
    "write_labels",
]
