"""Stage 5: from scores to intervals.

Page's CUSUM test decides that motion has started, and a second one that it has ended. Each edge is
then placed by fitting a step to the levels around it, so that no window widens it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import helper, kernel
from csiwatch.intervals import Interval
from csiwatch.motion.frames import END, START
from csiwatch.motion.score import Records
from csiwatch.motion.tuning import Tuning, as_record

LONGEST_UNDECIDED = 80
"""A start or an end that is not settled after this many frames is given up or accepted."""
_REMEMBERED = 256

_FRAME = np.dtype([(name, float) for name in ("start", "end", "level")])
_STATE = np.dtype(
    [
        ("moving", bool),
        ("seen", int),  # frames so far
        ("last_zero", int),  # the last frame after which `change_sum` was zero
        ("first_unused", int),  # the first frame after the last interval
        ("change_sum", float),  # the evidence against the present state
        ("still_sum", float),  # the evidence that nothing moves any more
        ("earliest", float),  # no interval starts before this time
        ("start", float),  # of the open interval, as are the next two
        ("level_sum", float),
        ("frames", int),
    ],
    align=True,
)


class Cusum:
    """Turns the scores of one unbroken run of frames, which begins at `start`, into intervals."""

    def __init__(self, start: float, tuning: Tuning) -> None:
        self._tuning, self._record = tuning, as_record(tuning)
        self._state = np.zeros(1, _STATE)
        self._state["earliest"], self._state["last_zero"] = start, -1
        self._recent = np.zeros(_REMEMBERED, _FRAME)

    @property
    def moving_since(self) -> float | None:
        state = self._state[0]
        return float(state["start"]) if state["moving"] else None

    @property
    def settled_until(self) -> float:
        """No new interval will start before this time, and the open one will not end before it."""
        moving, seen, last_zero, _, _, _, earliest, *_ = self._state.item(0)
        if moving:
            _, end, _ = self._recent.item(last_zero % _REMEMBERED)
            return float(end - self._tuning.trim_s)
        if (oldest := seen - 1 - LONGEST_UNDECIDED) < 0:
            return float(earliest)
        start, _, _ = self._recent.item(oldest % _REMEMBERED)
        return float(max(start - self._tuning.border_s, earliest))

    def settle(self, time: float) -> float:
        """Start no new interval before `time`, nor in what is settled. Returns the later time."""
        self._state["earliest"] = time = max(time, self.settled_until)
        return time

    def push(self, figures: NDArray[np.float64], scored: Records, *, final: bool) -> list[Interval]:
        found = np.empty((len(scored) + 1, 3))
        count = _decide(figures, scored, final, self._record, self._state, self._recent, found)
        return [Interval(*row) for row in found[:count].tolist()] if count else []


@kernel(allocates=False)
def _decide(
    figures: NDArray[np.float64],
    scored: Records,
    final: bool,
    tunings: Records,
    states: Records,
    recent: Records,
    found: NDArray[np.float64],
) -> int:
    tuning: Any = tunings[0]
    state: Any = states[0]
    strongest, hold = tuning.strongest_level, math.log(tuning.hold_score)
    stillest = strongest / 3  # so motion goes on while it shows in one frame of four
    count = 0
    for i in range(len(scored)):
        score = scored[i]["score"]
        if math.isnan(score):
            continue
        before = _at(recent, state.seen - 1).end if state.seen else figures[i, START]
        frame = _at(recent, state.seen)
        frame.start, frame.end = (before + figures[i, START]) / 2, figures[i, END]
        frame.level = max(math.log(score), -strongest) if score else -strongest
        state.seen += 1
        overdue = state.seen - state.last_zero > LONGEST_UNDECIDED
        if state.moving:
            # Weak motion keeps an interval open, but only motion like its own moves its end.
            like = hold + tuning.hold_power * max(state.level_sum / state.frames, 0.0)
            state.change_sum += _clip(like - frame.level, -strongest, stillest)
            state.still_sum += _clip(hold - frame.level, -strongest, stillest)
            state.still_sum = max(state.still_sum, 0.0)
            if state.still_sum >= tuning.end_frames * stillest or (overdue and state.still_sum > 0):
                _close(state, recent, tuning, False, found[count])
                count += 1
            elif state.change_sum <= 0 or overdue:
                _accept(state, recent)
        else:
            state.change_sum += min(frame.level, strongest)
            if state.change_sum >= tuning.start_frames * strongest:
                _open(state, recent, tuning)
            elif state.change_sum <= 0 or overdue:
                state.change_sum, state.last_zero = 0, state.seen - 1
    if final and state.moving:
        _close(state, recent, tuning, True, found[count])
        count += 1
    return count


@helper
def _open(state: Any, recent: Records, tuning: Any) -> None:
    newest = state.seen - 1
    oldest = max(state.first_unused, newest - LONGEST_UNDECIDED)
    moving = _mean_level(recent, state.last_zero + 1, newest)
    still = _mean_level(recent, oldest, state.last_zero)
    first = _fit_step(recent, oldest, newest, moving, still, 1, tuning)
    state.start = max(_at(recent, min(first, newest)).start, state.earliest)
    if not state.first_unused and state.start - state.earliest < tuning.border_s:
        state.start = state.earliest
    state.moving, state.level_sum, state.frames, state.still_sum = True, 0, 0, 0
    _accept(state, recent)


@helper
def _accept(state: Any, recent: Records) -> None:
    """Count the undecided frames as part of the open interval."""
    for index in range(state.last_zero + 1, state.seen):
        state.level_sum += _at(recent, index).level
        state.frames += 1
    state.change_sum, state.last_zero = 0, state.seen - 1


@helper
def _close(
    state: Any, recent: Records, tuning: Any, final: bool, interval: NDArray[np.float64]
) -> None:
    last, newest = state.last_zero, state.seen - 1
    held, end = _at(recent, last).end, _at(recent, newest).end
    if not final or end - held >= tuning.border_s:
        oldest = max(state.first_unused, last - LONGEST_UNDECIDED)
        oldest = _reach(recent, oldest, last, held - state.start)
        moving, still = _mean_level(recent, oldest, last), _mean_level(recent, last + 1, newest)
        oldest = min(_reach(recent, oldest, last, tuning.trim_s) + 1, newest)
        after = _fit_step(recent, oldest, newest, moving, still, -1, tuning)
        if after <= newest:
            end = max(_at(recent, after).start, state.start)
    interval[0], interval[1] = state.start, end
    interval[2] = math.exp(state.level_sum / state.frames)
    state.moving, state.first_unused, state.earliest = False, last + 1, max(end, state.earliest)
    state.change_sum, state.last_zero = 0, newest


@helper
def _fit_step(
    recent: Records,
    oldest: int,
    newest: int,
    moving: float,
    still: float,
    side: int,
    tuning: Any,
) -> int:
    """The frame from which on the levels are most clearly `moving` (side 1) or `still` (-1)."""
    edge, limit = moving + tuning.edge_depth * (still - moving), tuning.strongest_level
    total, best, first = 0.0, 0.0, newest + 1
    for index in range(newest, oldest - 1, -1):
        total += side * _clip(_at(recent, index).level - edge, -limit, limit)
        if total > best:
            best, first = total, index
    return first


@helper
def _mean_level(recent: Records, oldest: int, newest: int) -> float:
    """The threshold's level if there are no such frames."""
    total = 0.0
    for index in range(oldest, newest + 1):
        total += _at(recent, index).level
    return total / max(1, newest + 1 - oldest)


@helper
def _reach(recent: Records, oldest: int, newest: int, seconds: float) -> int:
    """The first of these frames that ends within `seconds` of the newest."""
    while oldest < newest and _at(recent, newest).end - _at(recent, oldest).end > seconds:
        oldest += 1
    return oldest


@helper
def _at(recent: Records, index: int) -> Any:
    return recent[index % _REMEMBERED]


@helper
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
