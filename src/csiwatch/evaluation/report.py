"""Figures of motion and presence as text."""

from collections.abc import Mapping

from csiwatch.evaluation.motion import MotionScore
from csiwatch.evaluation.presence import PresenceScore

_LINES = {
    "events": ("True events", "{}"),
    "matched": ("  found", "{}"),
    "missed_events": ("  missed", "{}"),
    "false_events": ("False events", "{}"),
    "t_iou": ("T-IoU", "{:.3f}"),
    "e_fpr_percent": ("E-FPR", "{:.2f} %"),
    "e_fnr_percent": ("E-FNR", "{:.2f} %"),
    "mae_start_s": ("MAE-S", "{:.3f} s"),
    "mae_end_s": ("MAE-E", "{:.3f} s"),
    "missed_time_percent": ("Moving time missed", "{:.2f} %"),
    "flagged_time_percent": ("Still time flagged", "{:.2f} %"),
    "false_alarms_per_hour": ("False alarms per hour", "{:.2f}"),
    "clips_found_percent": ("Clips with motion found", "{:.1f} %"),
    "held_percent": ("Held", "{:.2f} %"),
    "cleared_percent": ("Cleared", "{:.2f} %"),
    "false_percent": ("False", "{:.2f} %"),
    "rates_close_percent": ("Rates within 1 a minute", "{:.1f} %"),
    "rate_error_per_min": ("Median rate error", "{:.2f} a minute"),
}


def describe(score: MotionScore | PresenceScore) -> str:
    """A line for each figure, with a dash for one that could not be measured."""
    return side_by_side({"": score})


def side_by_side(scores: Mapping[str, MotionScore | PresenceScore]) -> str:
    """A column for each score, under its title if there are several."""
    columns = [score.figures() for score in scores.values()]
    rows = [["", *scores]] * (len(scores) > 1) + [
        [title, *("-" if it[name] is None else form.format(it[name]) for it in columns)]
        for name, (title, form) in _LINES.items()
        if name in columns[0] and (columns[0][name] is not None or name != "clips_found_percent")
    ]
    widths = [max(map(len, column)) * (len(scores) > 1) for column in zip(*rows, strict=True)]
    return "\n".join(
        f"{title:25}" + "  ".join(map(str.rjust, cells, widths[1:])) for title, *cells in rows
    )
