"""Stage 4: from scores to intervals, by two cumulative sums of evidence."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.intervals import Interval
from csiwatch.motion.tuning import Tuning

_STATE = np.dtype(
    [("moving", np.bool_)]
    + [
        (name, np.float64)
        for name in ("now", "start", "end", "doubt_since", "rise", "fall", "edge", "sum", "weight")
    ]
)


class Decider:
    """Turns the scores of one unbroken run of frames into intervals."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._state = np.zeros(1, _STATE)
        self._state["now"] = np.nan

    @property
    def moving_since(self) -> float | None:
        return float(self._state["start"][0]) if self._state["moving"][0] else None

    def push(
        self, spans: NDArray[np.float64], scores: NDArray[np.float64], *, final: bool
    ) -> list[Interval]:
        found = np.empty((len(scores) + 1, 3))
        count = _decide(spans, scores, final, self._tuning, self._state, found)
        return [Interval(*row) for row in found[:count].tolist()]


@kernel()
def _decide(spans, scores, final, tuning, states, found):
    state = states[0]
    limit = tuning.evidence_limit
    count = 0
    for frame in range(len(scores)):
        if np.isnan(scores[frame]):
            continue
        if np.isnan(state.now):
            state.now = spans[frame, 0]
        began, now = (state.now + spans[frame, 0]) / 2, spans[frame, 1]
        weight = min(max(now - state.now, tuning.frame_s), tuning.longest_frame_s)
        state.now = now
        level = math.log(max(scores[frame], 1e-3))
        if not state.moving:
            if state.rise == 0 or now - state.start > tuning.longest_doubt_s:
                state.start, state.rise, state.sum, state.weight = began, 0, 0, 0
            state.rise = max(0, state.rise + weight * min(max(level, -limit), limit))
            state.sum += weight * level
            state.weight += weight
            if state.rise >= tuning.start_evidence:
                state.moving, state.end, state.doubt_since = True, now, now
                state.rise, state.fall, state.edge = 0, 0, 0
            continue
        hold = math.log(tuning.hold_score)
        edge = max(hold, state.sum / state.weight + math.log(tuning.edge_share))
        state.fall = max(0, state.fall - weight * min(max(level - hold, -limit), limit))
        state.edge = max(0, state.edge - weight * min(max(level - edge, -limit), limit))
        if state.fall == 0:
            state.doubt_since = now
            state.sum += weight * level
            state.weight += weight
            if now - state.end > 1.0:
                state.edge = 0
        if state.edge == 0:
            state.end = now
        if state.fall >= tuning.end_evidence or now - state.doubt_since > tuning.longest_doubt_s:
            found[count, 0], found[count, 1] = state.start, state.end
            found[count, 2] = math.exp(state.sum / state.weight)
            count += 1
            state.moving = False
    if final and state.moving:
        found[count, 0] = state.start
        found[count, 1] = state.now if state.fall < 0.25 else state.end
        found[count, 2] = math.exp(state.sum / state.weight)
        count += 1
    return count
