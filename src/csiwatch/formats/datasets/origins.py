"""Who sent each packet of an array or a table, and which board heard it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from csiwatch.formats.datasets.containers import Variable
from csiwatch.formats.datasets.names import BOARD, SENDER, are_few, last_word
from csiwatch.formats.records import MOST_NODES, NODE, Integers
from csiwatch.formats.senders import parse_sender


def find_senders(variables: Mapping[str, Variable], packets: int) -> tuple[Integers, list[str]]:
    """Each packet's sender and board, or 0 where neither is known; and notes on boards' names."""
    senders, boards = np.zeros(packets, np.int64), []
    for name, variable in variables.items():
        if variable.size != packets or variable.dtype.kind not in "iufSU":
            continue
        if board := BOARD.fullmatch(last_word(name)):
            boards.append((board.lastindex or 0, name))
        elif SENDER.fullmatch(last_word(name)) and not senders.any():
            distinct, which = np.unique(variable.flat(), return_inverse=True)
            senders += np.array([*map(address_of, distinct.tolist())], np.int64)[which]
    for _, name in sorted(boards):
        distinct, which = np.unique(variables[name].flat(), return_inverse=True)
        if (name == "node" or are_few(len(distinct), packets)) and len(distinct) < MOST_NODES:
            nodes, notes = number_boards([*map(_board_name, distinct.tolist())])
            return senders + np.nan_to_num(NODE * (nodes + 1)).astype(np.int64)[which], notes
    return senders, []


def number_boards(boards: Sequence[str]) -> tuple[NDArray[np.float64], list[str]]:
    """The node of each board, NaN for the empty name, and a note on any names.

    A board keeps the number that ends its name, unless some have none or share one.
    """
    names = [name for name in boards if name]
    endings = [re.search(r"(?<![0-9a-f:])\d{1,4}$|(?<=node)\d{1,4}$", name) for name in names]
    found = [int(ending[0]) for ending in endings if ending and int(ending[0]) < MOST_NODES]
    if len({*found}) < len(names):
        found = [*range(1, len(names) + 1)] if len(names) > 1 else []
    nodes = dict(zip(names, found, strict=False))
    named = [f"node {node} is {name!r}" for name, node in nodes.items() if name != str(node)]
    notes = ["of its boards, " + ", ".join(named[:8])] if named and len(nodes) > 1 else []
    return np.array([nodes.get(name, np.nan) for name in boards], float), notes


def address_of(value: float | str | bytes) -> int:
    """0 if it is none."""
    if not isinstance(value, str | bytes):
        return int(value) if 0 < value < 2**48 else 0
    with suppress(ValueError):
        return parse_sender(value if isinstance(value, str) else value.decode())
    return 0


def _board_name(value: float | str | bytes) -> str:
    name = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if name == "nan" else name.removesuffix(".0")
