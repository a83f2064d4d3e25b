"""`csiwatch info`: what a capture holds, and what to improve."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from csiwatch.cli.batching import Jobs, Paths, Results, find_captures, process
from csiwatch.cli.console import notice, printable, with_flags
from csiwatch.cli.options import reads_captures
from csiwatch.formats.options import ReadOptions
from csiwatch.wording import counted, listed

_COLUMNS = [
    *("file", "format", "packets_used", "duration_s", "rate_hz", "subcarriers", "rx", "tx"),
    *("values", "gaps", "advice"),
]


@reads_captures
def info(
    paths: Paths,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a JSON object, or for many captures a list.")
    ] = False,
    *,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Describe a capture and give advice if it is a poor one, or list many in a table.

    It advises on a capture shorter than 2 s, fewer than 50 packets a second, gaps, an antenna
    that is 20 dB below the strongest or missing from most packets, a signal below -80 dBm, a
    stuck radio, and an ESP32 log whose text just fills a usual baud rate. The JSON has:

    \b
    format               the kind of file
    packets              all whole packets, of any sender and with repeats
    packets_used         those that are read, which the other keys describe
    duration_s, rate_hz  null without a clock; the rate leaves out gaps
    start_utc            the wall clock of second 0, if the file has one
    subcarriers, rx, tx  antennas and streams count if any packet has them
    values, rssi_dbm     complex or amplitudes; the mean RSSI
    sender, senders      the one in use, and each one's packets. A board is
                         named as in "node 2"; zeros stand for no address
    gaps                 start_s and end_s of each silence over 1.5 s
    skipped, notes       what the reader left out, and what it repaired
    advice               what to change about a poor capture
    """
    if len(paths) > 1 or Path(paths[0]).is_dir():
        job, render = partial(_describe, reading=reading), _json_list if as_json else _table
        process(job, find_captures(paths), render, output=None, jobs=jobs, scheduler=None)
    elif as_json:
        print(json.dumps(_describe(paths[0], reading), indent=2))
    else:
        for name, text in _lines(_describe(paths[0], reading)):
            print(printable(f"{name:12} {text}"))


def _json_list(results: Results) -> Iterator[str]:
    yield json.dumps([facts for _, facts in results], indent=2) + "\n"


def _table(results: Results) -> Iterator[str]:
    """A row for each capture, then the totals. The advice is in `info FILE`."""
    every = [
        facts | {"gaps": len(facts["gaps"]), "advice": len(facts["advice"])} for _, facts in results
    ]
    rows = [_COLUMNS, *([_cell(facts[name]) for name in _COLUMNS] for facts in every)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for file, *cells in rows:
        yield "  ".join([file.ljust(first), *map(str.rjust, cells, widths)]) + "\n"
    seconds = sum(facts["duration_s"] or 0 for facts in every)
    shapes = Counter("{format} {subcarriers} x {rx} x {tx}".format(**facts) for facts in every)
    kinds = listed(counted(dict(shapes.most_common())))
    notice(f"{len(every)} captures, {seconds:.1f} s: {kinds}")
    if advised := sum(bool(facts["advice"]) for facts in every):
        notice(f"there is advice for {advised}: see `csiwatch info FILE`")


def _cell(value: object) -> str:
    return (
        "-"
        if value is None
        else f"{value:.1f}"
        if isinstance(value, float)
        else printable(str(value))
    )


def _describe(file: str, reading: ReadOptions) -> dict[str, Any]:
    from csiwatch.formats import stream
    from csiwatch.formats.clock import NoClockError
    from csiwatch.formats.csv_text import wall_clock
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
        "notes": [*map(with_flags, source.notes)],
        "advice": [*advice, *signal_advice(summary)],
    }


def _lines(facts: dict[str, Any]) -> Iterator[tuple[str, object]]:
    gaps = [f"{gap['start_s']:.1f}-{gap['end_s']:.1f} s" for gap in facts["gaps"]]
    shown = facts | {
        "senders": listed(counted(facts["senders"])),
        "gaps": listed(gaps) or "none",
        "skipped": listed(counted(facts["skipped"])) or "none",
    }
    for name, value in shown.items():
        for item in value if isinstance(value, list) else [value]:
            if item not in (None, ""):
                yield name, round(item, 2) if isinstance(item, float) else item
