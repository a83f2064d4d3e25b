"""CSV and similar tables, parsed once into a temporary array."""

import io
import re
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import chain, islice
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats import links
from csiwatch.formats.datasets.columns import Columns, find_columns, plain
from csiwatch.formats.datasets.containers import Variable, mapped
from csiwatch.formats.scratch import scratch_file
from csiwatch.recording import Source

_HEAD_LINES = 48
_BLOCK_CHARACTERS = 1 << 19
_LONGEST_LINE = 1 << 24
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:\.\d+)?)$")

Table = tuple[dict[str, Variable], Source, str | None]
"""The arrays, what was skipped, and the CSI's axes if the header shows them."""


def open_table(file: IO[bytes], resources: ExitStack, *, variable: str | None) -> Table | None:
    """`None` if the file is no table of many numbers."""
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    try:
        lines = filter(str.strip, iter(lambda: text.readline(_LONGEST_LINE), ""))
        head = list(islice(lines, _HEAD_LINES))
        columns = find_columns(head, variable=variable)
        if columns is None:
            return None
        parser = _Parser(columns, scratch_file(resources), header=head[: columns.first_row])
        rows = chain(head[columns.first_row :], lines)
        while block := list(islice(rows, _BLOCK_CHARACTERS // len(head[-1] + "\n" * 64) + 1)):
            parser.add(block)
        return parser.finish()
    finally:
        text.detach()


class _Parser:
    def __init__(self, columns: Columns, store: IO[bytes], *, header: list[str]) -> None:
        self._columns, self._store, self._header = columns, store, set(header)
        self._type = np.dtype(np.complex64 if columns.complex_cells else np.float32)
        self._row = np.dtype(
            [("csi", self._type, (columns.csi.size,)), ("beside", "U40", (len(columns.beside),))]
        )
        self._beside: list[NDArray[np.float64]] = []
        self._previous = np.zeros(1, self._row)
        self._skipped: Counter[str] = Counter()

    def add(self, lines: list[str]) -> None:
        separator, count = self._columns.separator, self._columns.count
        lines = [plain(line, separator) for line in lines if line not in self._header]
        lines = [line for line in lines if line.strip(separator + '\n "')]
        rows = self._parse([it for it in lines if '"' in it or it.count(separator) == count - 1])
        self._skipped["damaged rows"] += len(lines) - len(rows)
        if len(rows) and any(name not in ("rssi", "sender") for name in self._columns.beside):
            repeated = rows == np.concatenate([self._previous, rows[:-1]])
            self._skipped["repeated rows"] += int(repeated.sum())
            self._previous, rows = rows[-1:], rows[~repeated]
        self._store.write(rows["csi"].tobytes())
        beside = np.empty(rows["beside"].shape)
        for at, name in enumerate(self._columns.beside):
            beside[:, at] = _numbers(rows["beside"][:, at], addresses=name == "sender")
        self._beside.append(beside)

    def finish(self) -> Table:
        self._store.flush()
        beside, columns = np.concatenate(self._beside), self._columns
        if not len(beside):
            raise InputError("it is a table, but none of its rows is whole")
        shape = columns.csi.shape if columns.csi.shape[-1] == 2 else columns.csi.shape[:-1]
        variables = {
            name: Variable.of(_filled(beside[:, at])) for at, name in enumerate(columns.beside)
        }
        csi = mapped(self._store, (len(beside), *shape), self._type)
        variables[f"csi.{columns.name}"] = csi
        axes = ",".join(("time", "subcarrier", "rx", "tx", "part")[: len(csi.shape)])
        named = bool(columns.name.strip("#") or columns.beside)
        return variables, Source("table", skipped=self._skipped), axes if named else None

    def _parse(self, lines: list[str]) -> NDArray[Any]:
        """The rows that are whole. Halving finds the few that are not."""
        if not lines:
            return np.zeros(0, self._row)
        wanted = [*self._columns.csi.ravel().tolist(), *self._columns.beside.values()]
        try:
            rows: NDArray[Any] = np.loadtxt(
                lines,
                self._row,
                comments=None,
                delimiter=self._columns.separator,
                quotechar='"',
                usecols=wanted,
                ndmin=1,
            )
            if len(rows) == len(lines):  # or else a stray quote has joined some
                return rows
        except ValueError:
            pass
        halves = (lines[: len(lines) // 2], lines[len(lines) // 2 :]) if lines[1:] else ([],)
        return np.concatenate([self._parse(half) for half in halves])


def _numbers(cells: NDArray[np.str_], *, addresses: bool) -> NDArray[np.float64]:
    try:
        return cells.astype(float)
    except ValueError:
        parse = links.parse_sender if addresses else _seconds
        values = np.full(len(cells), np.nan)
        for at, cell in enumerate(cells.tolist()):
            try:
                values[at] = parse(cell.strip())
            except (ValueError, OverflowError):
                continue
        return values


def _seconds(cell: str) -> float:
    """A number, an ISO date (in UTC unless it says otherwise), or a time of day."""
    if ":" not in cell:
        return float(cell)
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        if not (match := _TIME_OF_DAY.search(cell)):
            raise
        return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3])
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _filled(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A few cells that cannot be read take the value above them."""
    known = np.isfinite(values)
    if known.all() or known.mean() < 0.9:
        return values
    return np.asarray(values[known][np.maximum(known.cumsum() - 1, 0)])
