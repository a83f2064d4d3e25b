"""Recorded clocks, which wrap, restart, step back and stand still, as times that never decrease."""

import math

import numpy as np

from csiwatch.compiled import helper, kernel
from csiwatch.errors import InputError
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Integers
from csiwatch.recording import GAP_S

REPEATED = -1
"""The `TIME` of a record that repeats the one before it."""
GAP_US = round(GAP_S * 1e6)
RESUME_US = GAP_US + 1000
"""The pause after a change of sender or subcarriers, so that it shows as a gap."""

_RESTART_US = GAP_US + 500_000  # the true pause is unknown; this makes it a gap
_JITTER_US = 250_000  # a smaller step back is packets out of order
_BOOT_US = 60_000_000
_WITNESSES = 3  # a jump is believed if this many packets after it agree
_STALL = 8  # more packets than this with one time stamp are no burst
_RATES_HZ = (0.01, 1e6)

_NOW, _LAST, _TYPICAL, _STILL, _AHEAD, _DIGEST = range(6)
_PACKETS, _MOVED, _REPEATS, _RESTARTS, _GLITCHES, _FILLED = range(6, 12)  # counts


class NoClockError(InputError):
    """The input has no usable clock, and no rate was given."""


def check_rate(rate: float | None) -> None:
    if rate is not None and not (math.isfinite(rate) and _RATES_HZ[0] <= rate <= _RATES_HZ[1]):
        raise InputError(
            f"the rate must be from {_RATES_HZ[0]} to {_RATES_HZ[1]:,.0f} packets a second, "
            f"not {rate}"
        )


def needed_rate(rate: float | None, *, because: str = "its clock stands still") -> float:
    if rate is None:
        raise NoClockError(f"{because}; give its packets a second with rate=")
    return rate


def stands_still(moves: int, packets: int) -> bool:
    """Whether a clock has moved too seldom to be of use."""
    return bool(10 * moves < packets - 1)


class Clock:
    """Turns the `CLOCK` of successive rows into their `TIME`, however they are split into calls."""

    def __init__(self, *, wraps: bool) -> None:
        self._wraps = wraps
        self._state = np.zeros(_FILLED + 1, np.int64)

    def stamp(self, data: Bytes, rows: Integers, *, final: bool) -> int:
        """Returns how many rows got a time. The rest follow a jump and must be given again."""
        return _stamp(data, rows, self._state, self._wraps, final)

    @property
    def repeats(self) -> int:
        """How many packets have been `REPEATED`."""
        return self._state.item(_REPEATS)

    @property
    def stands_still(self) -> bool:
        return stands_still(self._state.item(_MOVED), self._state.item(_PACKETS))

    def check_order(self) -> None:
        if self._state[_RESTARTS] + self._state[_GLITCHES] > max(16, 0.1 * self._state[_PACKETS]):
            raise InputError(
                "its clock keeps jumping back, as when rows were shuffled or the logs of several "
                "boards were merged; put one board's packets in order of time"
            )

    def notes(self) -> list[str]:
        restarts, glitches, filled = self._state[_RESTARTS:].tolist()
        if not (restarts or glitches or filled) or self.stands_still:
            return []
        sentences = (
            (restarts, "the clock restarted; each restart is shown as a gap of 2 s"),
            (glitches, "packets with a stray time stamp were given the time of the one before"),
            (filled, "the clock stood still for a while; those packets were spaced evenly"),
        )
        return [sentence for count, sentence in sentences if count]


@kernel(allocates=False)
def _stamp(data: Bytes, rows: Integers, state: Integers, wraps: bool, final: bool) -> int:
    for index in range(len(rows)):
        row = rows[index]
        if row[r.JOINS]:
            row[r.TIME] = rows[index - 1, r.TIME]
            continue
        clock = row[r.CLOCK]
        step = _difference(clock, state[_LAST], wraps) if state[_PACKETS] else 0
        stray = False
        if not -_JITTER_US <= step <= GAP_US:
            witnesses, later = 0, index + 1
            while witnesses < _WITNESSES and later < len(rows):
                returns = _difference(rows[later, r.CLOCK], state[_LAST], wraps) >= 0
                undoes = step < 0 or _difference(rows[later, r.CLOCK], clock, wraps) < -GAP_US
                stray |= returns and undoes
                witnesses += 1 - rows[later, r.JOINS]
                later += 1
            if witnesses < _WITNESSES and not final:
                return index
        digest = 0  # only worth its time where a neighbour may have the same clock
        if step == 0 or index + 1 == len(rows) or rows[index + 1, r.CLOCK] == clock:
            for at in range(row[r.VALUES], row[r.END]):
                digest = 31 * digest + r.u8(data, at)
        repeated = step == 0 and digest != 0 and digest == state[_DIGEST]
        state[_DIGEST] = digest
        if repeated:
            row[r.TIME] = REPEATED
            state[_REPEATS] += 1
            continue
        if stray:
            state[_GLITCHES] += 1
        else:
            _advance(state, clock, step, wraps)
        state[_PACKETS] += 1
        row[r.TIME] = state[_NOW]
    return len(rows)


@helper
def _difference(clock: int, earlier: int, wraps: bool) -> int:
    return (clock - earlier) << 32 >> 32 if wraps else clock - earlier


@helper
def _advance(state: Integers, clock: int, step: int, wraps: bool) -> None:
    state[_STILL] = state[_STILL] + 1 if step == 0 else 0
    state[_MOVED] += step != 0
    state[_LAST] = clock
    # After 36 minutes of running, a restart of a 32-bit clock looks like a long step forward.
    if step < -_JITTER_US or (wraps and clock < _BOOT_US < step):
        state[_NOW] += _RESTART_US
        state[_AHEAD] = 0
        state[_RESTARTS] += 1
    elif state[_STILL] > _STALL:
        state[_NOW] += state[_TYPICAL]
        state[_AHEAD] += state[_TYPICAL]
        state[_FILLED] += 1
    else:
        if 0 < step <= GAP_US:
            excess, moves = step - state[_TYPICAL], state[_MOVED]
            state[_TYPICAL] += excess // moves if moves < 64 else excess >> 6  # a mean of 64
        # Time that was handed out before the clock reached it is taken off the next steps.
        gained = step - state[_AHEAD]
        state[_NOW] += max(gained, 0)
        state[_AHEAD] = min(max(-gained, 0), _JITTER_US)
