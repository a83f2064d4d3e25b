"""`csiwatch info`: what a capture holds, and what to improve."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from csiwatch.cli.console import listed, printable
from csiwatch.cli.options import reads_captures
from csiwatch.formats.options import ReadOptions


@reads_captures
def info(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A capture, array or table.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Describe a capture, and give advice if it is a poor one."""
    facts = _describe(file, reading)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for name, text in _lines(facts):
        print(printable(f"{name:12} {text}"))


def _describe(file: str, reading: ReadOptions) -> dict[str, Any]:
    from csiwatch.formats import stream
    from csiwatch.formats.clock import NoClockError
    from csiwatch.formats.labels import wall_clock
    from csiwatch.formats.summary import signal_advice, summarise, timing_advice

    timed = True
    try:
        summary = summarise(stream(file, **reading))
        advice = [*timing_advice(summary, file_bytes=Path(file).stat().st_size)]
    except NoClockError:
        if not Path(file).is_file():  # a pipe cannot be read again
            raise
        summary, timed = summarise(stream(file, **reading | {"rate": 1})), False
        advice = ["It has no usable clock. Give its packets a second with --rate."]
    source = summary.source
    return {
        "file": file,
        "format": source.format,
        "packets": summary.packets_in_file,
        "packets_used": summary.packets,
        "duration_s": round(summary.duration_s, 6) if timed else None,
        "rate_hz": round(summary.rate_hz, 3) if timed else None,
        "start_utc": wall_clock(source.start_unix, 0) or None,
        "subcarriers": summary.subcarriers,
        "rx": summary.rx,
        "tx": summary.tx,
        "values": "complex" if summary.complex_values else "amplitudes",
        "rssi_dbm": summary.rssi_dbm and round(summary.rssi_dbm, 1),
        "sender": source.sender,
        "senders": dict(source.senders),
        "gaps": [{"start_s": gap.start, "end_s": gap.end} for gap in summary.gaps],
        "skipped": dict(source.skipped),
        "notes": list(source.notes),
        "advice": [*advice, *signal_advice(summary)],
    }


def _lines(facts: dict[str, Any]) -> Iterator[tuple[str, object]]:
    gaps = [f"{gap['start_s']:.1f}-{gap['end_s']:.1f} s" for gap in facts["gaps"]]
    shown = facts | {
        "senders": listed([f"{name} ({count})" for name, count in facts["senders"].items()]),
        "gaps": listed(gaps) or "none",
        "skipped": listed([f"{cause} ({n})" for cause, n in facts["skipped"].items()]) or "none",
    }
    for name, value in shown.items():
        for item in value if isinstance(value, list) else [value]:
            if item not in (None, ""):
                yield name, round(item, 2) if isinstance(item, float) else item
