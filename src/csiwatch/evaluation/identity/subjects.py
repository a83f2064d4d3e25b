"""A labelled set: each person's walks for enrolment, and their clips for testing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from csiwatch.collection.captures import captures_in
from csiwatch.collection.naming import name_by
from csiwatch.errors import InputError
from csiwatch.formats import read
from csiwatch.formats.labels.files import named_in_errors
from csiwatch.formats.labels.rows import Row, parse_rows
from csiwatch.identity.features import describe
from csiwatch.identity.walks import PacketShape, Walk, make_walk
from csiwatch.identity.whole_walk import why_not_a_walk
from csiwatch.offline import find_walks
from csiwatch.recording import Recording

CLIP_S = 5.0


@dataclass(frozen=True)
class Entry:
    """One recording of one person."""

    file: Path
    person: str
    visit: str = ""
    order: float = 0
    rate: float | None = None


@dataclass
class Subject:
    enrolment: list[tuple[Walk, str]] = field(default_factory=list)
    """Each walk with its visit."""
    tests: list[Walk | None] = field(default_factory=list)
    """The longest walk in each clip; None if the segmenter found no usable one."""


class Subjects(dict[str, Subject]):
    """People by name. The first walk sets the radio's packet_shape, as it does in a site."""

    packet_shapes: tuple[PacketShape, ...] = ()

    def enrol(self, person: str, recording: Recording, visit: str) -> None:
        subject = self.setdefault(person, Subject())
        subject.enrolment += [
            (walk, visit)
            for walk in self._walks(recording)
            if not why_not_a_walk(walk.derived(describe))
        ]

    def test(self, person: str, clip: Recording) -> None:
        longest = max(self._walks(clip), key=lambda walk: walk.duration, default=None)
        self.setdefault(person, Subject()).tests.append(longest)

    def _walks(self, recording: Recording) -> Iterator[Walk]:
        for view in find_walks(recording):
            with suppress(InputError):
                walk = make_walk(view, self.packet_shapes)
                self.packet_shapes = self.packet_shapes or (walk.packet_shape,)
                yield walk


def read_entries(
    path: Path, *, subset: str | None = None, rate: float | None = None
) -> list[Entry]:
    """The rows of a table with `file` and `person`, and perhaps `set,visit,order,rate_hz`."""

    def parse(row: Row) -> tuple[str, Entry]:
        cells = row.cells
        if not (cells["file"] and cells["person"]):
            raise InputError("the row needs a file and a person")
        order = row.number("order") if cells.get("order") else next(places)
        own_rate = row.number("rate_hz") if cells.get("rate_hz") else rate
        file, visit = path.parent / cells["file"], cells.get("visit", "")
        return cells.get("set", ""), Entry(file, cells["person"], visit, order, own_rate)

    places = count()
    with named_in_errors(path):
        rows = parse_rows(path.read_text(encoding="utf-8-sig"), parse, required=("file", "person"))
    sets = {name for name, _ in rows}
    entries = [entry for name, entry in rows if subset in (None, name)]
    if not sets:
        raise InputError(f"{path}: it lists no recordings")
    if not entries or (subset is None and len(sets) > 1):
        raise InputError(f"{path}: choose one of its sets with subset=: {', '.join(sorted(sets))}")
    return entries


def entries_in(
    folder: Path,
    *,
    person_by: str = "folder",
    visit_by: str | None = None,
    rate: float | None = None,
) -> list[Entry]:
    """The captures under a folder, named as by `name_by`, in order of their names' last number."""
    entries = []
    for place, file in enumerate(captures_in(folder)):
        numbers = re.findall(r"[0-9]+", Path(file).stem)
        visit = name_by(visit_by, file) if visit_by else ""
        order = float(numbers[-1]) if numbers else place
        entries.append(Entry(Path(file), name_by(person_by, file), visit, order, rate))
    return entries


def split(
    entries: Sequence[Entry],
    *,
    share: float = 0.6,
    visits: Collection[str] = (),
    test_visits: Collection[str] = (),
) -> Subjects:
    """Enrol the first `share` of each of `visits`, by default of each person's first.

    The rest is tested, or `test_visits` if there are any. A visit that is one recording is
    divided in time, and tested in clips of `CLIP_S`.
    """
    if unknown := {*visits, *test_visits} - {entry.visit for entry in entries}:
        raise InputError(f"no recording is of the visit {', '.join(sorted(unknown))}")
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        groups.setdefault((entry.person, entry.visit), []).append(entry)
    subjects = Subjects()
    for (person, visit), group in groups.items():
        if visit in test_visits:
            continue
        if visit in visits if visits else person not in subjects:
            early, late = _divide(group, share)
            for recording in early:
                subjects.enrol(person, recording, visit)
            for clip in () if test_visits else late:
                subjects.test(person, clip)
    for (person, visit), group in groups.items():
        for clip in _divide(group, 0)[1] if visit in test_visits else ():
            subjects.test(person, clip)
    return subjects


def _divide(
    group: Sequence[Entry], share: float
) -> tuple[Iterable[Recording], Iterable[Recording]]:
    if len(group) > 1:
        orders = sorted({entry.order for entry in group})
        early = set(orders[: round(share * len(orders))])
        return (
            (read(entry.file, rate=entry.rate) for entry in group if entry.order in early),
            (read(entry.file, rate=entry.rate) for entry in group if entry.order not in early),
        )
    whole = read(group[0].file, rate=group[0].rate)
    cut = int(share * len(whole))
    clips = []
    if cut < len(whole):
        # The small margin keeps a packet on a clip's edge from falling on either side by chance.
        starts = np.arange(whole.times[cut], whole.times[-1] + 1.5 / whole.rate, CLIP_S) - 1e-6
        edges = np.searchsorted(whole.times, starts)
        clips = [whole[first:last] for first, last in pairwise(edges)]
    return [whole[:cut]] if cut else [], [clip for clip in clips if clip.duration > CLIP_S / 2]
