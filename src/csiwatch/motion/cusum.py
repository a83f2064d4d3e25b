"""Stage 4: from scores to intervals.

Page's CUSUM test decides that motion has started, and a second one that it has ended. Each edge is
then placed by fitting a step to the levels around it, so that no window widens it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.intervals import Interval
from csiwatch.motion.tuning import Tuning

Records = NDArray[np.void]

LONGEST_UNDECIDED = 80
"""A start or an end that is not settled after this many frames is given up or accepted."""
_REMEMBERED = 256

_FRAME = np.dtype([(name, float) for name in ("start", "end", "weight", "level")])
_STATE = np.dtype(
    [
        ("moving", bool),
        ("seen", int),  # frames so far
        ("last_zero", int),  # the last frame after which `change_sum` was zero
        ("first_unused", int),  # the first frame after the last interval
        ("change_sum", float),  # the evidence against the present state
        ("still_sum", float),  # the evidence that nothing moves any more
        ("earliest", float),  # where the data start, or the last interval ended
        ("start", float),
        ("evidence", float),  # of the open interval, as is the next
        ("weight", float),
    ],
    align=True,
)


class Cusum:
    """Turns the scores of one unbroken run of frames into intervals."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._state = np.zeros(1, _STATE)
        self._recent = np.zeros(_REMEMBERED, _FRAME)

    @property
    def moving_since(self) -> float | None:
        return float(self._state["start"][0]) if self._state["moving"][0] else None

    @property
    def settled_until(self) -> float | None:
        state, tuning = self._state[0], self._tuning
        if state["moving"]:
            return float(self._recent["end"][state["last_zero"] % _REMEMBERED]) - tuning.trim_s
        if not state["seen"]:
            return None
        oldest = max(state["seen"] - 1 - LONGEST_UNDECIDED, 0)
        start = self._recent["start"][oldest % _REMEMBERED] - tuning.margin_s - tuning.border_s
        return float(max(start, state["earliest"]))

    def push(
        self, spans: NDArray[np.float64], scores: NDArray[np.float64], *, final: bool
    ) -> list[Interval]:
        found = np.empty((len(scores) + 1, 3))
        count = _decide(spans, scores, final, self._tuning, self._state, self._recent, found)
        return [Interval(*row) for row in found[:count].tolist()]


@kernel()
def _decide(
    spans: NDArray[np.float64],
    scores: NDArray[np.float64],
    final: bool,
    tuning: Tuning,
    states: Records,
    recent: Records,
    found: NDArray[np.float64],
) -> int:
    state: Any = states[0]
    strongest, stillest = tuning.strongest_level, tuning.stillest_level
    hold = math.log(tuning.hold_score)
    count = 0
    for i in range(len(scores)):
        if math.isnan(scores[i]):
            continue
        if not state.seen:
            state.earliest, state.last_zero = spans[i, 0], -1
        before = _at(recent, state.seen - 1).end if state.seen else spans[i, 0]
        frame = _at(recent, state.seen)
        frame.start, frame.end = (before + spans[i, 0]) / 2, spans[i, 1]
        frame.weight = min(max(frame.end - before, tuning.frame_s), tuning.longest_frame_s)
        frame.level = math.log(max(scores[i], tuning.lowest_score))
        state.seen += 1
        overdue = state.seen - state.last_zero > LONGEST_UNDECIDED
        if state.moving:
            # Weak motion keeps an interval open, but only motion like its own moves its end.
            like = hold + tuning.hold_power * state.evidence / state.weight
            state.change_sum += frame.weight * _clip(like - frame.level, -strongest, stillest)
            state.still_sum += frame.weight * _clip(hold - frame.level, -strongest, stillest)
            state.still_sum = max(state.still_sum, 0)
            if state.still_sum >= tuning.end_evidence or (overdue and state.still_sum > 0):
                _close(state, recent, tuning, False, found[count])
                count += 1
            elif state.change_sum <= 0 or overdue:
                _accept(state, recent)
        else:
            state.change_sum += frame.weight * _clip(frame.level, -strongest, strongest)
            if state.change_sum >= tuning.start_evidence:
                _open(state, recent, tuning)
            elif state.change_sum <= 0 or overdue:
                state.change_sum, state.last_zero = 0, state.seen - 1
    if final and state.moving:
        _close(state, recent, tuning, True, found[count])
        count += 1
    return count


