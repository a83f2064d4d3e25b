"""CSV and similar tables, parsed once into a temporary array."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import islice
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.datasets.axes import NAMES
from csiwatch.formats.datasets.cells import Cells, split
from csiwatch.formats.datasets.columns import Columns, find_columns
from csiwatch.formats.datasets.containers import Variable, mapped
from csiwatch.formats.datasets.names import SUMMARY, is_clock_name
from csiwatch.formats.records import REPEATS, Integers
from csiwatch.formats.scratch import pieces, scratch_file
from csiwatch.formats.senders import parse_sender
from csiwatch.recording import Source

_LONGEST_LINE = 1 << 24
# A spreadsheet shortens a time with a fraction to its minutes and seconds.
_TIME_OF_DAY = re.compile(
    r"(?:(\d\d?):|(?=\d+:\d+\.))(\d\d?):(\d\d(?:\.\d+)?) ?([ap]m)?$", re.IGNORECASE
)
_MOST_SUMMARY_ROWS = 8
_PACKET_NAME = re.compile("packet|pkt|frame|sample|t#")


class Table(NamedTuple):
    variables: dict[str, Variable]
    source: Source
    axes: str | None
    """`None` if neither the user nor the header says whether a row is a packet."""


def open_table(
    file: IO[bytes], resources: ExitStack, *, variable: str | None, axes: str | None
) -> Table | None:
    """`None` if the file is no table of many numbers."""
    file.seek(0)
    start = file.seek(len(codecs.BOM_UTF8) * (file.read(3) == codecs.BOM_UTF8))
    columns = find_columns(b"".join(islice(_whole_lines(file), 2)), variable=variable)
    if columns is None:
        return None
    file.seek(start + columns.offset)
    rows = _Rows(columns, scratch_file(resources))
    for block in _whole_lines(file):
        rows.add(split(block, columns.separator))
    return rows.table(axes)


def _whole_lines(file: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces(file):
        rest += piece
        if end := max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1:
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > _LONGEST_LINE:
            raise InputError(f"it has a line longer than {_LONGEST_LINE >> 20} MiB")
    yield rest


class _Rows:
    def __init__(self, columns: Columns, store: IO[bytes]) -> None:
        self._columns, self._store = columns, store
        self._type = np.dtype(np.complex64 if columns.complex_cells else np.float32)
        self._timed = any(map(is_clock_name, columns.beside))
        self._beside: list[NDArray[np.float64]] = []
        self._previous: tuple[bytes, bytes] | None = None
        self._skipped: Counter[str] = Counter()

    def add(self, cells: Cells) -> None:
        columns = self._columns
        has_numbers = cells.numbers_in_lines() > 0  # unlike an empty row or a repeated header
        firsts = cells.firsts[:-1][has_numbers & (np.diff(cells.firsts) == columns.count)]
        self._skipped["damaged rows"] += int(has_numbers.sum()) - len(firsts)
        last = firsts[-_MOST_SUMMARY_ROWS:]
        summaries = [first for first in last if SUMMARY.fullmatch(cells.text(first))]
        self._skipped["summary rows"] += len(summaries)
        firsts = firsts[~np.isin(firsts, summaries)] if summaries else firsts
        values = cells.values if columns.complex_cells else cells.values.real
        with np.errstate(over="ignore"):
            csi = values.astype(self._type)[firsts[:, None] + columns.csi.ravel()]
        beside = np.empty((len(firsts), len(columns.beside)))
        for at, (name, column) in enumerate(columns.beside.items()):
            parse = parse_sender if name == "sender" else _seconds
            beside[:, at] = _column(cells, firsts + column, parse)
        if self._timed and len(csi):
            new = np.r_[True, (beside[1:] != beside[:-1]).any(axis=1)]
            new[1:] |= (csi[1:] != csi[:-1]).any(axis=1)
            new[0] = (csi[0].tobytes(), beside[0].tobytes()) != self._previous
            self._previous = csi[-1].tobytes(), beside[-1].tobytes()
            self._skipped[REPEATS] += len(new) - int(new.sum())
            csi, beside = csi[new], beside[new]
        self._store.write(csi.tobytes())
        self._beside.append(beside)

    def table(self, axes: str | None) -> Table:
        self._store.flush()
        beside, columns = np.concatenate(self._beside), self._columns
        if self._skipped["damaged rows"] > 2 * len(beside):
            raise InputError("it is a table, but most of its rows differ in length")
        shape = columns.csi.shape if columns.csi.shape[-1] == 2 else columns.csi.shape[:-1]
        variables = dict(zip(columns.beside, map(Variable.of, beside.T), strict=True))
        variables[f"csi.{columns.name}"] = mapped(self._store, (len(beside), *shape), self._type)
        named = columns.name.strip("#") and not _PACKET_NAME.match(columns.name)
        if columns.beside or (named and not axes):
            axes = ",".join(NAMES[: 1 + len(shape)])
        return Table(variables, Source("table", skipped=self._skipped), axes)


def _column(cells: Cells, which: Integers, parse: Callable[[str], float]) -> NDArray[np.float64]:
    """The numbers in these cells, with `parse` for those that are text."""
    values = cells.values.real[which]
    for at in np.flatnonzero(np.isnan(values)):
        with suppress(ValueError, OverflowError):
            values[at] = parse(cells.text(which[at]))
    return np.asarray(values)


def _seconds(cell: str) -> float:
    """An ISO date, in UTC unless it says otherwise, or else the time of day."""
    if ":" not in cell:
        return np.nan
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        if not (match := _TIME_OF_DAY.search(cell.replace(",", "."))):
            raise
        hours = int(match[1] or 0)
        if match[4]:
            hours = hours % 12 + 12 * (match[4].lower() == "pm")
        return 3600 * hours + 60 * int(match[2]) + float(match[3])
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
