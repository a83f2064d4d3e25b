"""The public recordings, scored by the scorer that is kept beside them."""

import csv
import runpy
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.accuracy.run import Run, judge, seconds
from csiwatch import Interval, Recording

Row = dict[str, str]

_FIGURES = ("error %", "missed %", "flagged %", "alarms/h", "clips %", "MAE-S s", "MAE-E s")


def truth_rows(data: Path) -> list[Row]:
    with (data / "motion.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labelled_recordings(
    data: Path, sets: Collection[str] | None = None
) -> Iterator[tuple[Recording, list[Row]]]:
    """Each recording of `motion.csv` with its rows."""
    rows_by_file = defaultdict(list)
    for row in truth_rows(data):
        if sets is None or row["set"] in sets:
            rows_by_file[row["file"]].append(row)
    for rows in rows_by_file.values():
        yield _read(data, rows[0]), rows


def labelled_span(recording: Recording, row: Row) -> Recording:
    return recording.between(float(row["start_s"]), float(row["end_s"]))


def score(data: Path, found: Mapping[str, list[Interval]]) -> dict[str, dict[str, float]]:
    """Each set's figures, from the intervals of each file."""
    rows = [
        {"file": file, "start_s": str(interval.start), "end_s": str(interval.end)}
        for file, intervals in found.items()
        for interval in intervals
    ]
    return _scorer(data)["score"](truth_rows(data), rows)


def section(run: Run) -> str:
    found, total_s, blind_s, clips, whole = {}, Counter(), Counter(), Counter(), Counter()
    for recording, (row, *_) in labelled_recordings(run.data):
        name, (motion, blind) = row["set"], judge(recording)
        found[row["file"]] = motion
        total_s[name] += recording.duration
        blind_s[name] += seconds(blind)
        if row["label"] == "some":
            clips[name] += 1
            whole[name] += seconds(motion) > 0.95 * recording.duration
    scores = score(run.data, found)
    rows = [
        [
            f"`{name}`",
            *map(figures.get, _FIGURES),
            100 * whole[name] / clips[name] if clips[name] else None,
            100 * blind_s[name] / total_s[name],
        ]
        for name, figures in scores.items()
    ]
    header = ["Set", *_FIGURES, "end to end %", "cannot tell %"]
    mean = ["**Mean**", _scorer(run.data)["mean_error"](scores), *[None] * (len(header) - 2)]
    return table(header, [mean, *rows])


def _scorer(data: Path) -> dict:
    return runpy.run_path(str(data.parent / "tools" / "score_motion.py"))


def _read(data: Path, row: Row) -> Recording:
    return csiwatch.read(data / row["file"], rate=float(row["rate_hz"] or 0) or None)
