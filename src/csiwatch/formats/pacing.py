"""Times for packets that carry no clock, and that Wi-Fi delivers in bursts."""

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.formats import records as r
from csiwatch.formats.clock import GAP_US
from csiwatch.formats.records import Integers

LONGEST_DELAY_US = 500_000  # a longer silence is a pause of the sender, and must show
_MEMORY = 0.99  # how much of the mean period one packet leaves as it was
_CATCH_UP = 0.01  # the share of its lag that each packet makes up
_MOST_LOST = 64  # a longer step of the sequence number is a restart or a packet out of order

_ARRIVAL, _SEQUENCE, _TIME, _SPAN, _STEPS, _BEGUN = range(6)


class Pacer:
    """Spreads one board's arrival times by its sequence numbers.

    A packet is measured before it arrives, so its time is the one that the board's pace predicts,
    unless it arrived earlier than that. The result does not depend on how rows are batched.
    """

    def __init__(self) -> None:
        self._state = np.zeros(_BEGUN + 1)

    def pace(self, rows: Integers) -> None:
        _pace(rows, self._state)


@kernel(allocates=False)
def _pace(rows: Integers, state: NDArray[np.float64]) -> None:
    for row in rows:
        if row[r.SEQUENCE] < 0:  # it has a clock of its own
            continue
        arrival = time = float(row[r.TIME])
        waited = arrival - state[_ARRIVAL]
        if state[_BEGUN] and waited <= GAP_US:
            steps = (row[r.SEQUENCE] - int(state[_SEQUENCE])) & 0xFF  # the narrowest counter
            steps = steps if 0 < steps <= _MOST_LOST else 1
            state[_SPAN] = _MEMORY * state[_SPAN] + waited
            state[_STEPS] = _MEMORY * state[_STEPS] + steps
            due = state[_TIME] + steps * state[_SPAN] / state[_STEPS]
            time = max(due + _CATCH_UP * (arrival - due), arrival - LONGEST_DELAY_US)
            time = min(time, arrival, state[_TIME] + GAP_US)
        state[_ARRIVAL], state[_SEQUENCE], state[_TIME] = arrival, row[r.SEQUENCE], time
        state[_BEGUN] = 1
        row[r.TIME] = round(time)
