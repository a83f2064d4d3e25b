"""The columns beside the CSI: clocks, the RSSI, the sender and the board."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.datasets.names import (
    BOARD,
    PACKET_LABEL,
    RSSI,
    SENDER,
    are_few,
    is_clock_name,
    last_word,
)
from csiwatch.formats.datasets.origins import address_of, number_boards
from csiwatch.formats.records import MOST_NODES
from csiwatch.formats.senders import sender_name
from csiwatch.formats.tables.cells import Cells, number, numbers, seconds

LABELS = ("node", "sender", "transmitter", "label")
"""A sender has an address, and a transmitter only a name."""

_ADDRESS = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}", re.IGNORECASE)
_NAMED_SENDER = re.compile(r"(sender|transmitter|tx|src|source)[ _]?(id|name|node)?")
_RECEIVER = re.compile(r"de?st|(^|[\W_])(to|da|ra)($|[\W_])")
_MOST_COLUMNS = 16
_MOST_LABELS = 10_000


def find_beside(names: list[str], body: Sequence[Cells], others: Iterable[int]) -> dict[str, int]:
    """Which of the `others` columns are of use, as `rssi`, a clock's name, or one of `LABELS`."""
    beside: dict[str, int] = {}
    boards: list[tuple[int, int]] = []
    annotations: list[tuple[int, int]] = []
    for column in others:
        name, cells = names[column], [row[column] for row in body if column < len(row)]
        text = next((cell.strip() for cell in cells if cell and isinstance(cell, str)), "")
        labels, word = len({*map(str, cells)}), last_word(name)
        may_be_named = _NAMED_SENDER.fullmatch(word)
        if (board := BOARD.fullmatch(word)) and are_few(labels, len(cells)):
            boards.append((board.lastindex or 0, column))
        elif _ADDRESS.fullmatch(text) or (text and SENDER.fullmatch(word) and not may_be_named):
            if not _RECEIVER.search(name):
                beside.setdefault("sender", column)
        elif may_be_named and labels > 1 and are_few(labels, len(cells)):
            beside.setdefault("transmitter", column)
        elif annotation := PACKET_LABEL.fullmatch(word):
            annotations.append((annotation.lastindex or 0, column))
        elif RSSI.fullmatch(word):
            beside.setdefault("rssi", column)
        elif ":" in text and np.isfinite(seconds(text)):  # dates and times of day become seconds
            beside.setdefault(f"{_clock_name(name, column)} (s)", column)
        elif is_clock_name(name):
            beside.setdefault(name, column)
        elif not any(names):
            values = numbers([cells], np.float64)[0]
            if _rises(values) or _rises(values[::-1]):
                beside[_clock_name(name, column)] = column
            elif ((values > -100) & (values < -5)).all() and np.ptp(values):
                beside.setdefault("rssi", column)
    if "sender" in beside:
        beside.pop("transmitter", None)
    chosen = {"node": min(boards)[1]} if boards else {}
    chosen |= {"label": min(annotations)[1]} if annotations else {}
    return chosen | dict(list(beside.items())[:_MOST_COLUMNS])


def _rises(values: NDArray[np.float64]) -> bool:
    """As a clock does, in a log that may repeat rows."""
    known = values[np.isfinite(values)]
    later, earlier = known[1:], known[:-1]
    return len(later) >= 8 and bool((later >= earlier).all() and (later > earlier).mean() > 0.6)


def _clock_name(name: str, column: int) -> str:
    return name if is_clock_name(name) else f"time in column {column + 1}"


class BesideReader:
    """Turns the cells of these columns into numbers. Names are counted as they appear."""

    def __init__(self) -> None:
        self._boards: dict[str, int] = {}
        self._senders: dict[str, int] = {}
        self.packet_labels = {"": 0}

    def read(self, name: str, cells: Sequence[Any] | NDArray[Any]) -> NDArray[np.float64]:
        if name in LABELS:
            parsers: dict[str, Callable[[str], float]] = {
                "node": self._board,
                "sender": address_of,
                "transmitter": self._sender,
                "label": self._label,
            }
            labels = [*map(str, cells.tolist() if isinstance(cells, np.ndarray) else cells)]
            known = {label: parsers[name](label) for label in dict.fromkeys(labels)}
            return np.fromiter(map(known.__getitem__, labels), float, len(labels))
        with suppress(TypeError, ValueError, OverflowError):
            if (values := np.array(cells, float)).ndim == 1:
                return values
        return np.array([*map(seconds, cells)], float)

    def nodes(self) -> tuple[NDArray[np.float64], list[str]]:
        """`number_boards` of those that were counted, with a note on the senders' names too."""
        nodes, notes = number_boards([*self._boards])
        senders = [f"{sender_name(it)} is {name!r}" for name, it in self._senders.items()]
        notes += ["of its senders, " + ", ".join(senders[:8])] if senders else []
        return nodes, notes

    def _sender(self, label: str) -> float:
        has_room = len(self._senders) < MOST_NODES
        return self._senders.setdefault(label, len(self._senders) + 1) if has_room else 0

    def _label(self, label: str) -> float:
        known, name = self.packet_labels, "" if label in ("None", "nan") else _plain(label)
        return (
            known.setdefault(name, len(known)) if len(known) < _MOST_LABELS else known.get(name, 0)
        )

    def _board(self, label: str) -> float:
        name = _plain(label)
        name = "" if name.lower() in ("none", "nan") else name
        if name not in self._boards and len(self._boards) >= MOST_NODES - 2:
            name = ""
        return self._boards.setdefault(name, len(self._boards))


def _plain(label: str) -> str:
    """`1.0` is `1`."""
    value = number(label).real
    return str(int(value)) if abs(value) < 1e15 and value % 1 == 0 else label.strip()