@kernel()
def _open(state: Any, recent: Records, tuning: Tuning) -> None:
    oldest, newest = max(state.first_unused, state.seen - _REMEMBERED), state.seen - 1
    moving = _mean_level(recent, state.last_zero + 1, newest, math.inf)
    still = _mean_level(recent, oldest, state.last_zero, tuning.plateau_s)
    edge = moving + tuning.start_depth * (still - moving)
    first = _fit_step(recent, max(oldest, newest - LONGEST_UNDECIDED), newest, edge, 1, tuning)
    state.start = max(_at(recent, min(first, newest)).start - tuning.margin_s, state.earliest)
    if not state.first_unused and state.start - state.earliest < tuning.border_s:
        state.start = state.earliest
    state.moving, state.evidence, state.weight, state.still_sum = True, 0, 0, 0
    _accept(state, recent)


@kernel()
def _accept(state: Any, recent: Records) -> None:
    """Count the frames that were in doubt as part of the open interval."""
    for index in range(state.last_zero + 1, state.seen):
        frame = _at(recent, index)
        state.evidence += frame.weight * frame.level
        state.weight += frame.weight
    state.change_sum, state.last_zero = 0, state.seen - 1


@kernel()
def _close(
    state: Any, recent: Records, tuning: Tuning, final: bool, interval: NDArray[np.float64]
) -> None:
    oldest, newest = max(state.first_unused, state.seen - _REMEMBERED), state.seen - 1
    held, now = _at(recent, state.last_zero).end, _at(recent, newest).end
    if final and (now - held < tuning.border_s or state.still_sum == 0):
        end = now
    else:
        oldest = _reach(recent, oldest, state.last_zero, held - state.start)
        moving = _mean_level(recent, oldest, state.last_zero, tuning.plateau_s)
        still = _mean_level(recent, state.last_zero + 1, newest, tuning.plateau_s)
        edge = moving + tuning.end_depth * (still - moving)
        oldest = min(_reach(recent, oldest, state.last_zero, tuning.trim_s) + 1, newest)
        after = _fit_step(recent, oldest, newest, edge, -1, tuning)
        end = now if after > newest else min(_at(recent, after).start + tuning.margin_s, now)
    interval[0], interval[1] = state.start, end
    interval[2] = math.exp(state.evidence / state.weight)
    state.moving, state.first_unused, state.earliest = False, state.last_zero + 1, end
    state.change_sum, state.last_zero = 0, newest


@kernel()
def _fit_step(
    recent: Records, oldest: int, newest: int, edge: float, side: int, tuning: Tuning
) -> int:
    """The frame from which on the levels lie most clearly above `edge` (side 1) or below (-1)."""
    total, best, first = 0.0, 0.0, newest + 1
    for index in range(newest, oldest - 1, -1):
        frame = _at(recent, index)
        limit = tuning.strongest_level
        total += side * frame.weight * _clip(frame.level - edge, -limit, limit)
        if total > best:
            best, first = total, index
    return first


@kernel()
def _mean_level(recent: Records, oldest: int, newest: int, seconds: float) -> float:
    """Over the last `seconds` of these frames; the threshold's level if there are none."""
    first = _reach(recent, oldest, newest, seconds)
    total = 0.0
    for index in range(first, newest + 1):
        total += _at(recent, index).level
    return total / max(1, newest + 1 - first)


@kernel()
def _reach(recent: Records, oldest: int, newest: int, seconds: float) -> int:
    """The first of these frames that ends within `seconds` of the newest."""
    while oldest < newest and _at(recent, newest).end - _at(recent, oldest).end > seconds:
        oldest += 1
    return oldest


@kernel(inline=True)
def _at(recent: Records, index: int) -> Any:
    return recent[index % _REMEMBERED]


@kernel(inline=True)
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
