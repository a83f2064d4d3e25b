"""Scoring one label file against another: which recordings pair up, and what labels mean."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Generic, TypeVar

from csiwatch.errors import InputError
from csiwatch.evaluation.motion import COLLAR_S, MotionScore, Timeline, score_events, score_time
from csiwatch.formats.labels import Labels
from csiwatch.intervals import Interval

_STILL, _SOME, _EVENT, _MOTION = "still", "some", "event", "motion"
_Score = TypeVar("_Score")


@dataclass(frozen=True)
class Evaluation(Generic[_Score]):
    scores: dict[str, _Score]
    """By each recording's name in the truth."""
    total: _Score
    notes: list[str]
    """What was assumed or left out."""


def evaluate_labels(
    truth: Sequence[Labels],
    found: Sequence[Labels],
    *,
    duration: float | None = None,
    collar_s: float = COLLAR_S,
) -> Evaluation[MotionScore]:
    """Score what `read_labels` gives for two files; docs/evaluate.md explains the labels.

    Args:
        duration: The length in seconds of each recording for which neither file gives one.
    """
    if not truth:
        raise InputError("the truth has no rows")
    if not (0 <= collar_s < math.inf and (duration is None or 0 < duration < math.inf)):
        raise InputError("the collar must be 0 or more seconds, and the duration more than 0")
    partners = pair_recordings(truth, found)
    used = {span.label.casefold() for labels in truth for span in labels.spans}
    scores, unmeasured = {}, []
    for labels in truth:
        partner = partners.get(labels.file, Labels(""))
        intervals = _spans(partner, but=(_STILL,))
        if used & {_STILL, _SOME}:
            scores[labels.file] = _score_labelled_time(labels, intervals, _EVENT in used, collar_s)
        else:
            length = partner.observed_s or labels.observed_s or duration
            events = _spans(labels, but=())
            scores[labels.file] = MotionScore.of(
                events, intervals, duration=length, collar_s=collar_s
            )
            unmeasured += [labels.file] * (length is None)
    notes = unpaired_notes(truth, found, partners, counted_as="all still")
    if unmeasured:
        notes.append(
            f"{_some(unmeasured)}: length unknown, so no false alarms per hour; give --duration"
        )
    return Evaluation(scores, sum(scores.values(), MotionScore()), notes)


def unpaired_notes(
    truth: Sequence[Labels], found: Sequence[Labels], partners: dict[str, Labels], counted_as: str
) -> list[str]:
    paired = {labels.file for labels in partners.values()}
    unfound = [labels.file for labels in truth if labels.file not in partners]
    doubts = {
        f"no found rows, so counted as {counted_as}": unfound,
        "not in the truth, so not scored": [f.file for f in found if f.file not in paired],
    }
    return [f"{_some(names)}: {why}" for why, names in doubts.items() if names]


def _score_labelled_time(
    truth: Labels, found: list[Interval], names_events: bool, collar_s: float
) -> MotionScore:
    """Where the truth says `event` for known edges, `motion` has none that could be matched."""
    still, clips = _spans(truth, only=_STILL), _spans(truth, only=_SOME)
    moving = _spans(truth, but=(_STILL, _SOME))
    events = _spans(truth, but=(_STILL, _SOME, _MOTION)) if names_events else moving
    score = score_time(moving, still, found, clips=clips, collar_s=collar_s)
    if names_events and not events:
        return score
    judged, vague = Timeline([*events, *still]), Timeline({*moving, *clips} - {*events})
    exact = Timeline(events)
    candidates = [
        interval
        for interval in Timeline(found).intervals
        if exact.touching(interval) or (judged.touching(interval) and not vague.touching(interval))
    ]
    return score + score_events(events, candidates)


def _spans(labels: Labels, *, only: str | None = None, but: Sequence[str] = ()) -> list[Interval]:
    kinds = ((span.interval, span.label.casefold()) for span in labels.spans)
    return [interval for interval, kind in kinds if kind not in but and only in (None, kind)]


def pair_recordings(truth: Sequence[Labels], found: Sequence[Labels]) -> dict[str, Labels]:
    """The found recording for each true one: the same path, or one that ends with the other."""
    if not all(labels.file for labels in (*truth, *found)):
        if max(len(truth), len(found)) > 1:
            raise InputError("one file names no recording, so the other must hold only one")
        return {truth[0].file: found[0]} if found else {}
    by_path, by_ending = defaultdict(list), defaultdict(list)
    for labels in found:
        by_path[_endings(labels.file)[0]].append(labels)
        for ending in _endings(labels.file):
            by_ending[ending].append(labels)
    true_paths = {_endings(labels.file)[0] for labels in truth}
    partners: dict[str, Labels] = {}
    claimed: dict[str, str] = {}
    for labels in truth:
        path, *shorter = _endings(labels.file)
        near = by_ending[path] + [f for ending in shorter for f in by_path[ending]]
        fitting = by_path[path] or [f for f in near if _endings(f.file)[0] not in true_paths]
        if len(fitting) > 1:
            raise _ambiguous(labels.file, fitting[0].file, fitting[1].file)
        for partner in fitting:
            if claimed.setdefault(partner.file, labels.file) != labels.file:
                raise _ambiguous(partner.file, claimed[partner.file], labels.file)
            partners[labels.file] = partner
    if found and not partners:
        raise InputError(
            f"no recording is in both files: the truth has {_some([t.file for t in truth])}, "
            f"and the found intervals have {_some([f.file for f in found])}"
        )
    return partners


def _endings(file: str) -> list[tuple[str, ...]]:
    """The whole path, then ever less of it. A Windows path splits at both kinds of slash."""
    parts = tuple(part for part in PureWindowsPath(file).parts if part != "..") or (file,)
    return [parts[first:] for first in range(len(parts))]


def _ambiguous(name: str, first: str, second: str) -> InputError:
    return InputError(f"{name} could be {first} or {second}: use the same paths in both files")


def _some(names: Sequence[str]) -> str:
    return (names[0] or "the recording") + (f" and {len(names) - 1} more" if names[1:] else "")
