"""The density paper's metrics (equations 12 to 14), and those of time and alarms."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

from csiwatch.intervals import Interval
from csiwatch.methods import COLLAR_S

MATCH_IOU = 0.5


@dataclass(frozen=True)
class MotionScore:
    """Counts and sums, which add up over recordings with `+`.

    Example:
        >>> score = MotionScore.of([Interval(2, 6)], [Interval(3, 6), Interval(8, 9)], duration=10)
        >>> (score + score).figures()["e_fpr_percent"]
        50.0
    """

    events: int = 0
    matched: int = 0
    false_events: int = 0
    iou_sum: float = 0.0
    start_error_s: float = 0.0
    end_error_s: float = 0.0
    moving_s: float = 0.0
    missed_s: float = 0.0
    still_s: float = 0.0
    flagged_s: float = 0.0
    false_alarms: int = 0
    clips: int = 0
    clips_found: int = 0

    def __add__(self, other: MotionScore) -> MotionScore:
        return MotionScore(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @staticmethod
    def of(
        truth: Sequence[Interval],
        found: Sequence[Interval],
        *,
        duration: float | None = None,
        collar_s: float = COLLAR_S,
    ) -> MotionScore:
        """Score one recording that starts at 0 and is still wherever `truth` has no event.

        Without its `duration`, the amount of still time is unknown and is not scored.
        """
        still, unheard_s = [], 0.0
        if duration is not None:
            end = max([duration, *(interval.end for interval in (*truth, *found))])
            still = Timeline(truth).complement(end)
            unheard_s = end - duration  # a duration leaves out the gaps in a recording
        times = score_time(truth, still, found, collar_s=collar_s)
        gaps = MotionScore(still_s=-min(unheard_s, times.still_s - times.flagged_s))
        return score_events(truth, found) + times + gaps

    def figures(self) -> dict[str, float | None]:
        """The metrics by name. One that has nothing to be measured on is `None`."""
        missed = self.events - self.matched
        return {
            "events": self.events,
            "matched": self.matched,
            "false_events": self.false_events,
            "missed_events": missed,
            "t_iou": ratio(self.iou_sum, self.events),
            "e_fpr_percent": ratio(100 * self.false_events, self.matched + self.false_events),
            "e_fnr_percent": ratio(100 * missed, self.events),
            "mae_start_s": ratio(self.start_error_s, self.matched),
            "mae_end_s": ratio(self.end_error_s, self.matched),
            "missed_time_percent": ratio(100 * self.missed_s, self.moving_s),
            "flagged_time_percent": ratio(100 * self.flagged_s, self.still_s),
            "false_alarms_per_hour": ratio(3600 * self.false_alarms, self.still_s),
            "clips_found_percent": ratio(100 * self.clips_found, self.clips),
        }


def score_events(events: Sequence[Interval], found: Iterable[Interval]) -> MotionScore:
    """Match each event to the found interval whose T-IoU with it is above a half."""
    timeline = Timeline(found)
    matches: dict[Interval, Interval] = {}
    iou_sum = 0.0
    for event in events:
        if best := max(timeline.touching(event), key=event.iou, default=None):
            iou_sum += event.iou(best)
            if event.iou(best) > MATCH_IOU:
                matches[best] = max(event, matches.get(best, event), key=best.iou)
    return MotionScore(
        events=len(events),
        matched=len(matches),
        false_events=len(timeline.intervals) - len(matches),
        iou_sum=iou_sum,
        start_error_s=sum(abs(a.start - b.start) for a, b in matches.items()),
        end_error_s=sum(abs(a.end - b.end) for a, b in matches.items()),
    )


def score_time(
    moving: Sequence[Interval],
    still: Sequence[Interval],
    found: Iterable[Interval],
    *,
    clips: Sequence[Interval] = (),
    collar_s: float = COLLAR_S,
) -> MotionScore:
    """Score the labelled time only. `clips` are spans with some movement somewhere in them."""
    timeline, active = Timeline(found), Timeline([*moving, *clips])
    labelled = [*Timeline(moving).intervals, *Timeline(still).intervals, *clips]
    changes = {span.end for span in labelled} & {span.start for span in labelled}

    def scored(spans: Iterable[Interval]) -> list[Interval]:
        bounds = (
            (s.start + collar_s * (s.start in changes), s.end - collar_s * (s.end in changes))
            for s in spans
        )
        return [Interval(start, end) for start, end in bounds if start < end]

    moving, still = scored(Timeline(moving).intervals), scored(Timeline(still).intervals)
    flagged = {interval for span in still for interval in timeline.touching(span)}
    return MotionScore(
        moving_s=sum(span.duration for span in moving),
        missed_s=sum(span.duration - timeline.covered(span) for span in moving),
        still_s=sum(span.duration for span in still),
        flagged_s=sum(map(timeline.covered, still)),
        false_alarms=sum(not active.touching(interval) for interval in flagged),
        clips=len(clips),
        clips_found=sum(bool(timeline.touching(clip)) for clip in clips),
    )


class Timeline:
    """Intervals in order. Those that overlap or are at most `pause_s` apart become one."""

    def __init__(self, intervals: Iterable[Interval], pause_s: float = 0.0) -> None:
        self.intervals: list[Interval] = []
        for interval in sorted(intervals, key=lambda interval: interval.start):
            if self.intervals and interval.start <= self.intervals[-1].end + pause_s:
                last = self.intervals.pop()
                interval = Interval(last.start, max(last.end, interval.end))
            self.intervals.append(interval)

    def touching(self, span: Interval) -> list[Interval]:
        first = bisect_right(self.intervals, span.start, key=lambda interval: interval.end)
        stop = bisect_left(self.intervals, span.end, key=lambda interval: interval.start)
        return self.intervals[first:stop]

    def covered(self, span: Interval) -> float:
        return sum(map(span.overlap, self.touching(span)))

    def complement(self, end: float) -> list[Interval]:
        """What is not covered between 0 and `end`."""
        edges = [0.0, *(edge for i in self.intervals for edge in (i.start, i.end)), end]
        return [Interval(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
