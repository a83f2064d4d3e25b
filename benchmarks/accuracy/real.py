"""The public recordings, scored by the scorer that is kept beside them."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import csiwatch
from csiwatch import Recording

Row = dict[str, str]


def labelled_recordings(
    data: Path, sets: Collection[str] | None = None
) -> Iterator[tuple[Recording, list[Row]]]:
    """Each recording of `motion.csv` with its rows."""
    rows_by_file = defaultdict(list)
    with (data / "motion.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if sets is None or row["set"] in sets:
                rows_by_file[row["file"]].append(row)
    for name, rows in rows_by_file.items():
        yield csiwatch.read(data / name, rate=float(rows[0]["rate_hz"] or 0) or None), rows
