"""The last minute of a link's amplitudes and scores, thinned for the dashboard."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from csiwatch.events import Event
from csiwatch.recording import Recording
from csiwatch.signal.gain import unit_mean

COLUMN_S = 0.1
COLUMNS = 600
_MOST_ROWS = 64
_MEAN_LEVEL = 100


class Column(NamedTuple):
    slot: int
    """Time on the link's clock, in columns."""
    score: float
    packet: Any


class Waterfall:
    """Keeps one packet a column. The arithmetic waits until somebody looks."""

    def __init__(self) -> None:
        self.motions: deque[tuple[float, float | None]] = deque(maxlen=60)
        """The latest starts and ends; motion that goes on has no end."""
        self._columns: deque[Column] = deque(maxlen=COLUMNS)

    def note(self, event: Event) -> None:
        if event.kind == "motion_start":
            self.motions.append((event.time_s, None))
        elif event.kind == "motion_end" and self.motions:
            self.motions[-1] = self.motions[-1][0], event.time_s

    def add(self, chunk: Recording, score: float) -> None:
        slots, step = chunk.times // COLUMN_S, math.ceil(chunk.csi.shape[1] / _MOST_ROWS)
        newest = max(self._columns[-1].slot if self._columns else -math.inf, slots[-1] - COLUMNS)
        while (index := slots.searchsorted(newest, "right")) < len(slots):
            newest = slots[index]
            self._columns.append(Column(int(newest), score, chunk.csi[index, ::step].copy()))

    def after(self, slot: float) -> list[dict[str, Any]]:
        """The later columns. `levels` are amplitudes, in hundredths of the packet's mean."""
        return [_shown(column) for column in self._columns.copy() if column.slot > slot]


def _shown(column: Column) -> dict[str, Any]:
    amplitude = np.nan_to_num(np.abs(column.packet), posinf=0).reshape(len(column.packet), -1)
    first_present = amplitude[:, amplitude.any(axis=0).argmax()]
    levels = _MEAN_LEVEL * unit_mean(first_present[None])[0]
    return {
        "slot": column.slot,
        "score": round(min(column.score, 1e6), 3),
        "levels": levels.round().astype(int).tolist(),
    }
