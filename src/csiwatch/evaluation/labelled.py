"""Scoring one label file against another: which recordings pair up, and what labels mean."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

from csiwatch.errors import InputError
from csiwatch.evaluation.motion import MotionScore, Timeline, score_events, score_time
from csiwatch.evaluation.stillness import with_plain_stillness
from csiwatch.formats.labels import Labels
from csiwatch.formats.labels.pairing import pair_recordings, some_of
from csiwatch.intervals import Interval
from csiwatch.methods import COLLAR_S

_STILL, _SOME, _EVENT, _MOTION = "still", "some", "event", "motion"
_BACK_TO_BACK_S = 0.25  # labels often leave a packet or a frame of video between two activities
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
    still: Collection[str] = (),
) -> Evaluation[MotionScore]:
    """Score found motion against the truth, each as `read_labels` gives it.

    Args:
        duration: The length in seconds of each recording for which neither file gives one.
        still: More labels that mean that nobody moves, such as `sitting`.
    """
    if not truth:
        raise InputError("the truth has no rows")
    if not (0 <= collar_s < math.inf and (duration is None or 0 < duration < math.inf)):
        raise InputError("the collar must be 0 or more seconds, and the duration more than 0")
    truth, meanings = with_plain_stillness(truth, still)
    found, _ = with_plain_stillness(found, still)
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
            events, intervals = _back_to_back(_spans(labels, but=()), intervals)
            scores[labels.file] = MotionScore.of(
                events, intervals, duration=length, collar_s=collar_s
            )
            unmeasured += [labels.file] * (length is None)
    notes = meanings + unpaired_notes(truth, found, partners, counted_as="all still")
    if unmeasured:
        notes.append(
            f"{some_of(unmeasured)}: length unknown, so no false alarms per hour; give duration="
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
    return [f"{some_of(names)}: {why}" for why, names in doubts.items() if names]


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
    return score + score_events(*_back_to_back(events, candidates))


def _back_to_back(
    events: list[Interval], found: list[Interval]
) -> tuple[list[Interval], list[Interval]]:
    """Activities that follow each other are one motion, whether or not a method parts them."""
    joined, apart = Timeline(events, _BACK_TO_BACK_S), Timeline(events).intervals
    seams = Timeline(
        Interval(a.end, b.start) for a, b in pairwise(apart) if b.start - a.end <= _BACK_TO_BACK_S
    )
    pauses = (Interval(a.end, b.start) for a, b in pairwise(Timeline(found).intervals))
    bridges = [it for it in pauses if it.duration <= _BACK_TO_BACK_S and seams.touching(it)]
    return joined.intervals, found + bridges


def _spans(labels: Labels, *, only: str | None = None, but: Sequence[str] = ()) -> list[Interval]:
    kinds = ((span.interval, span.label.casefold()) for span in labels.spans)
    return [interval for interval, kind in kinds if kind not in but and only in (None, kind)]
