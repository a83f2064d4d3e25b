"""What counts as a walk, on real recordings: python -m benchmarks.walk_onset DATA"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.accuracy.real import labelled_recordings, labelled_span
from csiwatch import Interval, Pipeline, Recording
from csiwatch.identity.walk_onset import FlickerLimits, WalkOnsets
from csiwatch.simulation import body
from csiwatch.simulation.channel import Mover
from csiwatch.simulation.clutter import roaming_pet, roaming_robot, running_fan
from csiwatch.simulation.overlay import with_echoes
from csiwatch.simulation.room import Room, draw_room
from csiwatch.simulation.scenarios import perform, random_stream

FIRST_SEED = 1_000_000
SOON_S = 3.0
_LONGEST_S = 20.0  # of a long walk only the beginning counts
_LEAST_DB = range(-44, -31, 2)
_NO_WALKS = ("not-walks", "gestures")
_LISTED_AS_WALKS = ("doorway", "resting")
_STILL_S, _MOVING_S, _LEAD_S = 50.0, 30.0, 20.0


def real_motions(data: Path) -> Iterator[tuple[str, Recording, Interval]]:
    """Each recording's set, and the span in which somebody moves."""
    for recording, rows in labelled_recordings(data):
        for row in rows:
            if row["label"] != "still" and row["set"] not in _LISTED_AS_WALKS:
                yield row["set"], recording, Interval(float(row["start_s"]), float(row["end_s"]))
    with (data / "walks.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["person"].startswith("p")]
    laps = sorted((data / "three-receivers").glob("*/*"))
    rows += [{"set": "three-receivers", "file": lap, "rate_hz": ""} for lap in laps]
    for row in rows:
        recording = csiwatch.read(data / row["file"], rate=float(row["rate_hz"] or 0) or None)
        yield row["set"], recording, Interval(0, recording.duration)


def delay(recording: Recording, motions: list[Interval], limits: FlickerLimits) -> float:
    """How far into the first of these motions the first walk shows; infinite if none does."""
    onsets = WalkOnsets(limits=limits)
    onsets.add(recording)
    for motion in motions:
        onsets.begin(motion.start)
        for onset in onsets.until(motion.end):
            return onset.sure_at - motions[0].start
    return np.inf


def real_walks(data: Path) -> str:
    choices = [FlickerLimits(), *(FlickerLimits(least=10 ** (db / 10)) for db in _LEAST_DB)]
    delays, unseen = defaultdict(list), defaultdict(int)
    for name, recording, span in real_motions(data):
        recording = recording.between(0, min(span.end, span.start + _LONGEST_S))
        motions = [
            Interval(max(it.start, span.start), it.end)
            for it in csiwatch.segment(recording)
            if it.end > span.start
        ]
        unseen[name] += not motions
        delays[name].append([delay(recording, motions, limits) for limits in choices])
    passed = {name: np.isfinite(own).sum(axis=0) for name, own in delays.items()}
    rows = []
    for name in sorted(delays, key=lambda name: (name in _NO_WALKS, name)):
        others = sum(own for other, own in passed.items() if other not in (name, *_NO_WALKS))
        strictest = 1 + int(np.flatnonzero(others[1:] >= 0.99 * others[1])[-1])
        # A motion is settled about a second late.
        soon = int((np.array(delays[name])[:, 0] + 1 <= SOON_S).sum())
        counts = len(delays[name]), unseen[name], *passed[name][[strictest, 0]].tolist(), soon
        rows.append([f"`{name}`", *counts, _LEAST_DB[strictest - 1]])
    header = ["Set", "Motions", "No motion found", "Walk, set left out", "Walk, defaults"]
    return table([*header, "Within 3 s", "Limit left out, dB"], rows)


def _walker(room: Room, rng: np.random.Generator) -> Mover:
    person = body.draw_person(rng)
    return body.embody(person, perform(room, person, "walking", 0.0, rng)[0], rng)


_MOVERS: dict[str, Callable[[Room, np.random.Generator], Mover]] = {
    "A walker": _walker,
    "A robot": lambda room, rng: roaming_robot(room, _MOVING_S, rng, rest_s=(0.5, 2.0)),
    "A fan that is switched on": running_fan,
    "A cat, 4 kg": lambda room, rng: roaming_pet(room, _MOVING_S, rng),
    "A dog, 20 kg": lambda room, rng: roaming_pet(room, _MOVING_S, rng, kg=20),
}


def real_stillness(data: Path) -> Iterator[Recording]:
    """The first long span of each file, unless motion is found in it."""
    for recording, rows in labelled_recordings(data):
        spans = (labelled_span(recording, row) for row in rows if row["label"] == "still")
        if span := next((it for it in spans if it.duration >= _LEAD_S + 5), None):
            still = span.between(0, span.times[0] + _STILL_S)
            if not csiwatch.segment(still):
                yield still


def overlays(data: Path, rooms: int, first_seed: int, sensitivity: float) -> str:
    counts: dict[tuple[str, bool], list[tuple[bool, bool]]] = defaultdict(list)
    for number, still in enumerate(real_stillness(data)):
        for room_number, (name, make) in ((n, it) for n in range(rooms) for it in _MOVERS.items()):
            rng = random_stream(first_seed, number, room_number)
            room, start = draw_room(rng), still.times[0] + _LEAD_S
            mover = replace(make(room, rng), present=Interval(0, _STILL_S))
            pipeline = Pipeline(walking=True, sensitivity=sensitivity)
            kinds = {it.kind for it in pipeline.run([with_echoes(still, room, mover, start)])}
            counts[name, still.rate > 30].append(("motion_start" in kinds, "walking" in kinds))
    rows = [
        [name, "over 30" if fast else "up to 30", len(own), *np.sum(own, axis=0).tolist()]
        for (name, fast), own in sorted(counts.items())
    ]
    return table(["Simulated, on real stillness", "Packets/s", "Trials", "Motion", "Walk"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("walks", "overlays"))
    parser.add_argument("--rooms", type=int, default=20, help="for each still recording")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--sensitivity", type=float, default=1.0, help="for the overlays")
    given = parser.parse_args()
    if given.only != "overlays":
        print(real_walks(given.data), end="\n\n")
    if given.only != "walks":
        print(overlays(given.data, given.rooms, given.first_seed, given.sensitivity))


if __name__ == "__main__":
    main()
