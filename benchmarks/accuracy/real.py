"""The public recordings, scored by the scorer that is kept beside them."""

import csv
import runpy
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import csiwatch
from benchmarks.accuracy.methods import ALL, find, moving_variance
from benchmarks.accuracy.page import table
from benchmarks.accuracy.run import Run
from csiwatch import Interval, Recording

Row = dict[str, str]

_CALIBRATION_S = 10.0
_FIGURES = {
    "error %": "Error %",
    "missed %": "Moving time missed %",
    "flagged %": "Still time flagged %",
    "alarms/h": "False alarms an hour",
    "clips %": "Clips found %",
    "E-FPR %": "E-FPR %",
    "E-FNR %": "E-FNR %",
    "MAE-S s": "MAE-S s",
    "MAE-E s": "MAE-E s",
}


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
    truth = truth_rows(run.data)
    files = {row["file"]: row for row in truth}
    results = run.pool.map(partial(_segment, data=run.data), files.values())
    found = dict(zip(files, results, strict=True))
    scores = [score(run.data, {file: found[file][method] for file in files}) for method in ALL]
    # Where a set has no stillness, the moving variance has nothing to be calibrated on.
    uncalibrated = {r["set"] for r in truth} - {r["set"] for r in truth if r["label"] == "still"}
    scores[list(ALL.values()).index(moving_variance)].update({name: {} for name in uncalibrated})
    rows = [["**Mean error %**", "", *map(_scorer(run.data)["mean_error"], scores)]]
    for figure, title in _FIGURES.items():
        sets = [name for name in scores[0] if any(figure in each[name] for each in scores)]
        rows += [
            ["" if index else title, f"`{name}`", *(each[name].get(figure) for each in scores)]
            for index, name in enumerate(sets)
        ]
    return table(["Figure", "Set", *ALL], rows)


def _scorer(data: Path) -> dict:
    return runpy.run_path(str(data.parent / "tools" / "score_motion.py"))


def _read(data: Path, row: Row) -> Recording:
    return csiwatch.read(data / row["file"], rate=float(row["rate_hz"] or 0) or None)


def _segment(row: Row, data: Path) -> dict[str, list[Interval]]:
    recording = _read(data, row)
    still = _calibration(row, data) or recording
    return {name: find(method, recording, still) for name, method in ALL.items()}


def _calibration(row: Row, data: Path) -> Recording | None:
    """Stillness from the file of the same set whose name is most alike, which may be itself."""
    nearest = max(
        (r for r in truth_rows(data) if r["set"] == row["set"] and r["label"] == "still"),
        key=lambda other: SequenceMatcher(a=row["file"], b=other["file"]).ratio(),
        default=None,
    )
    if nearest is None:
        return None
    still = labelled_span(_read(data, nearest), nearest)
    return still.between(0, still.times[0] + _CALIBRATION_S)
