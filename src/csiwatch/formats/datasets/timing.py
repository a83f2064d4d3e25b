"""Times from a column or vector of time stamps in an unstated unit."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats import records as r
from csiwatch.formats.clock import Clock
from csiwatch.formats.records import Integers
from csiwatch.formats.senders import node_of
from csiwatch.recording import GAP_S

_DAY_S = 86400.0
_UNITS = {"days": _DAY_S, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}  # spreadsheets count days
_UNIT_NAMES = {
    "ns": "ns|nsec|nanos|nanoseconds?",
    "us": "[uµ]s|usec|micros|microseconds?|timestamp_low|local_timestamp",
    "ms": "ms|msec|millis|milliseconds?",
    "s": "s|secs?|seconds?",
}
_LONG_UNIT_NAMES = {"min": "mins?|minutes", "h": "h|hrs|hours"}  # never guessed, only named
_SECONDS = _UNITS | {"min": 60.0, "h": 3600.0}
_ARRIVAL = re.compile("rec[ev]|arriv|host|server|_at$", re.IGNORECASE)
_UNIX_YEARS = (1e9, 4e9)
_MIDDLE_RATE_HZ = 80.0  # units differ by 1000, so rates from 2.5 to 2500 are told apart
_BLOCK = 1 << 14


class Timing(NamedTuple):
    times: NDArray[np.float64]
    start_unix: float | None
    notes: list[str]


def shared_timing(
    stamps: dict[str, NDArray[np.float64]], senders: Integers, chosen: int, *, rate: float | None
) -> Timing | None:
    """By a clock that all rows share, unless each board or sender has a better one of its own."""
    best = best_timing(stamps, rate=rate)
    for own in (node_of(senders) == node_of(chosen), senders == chosen):
        if (best is None or best.notes) and not own.all():
            timing = best_timing({name: stamps[name][own] for name in stamps}, rate=rate)
            if timing and (best is None or len(timing.notes) < len(best.notes)):
                best = timing._replace(times=timing.times[np.maximum(own.cumsum() - 1, 0)])
    return best


def best_timing(stamps: dict[str, NDArray[np.float64]], *, rate: float | None) -> Timing | None:
    """Times by the best of these clocks: the finest, and a radio's own before a computer's."""
    names = sorted(stamps, key=lambda name: bool(_ARRIVAL.search(name)))
    usable = [timing for name in names if (timing := _timing(name, _filled(stamps[name]), rate))]
    if not usable:
        return None
    best = min(usable, key=lambda timing: (len(timing.notes), timing.start_unix is not None))
    start_unix = next((timing.start_unix for timing in usable if timing.start_unix), None)
    return best._replace(start_unix=start_unix)


def runs_backwards(stamps: NDArray[np.float64]) -> bool:
    steps = np.diff(stamps)
    return bool((steps < 0).sum() > max(2, 4 * int((steps > 0).sum())))


def _timing(name: str, stamps: NDArray[np.float64], rate: float | None) -> Timing | None:
    if len(stamps) < 2 or not (np.abs(stamps) < 1e19).all():
        return None
    steps = np.diff(stamps[:_BLOCK])
    forward = np.sort(steps[steps > 0])
    if len(forward) <= 4 * np.count_nonzero(steps < 0):
        return None
    step = forward[: len(forward) - len(forward) // 20].mean() * len(forward) / len(steps)
    unit, notes = _named_unit(name) or _unix_unit(stamps[0]), []
    if unit is None:
        if np.median(steps) == 1 and (steps % 1 == 0).all() and steps.all():  # it counts rows
            return None
        unit = min(_UNITS, key=lambda u: abs(np.log(step * _UNITS[u] * (rate or _MIDDLE_RATE_HZ))))
        notes.append(f"the clock {name!r} names no unit; by its steps it is in {unit}")
    seconds = _SECONDS[unit]
    if unit == "s" and stamps.max() < _DAY_S:  # the time of day starts anew at midnight
        stamps = stamps + _DAY_S * np.cumsum(np.diff(stamps, prepend=0) < 60 - _DAY_S)
    if 2 * len(forward) < len(steps):
        if np.median(forward) * seconds > GAP_S:
            return None
        stamps = _spread(stamps, tick=np.median(forward))
        notes.append(f"the clock {name!r} is coarse; packets were spaced evenly within its ticks")
    if np.ptp(stamps) * seconds > _UNIX_YEARS[1]:
        return None
    wraps = unit == "us" and np.abs(stamps).max() < 2**32
    clock = Clock(wraps=bool(wraps))
    times = _steadied(clock, stamps, origin=0 if wraps else stamps[0], seconds=seconds)
    start_unix = float(stamps[0] * seconds) if _unix_unit(stamps[0]) == unit else None
    return Timing(times, start_unix, notes + clock.notes())


def _filled(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A few stamps that are missing take the value of the one before."""
    known = np.isfinite(values)
    if known.all() or known.mean() < 0.9:
        return values
    return np.asarray(values[known][np.maximum(known.cumsum() - 1, 0)])


def _named_unit(name: str) -> str | None:
    for unit, words in (_UNIT_NAMES | _LONG_UNIT_NAMES).items():
        if re.search(rf"(^|[\W_])({words})\W*$", name.lower()):
            return unit
    return None


def _unix_unit(stamp: float) -> str | None:
    """The unit in which a stamp is a date. In seconds it must not be a 32-bit counter instead."""
    low, high = _UNIX_YEARS
    unit = next((unit for unit in _UNIT_NAMES if low < stamp * _UNITS[unit] < high), None)
    return None if unit == "s" and stamp % 1 == 0 else unit


def _spread(stamps: NDArray[np.float64], *, tick: float) -> NDArray[np.float64]:
    starts = np.flatnonzero(np.r_[True, np.diff(stamps) != 0])
    lengths = np.diff(starts, append=len(stamps))
    within = np.arange(len(stamps)) - np.repeat(starts, lengths)
    spans = np.repeat(lengths, lengths)
    # The first and the last tick are partial: their packets come at the usual rate.
    spans[: lengths[0]], spans[starts[-1] :] = np.maximum(lengths[[0, -1]], np.median(lengths))
    within[: lengths[0]] += spans[0] - lengths[0]
    return np.asarray(stamps + tick * within / spans)


def _steadied(
    clock: Clock, stamps: NDArray[np.float64], *, origin: float, seconds: float
) -> NDArray[np.float64]:
    times, done = np.empty(len(stamps)), 0
    no_bytes = np.frombuffer(b"", np.uint8)
    while done < len(stamps):
        rows = np.zeros((min(_BLOCK, len(stamps) - done), r.COLUMNS), np.int64)
        rows[:, r.CLOCK] = np.rint((stamps[done : done + _BLOCK] - origin) * (seconds * 1e6))
        timed = clock.stamp(no_bytes, rows, final=done + _BLOCK >= len(stamps))
        times[done : done + timed] = rows[:timed, r.TIME] / 1e6
        done += timed
    return times
