"""Real recordings as a worse link would have made them: one that hops, or sends too seldom."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy.page import table
from benchmarks.accuracy.real import labelled_recordings, labelled_span
from benchmarks.accuracy.run import Run, judge, seconds
from csiwatch import Recording

_BEACON_S = 0.1024
_HEADER = [
    "Link",
    "Still: motion %",
    "alarms/h",
    "cannot tell %",
    "Moving: clips",
    "found %",
    "unobserved %",
    "called still %",
]


def hopping(run: Run) -> str:
    rng, rows = np.random.default_rng(run.first_seed), []
    # Only spans that are still as they were recorded, so that all motion is the hopping's doing.
    still, moving = _spans(run.data)
    still = [span for span in still if not judge(span)[0]]
    for title, dwell_s in (("for each packet", None), ("every 0.3 s", 0.3)):
        for depth, states in ((0.3, 2), (0.3, 4), (0.3, 8), (0.1, 8)):
            change = partial(_hop, states=states, depth=depth, dwell_s=dwell_s, rng=rng)
            name = f"{states} states, {depth:.0%} deep, {title}"
            rows.append([name, *_figures(change, still, moving)])
    return table(_HEADER, rows)


def thinned(run: Run) -> str:
    changes = {
        "As recorded": lambda span: span,
        "Beacons, 9.77/s": _beacons,
        "40 ms bursts, once a second": partial(_bursts, period_s=1.0),
        "40 ms bursts, twice a second": partial(_bursts, period_s=0.5),
    }
    return table(
        _HEADER, ([name, *_figures(it, *_spans(run.data))] for name, it in changes.items())
    )


@cache
def _spans(data: Path) -> tuple[list[Recording], list[Recording]]:
    """The still and the moving spans of 3 s or more."""
    still, moving = [], []
    for recording, rows in labelled_recordings(data):
        for row in rows:
            if (span := labelled_span(recording, row)).duration >= 3:
                (still if row["label"] == "still" else moving).append(span)
    return still, moving


def _figures(
    change: Callable[[Recording], Recording], still: list[Recording], moving: list[Recording]
) -> list[float]:
    still_s = sum(span.duration for span in still)
    alarms, blind = [], []
    for motion, gaps in map(judge, map(change, still)):
        alarms += motion
        blind += gaps
    found = unobserved = 0
    for clip in map(change, moving):
        motion, gaps = judge(clip)
        found += bool(motion)
        unobserved += not motion and seconds(gaps + clip.gaps()) >= clip.duration / 2
    return [
        100 * seconds(alarms) / still_s,
        3600 * len(alarms) / still_s,
        100 * seconds(blind) / still_s,
        len(moving),
        *(100 * it / len(moving) for it in (found, unobserved, len(moving) - found - unobserved)),
    ]


def _hop(
    span: Recording, states: int, depth: float, dwell_s: float | None, rng: np.random.Generator
) -> Recording:
    """Multiplied by one of some fixed ripples, of a half to two and a half periods."""
    periods = rng.uniform(0.5, 2.5, (states, 1)) * np.linspace(0, 1, span.csi.shape[1])
    ripples = 1 + depth * np.cos(2 * np.pi * (periods + rng.random((states, 1))))
    turns = np.arange(len(span)) if dwell_s is None else (span.times / dwell_s).astype(int)
    chosen = rng.integers(0, states, turns[-1] + 1)[turns]
    return Recording(span.csi * ripples[chosen, :, None, None], span.times)


def _beacons(span: Recording) -> Recording:
    due = np.arange(span.times[0], span.times[-1], _BEACON_S)
    return span[np.unique(np.searchsorted(span.times, due))]


def _bursts(span: Recording, period_s: float) -> Recording:
    return span[(span.times - span.times[0]) % period_s < 0.04]
