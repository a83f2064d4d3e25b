"""How well found presence agrees with spans in which somebody is there, or nobody."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from statistics import fmean, median

from csiwatch.errors import InputError
from csiwatch.evaluation.labelled import Evaluation, unpaired_notes
from csiwatch.evaluation.motion import Timeline, ratio
from csiwatch.formats.labels import Labels, Span
from csiwatch.formats.labels.pairing import pair_recordings
from csiwatch.intervals import Interval
from csiwatch.methods import SETTLING_S

CLOSE_PER_MIN = 1.0

_OCCUPIED = ("moving", "still")
_STATES = {*_OCCUPIED, "empty", "unknown"}


@dataclass(frozen=True)
class PresenceScore:
    """Seconds and rate errors, which add up over recordings with `+`."""

    somebody_s: float = 0.0
    held_s: float = 0.0
    empty_s: float = 0.0
    cleared_s: float = 0.0
    false_s: float = 0.0
    rate_errors: tuple[float, ...] = ()
    """One for each span with a true rate; infinite where none was found."""

    def __add__(self, other: PresenceScore) -> PresenceScore:
        return PresenceScore(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @staticmethod
    def of(
        truth: Sequence[Span], found: Sequence[Span], *, settling_s: float = SETTLING_S
    ) -> PresenceScore:
        """Score one recording. Every true label but `empty` and `unknown` is somebody."""
        occupied, cleared = _timeline(found, _OCCUPIED), _timeline(found, ("empty",))
        total = PresenceScore()
        for span in truth:
            start, end, label = span.interval.start, span.interval.end, span.label.casefold()
            scored = Interval(min(start + settling_s, end), end)
            if label == "empty":
                total += PresenceScore(
                    empty_s=scored.duration,
                    cleared_s=cleared.covered(scored),
                    false_s=occupied.covered(scored),
                )
            elif label != "unknown":
                total += PresenceScore(
                    scored.duration, occupied.covered(scored), rate_errors=_rate_errors(span, found)
                )
        return total

    def figures(self) -> dict[str, float | None]:
        """The metrics by name. One that has nothing to be measured on is `None`."""
        errors = self.rate_errors
        middle = median(errors) if errors else math.inf
        return {
            "held_percent": ratio(100 * self.held_s, self.somebody_s),
            "cleared_percent": ratio(100 * self.cleared_s, self.empty_s),
            "false_percent": ratio(100 * self.false_s, self.empty_s),
            "rates_close_percent": (
                100 * fmean(error <= CLOSE_PER_MIN for error in errors) if errors else None
            ),
            "rate_error_per_min": middle if middle < math.inf else None,
        }


def is_about_presence(truth: Sequence[Labels], found: Sequence[Labels]) -> bool:
    """Whether two label files hold presence and not motion. Refuses one of each."""
    true, said = _labels(truth), _labels(found)
    has_states = bool(said) and said <= _STATES
    if has_states and true & {"somebody", "empty"}:
        return True
    if "somebody" in true:
        raise InputError("the truth is of presence, so the found rows must come from `presence`")
    if has_states and said & {"empty", "unknown"}:
        raise InputError("the found rows are of presence, so the truth needs `somebody` or `empty`")
    return False


def evaluate_presence(
    truth: Sequence[Labels], found: Sequence[Labels], *, settling_s: float = SETTLING_S
) -> Evaluation[PresenceScore]:
    """Score found presence against the truth, each as `read_labels` gives it."""
    if not 0 <= settling_s < math.inf:
        raise InputError("the settling time must be 0 or more seconds")
    partners = pair_recordings(truth, found)
    scores = {
        labels.file: PresenceScore.of(
            labels.spans, partners.get(labels.file, Labels("")).spans, settling_s=settling_s
        )
        for labels in truth
    }
    notes = unpaired_notes(truth, found, partners, counted_as="unknown")
    return Evaluation(scores, sum(scores.values(), PresenceScore()), notes)


def _labels(recordings: Sequence[Labels]) -> set[str]:
    return {span.label.casefold() for labels in recordings for span in labels.spans}


def _timeline(spans: Sequence[Span], states: Sequence[str]) -> Timeline:
    return Timeline(span.interval for span in spans if span.label.casefold() in states)


def _rate_errors(true: Span, found: Sequence[Span]) -> tuple[float, ...]:
    """How far the median over time of the rates found in a span is from its own, if it has one."""
    if true.breaths_per_min is None:
        return ()
    rates = sorted(
        (span.breaths_per_min, seconds)
        for span in found
        if span.breaths_per_min is not None and (seconds := span.interval.overlap(true.interval))
    )
    left_s = sum(seconds for _, seconds in rates) / 2
    for rate, seconds in rates:
        if (left_s := left_s - seconds) <= 0:
            return (abs(rate - true.breaths_per_min),)
    return (math.inf,)
