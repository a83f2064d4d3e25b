"""Label Studio's time series: tasks to import, their layout, and the export of the corrections."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

from csiwatch import __version__
from csiwatch.errors import InputError
from csiwatch.formats.labels.document import json_errors
from csiwatch.formats.labels.model import Labels, Span
from csiwatch.intervals import Interval

TIME_COLUMN = "seconds"

_KIND = "timeserieslabels"
_TASKS = re.compile(
    rf'\s*\[\s*\{{.*("(annotations|predictions|{_KIND})":\s*\[|"csiwatch_task")', re.S
)


def task(labels: Labels, series: Mapping[str, Sequence[float]]) -> dict[str, Any]:
    """One recording: curves over `TIME_COLUMN` to look at, and its spans as a prediction."""
    results = [
        {
            "id": f"span-{number}",
            "type": _KIND,
            "from_name": "label",
            "to_name": "csi",
            "value": {
                "start": round(span.interval.start, 3),
                "end": round(span.interval.end, 3),
                "instant": False,
                _KIND: [span.label],
            },
        }
        for number, span in enumerate(labels.spans, 1)
    ]
    return {
        "data": {
            "csiwatch_task": 1,
            "file": labels.file,
            "observed_s": labels.observed_s,
            "series": dict(series),
        },
        "predictions": [{"model_version": f"csiwatch {__version__}", "result": results}],
    }


def layout(channels: Iterable[str], labels: Iterable[str]) -> str:
    """The project's XML. It must declare every label that a task uses."""
    lines = [
        "<View><!-- csiwatch -->",
        '  <Header value="$file"/>',
        '  <TimeSeriesLabels name="label" toName="csi">',
        *(f"    <Label value={quoteattr(label)}/>" for label in labels),
        "  </TimeSeriesLabels>",
        f'  <TimeSeries name="csi" value="$series" valueType="json" timeColumn="{TIME_COLUMN}">',
        *(f'    <Channel column="{name}" legend="{name}"/>' for name in channels),
        "  </TimeSeries>",
        "</View>\n",
    ]
    return "\n".join(lines)


def recognises(text: str) -> bool:
    return bool(_TASKS.match(text))


def parse(text: str) -> list[Labels]:
    """The latest annotation of each task that has one; if none has, the predictions."""
    with json_errors():
        tasks = json.loads(text)
        if not all("data" in it for it in tasks):
            raise InputError("export it from Label Studio as JSON, not as JSON-MIN")
        for kind in ("annotations", "predictions"):
            found = [labels for it in tasks if (labels := _latest(it["data"], it.get(kind, ())))]
            if found or any(it.get(kind) for it in tasks):
                return found
        return []


def _latest(data: dict[str, Any], versions: Iterable[dict[str, Any]]) -> Labels | None:
    kept = [it for it in versions if not it.get("was_cancelled")]
    if not kept:
        return None
    latest = sorted(kept, key=lambda it: it.get("updated_at") or "")[-1]
    values = [result["value"] for result in latest["result"] if result["type"] == _KIND]
    spans = [
        Span(Interval(float(value["start"]), float(value["end"])), str(label))
        for value in values
        for label in value[_KIND]
    ]
    observed = data.get("observed_s")
    return Labels(str(data.get("file", "")), spans, None if observed is None else float(observed))
