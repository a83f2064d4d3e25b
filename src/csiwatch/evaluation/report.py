"""Figures of motion and presence as text."""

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
    figures = score.figures()
    return "\n".join(
        f"{title:25}{'-' if figures[name] is None else form.format(figures[name])}"
        for name, (title, form) in _LINES.items()
        if name in figures and (figures[name] is not None or name != "clips_found_percent")
    )
