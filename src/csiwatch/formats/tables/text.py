"""CSV and its like. Arrow reads the regular blocks, and the `csv` module all others."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO, Any

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.datasets.names import SUMMARY
from csiwatch.formats.tables.arrow import from_batch, read_blocks
from csiwatch.formats.tables.beside import LABELS
from csiwatch.formats.tables.blocks import MOST_SUMMARY_ROWS, Block, Sheet, from_rows
from csiwatch.formats.tables.cells import Cells
from csiwatch.formats.tables.columns import Columns
from csiwatch.formats.tables.header import count_numbers

_SEPARATORS = ("\t", ";", ",", "|", " ")
_BLOCK_BYTES = 1 << 20
_LONGEST_LINE = 1 << 24
_HEAD_LINES, _TRIAL_LINES, _TRIAL_CHARACTERS = 2000, 7, 1 << 12
_MOST_ARROW_COLUMNS = 2500  # it spends more time on each column than on a few rows
_LIST = re.compile(r'\[(?:[^\[\]"]{8,}|(?:\[[^\[\]"]*\][, ]*)+)\]')
_WRAPPED_LIST = re.compile(rb'"\[[-+.\dej ]{50,80}\r?\n +-?\d')
_SHORTENED = re.compile(r"[\d.j],? +\.\.\.,? +-?\d")
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_WRAP = re.compile(rb"\r?\n +(?=[-\d])")


def whole_lines(file: IO[bytes]) -> Iterator[bytes]:
    """The file in blocks that end with a line, and not in a list that NumPy has wrapped."""
    file.seek(0)
    rest, wrapped = b"", None
    while piece := file.read(_BLOCK_BYTES):
        rest += piece if wrapped is not None else piece.removeprefix(b"\xef\xbb\xbf")
        wrapped = bool(_WRAPPED_LIST.search(rest)) if wrapped is None else wrapped
        rest = _WRAP.sub(b" ", rest) if wrapped else rest
        certain = len(rest.rstrip()) if wrapped else len(rest)
        if end := (rest.rfind(b"\n", 0, certain) + 1 or rest.rfind(b"\r", 0, certain - 1) + 1):
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > _LONGEST_LINE:
            raise InputError(f"it has a line longer than {_LONGEST_LINE >> 20} MiB")
    yield rest


def head_lines(file: IO[bytes]) -> list[str]:
    """Enough of the first lines to pass a title or boot text."""
    blocks = whole_lines(file)
    lines = next(blocks).splitlines()
    if len(lines) < 100:
        lines += next(blocks, b"").splitlines()
    return [line.decode(errors="replace") for line in lines[:_HEAD_LINES]]


def open_text(file: IO[bytes], lines: list[str]) -> Sheet | None:
    """`lines` are its `head_lines`."""
    if sum(bool(_SHORTENED.search(line)) for line in lines[:9]) > 1:
        raise InputError("NumPy shortened its lists to '...'; save each row with .tolist()")
    if not (separator := _separator(lines)):
        return None
    head = (_split(line, separator) for line in lines)
    return Sheet("table", head, None, partial(_blocks, file, separator))


def _separator(lines: list[str]) -> str | None:
    """The one that gives the most numbers in some lines from all over the head."""
    ends = np.cumsum([0, *map(len, lines)])[1:]
    picks = np.searchsorted(ends, np.linspace(0.1, 0.9, _TRIAL_LINES) * ends.max(initial=0))
    trial = [lines[at] for at in sorted({*picks.tolist()}) if lines]
    trial = [line if "[" in line else line[:_TRIAL_CHARACTERS] for line in trial]

    def worth(separator: str) -> tuple[float, int]:
        rows = [_split(line, separator) for line in trial]
        # With the wrong one, the rest of a line passes for a list, and a decimal for two numbers.
        bare_lists = sum(len(cell) > 80 and "[" not in cell for row in rows for cell in row)
        found = sum(map(count_numbers, rows)) - 1.5 * bare_lists
        # Spaces also occur within cells and after commas, so they must do clearly better.
        return found * (0.8 if separator == " " else 1), sum(map(len, rows))

    present = [mark for mark in _SEPARATORS if any(mark in line for line in trial)]
    return max(present, key=worth, default=None) if len(present) != 1 else present[0]


def _split(line: str, separator: str) -> Cells:
    """Each line on its own, so that a quote which is never closed costs no other row."""

    def quoted(match: re.Match[str]) -> str:
        before = line[: match.start()]
        if before.count('"') % 2:
            return match[0]
        joined = before.rstrip(" ")[-1:] not in ("", separator) and before[-1] != separator
        return f'{separator * joined}"{match[0]}"'

    line = line.strip(" ")
    if "[" in line and '"[' not in line:
        line = _LIST.sub(quoted, line)
    with suppress(csv.Error):  # a cell of over 128 KiB
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [line]


def _blocks(file: IO[bytes], separator: str, columns: Columns) -> Iterator[Block]:
    def line_by_line(data: bytes) -> Block:
        lines = (line.decode(errors="replace") for line in data.splitlines())
        return from_rows([_split(line, separator) for line in lines], columns)

    pieces = _below(whole_lines(file), columns.header.first_row)
    if (columns.complex_cells and not columns.listed) or columns.width > _MOST_ARROW_COLUMNS:
        return map(line_by_line, pieces)
    return read_blocks(pieces, _ArrowReader(separator, columns).read, line_by_line)


def _below(pieces: Iterator[bytes], above: int) -> Iterator[bytes]:
    """Without the first `above` lines."""
    for data in pieces:
        lines = [*islice(_LINE.finditer(data), above)]
        above -= len(lines)
        yield data[lines[-1].end() :] if lines else data


def _count_lines(data: bytes) -> int:
    """As `len(data.splitlines())`, several times faster."""
    text = np.frombuffer(data, np.uint8)
    feeds, returns = text == ord("\n"), text == ord("\r")
    return 1 + int(np.count_nonzero(feeds[:-1] | (returns[:-1] & ~feeds[1:])))


class _ArrowReader:
    """Reads blocks in which each line is a packet, whose CSI columns hold what they should."""

    def __init__(self, separator: str, columns: Columns) -> None:
        import pyarrow
        from pyarrow import csv as arrow_csv

        self._separator, self._columns = separator, columns
        self._names = [*map(str, range(columns.width))]
        self._csi = [self._names[column] for column in columns.csi.flat]
        first = next(row for row in columns.header.sample if len(row) == columns.width)
        text = "".join(first[column] for column in columns.csi.ravel().tolist())
        beside = {}
        for name, column in columns.beside.items():
            numeric = name not in LABELS and count_numbers([first[column]])
            beside[self._names[column]] = pyarrow.float64() if numeric else pyarrow.string()
        kinds = [pyarrow.string() if columns.listed else pyarrow.float64()]  # faster than float32
        if not (columns.listed or {*text} & {*".,"}):
            kinds.insert(0, pyarrow.int16())  # whole numbers are read faster as such
        self._conversions = [
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(self._csi, kind) | beside,
                include_columns=[*self._csi, *beside],
                null_values=[""],
                decimal_point="," if "," in text and not columns.listed else ".",
            )
            for kind in kinds
        ]

    def read(self, data: bytes) -> Block | None:
        if self._ends_in_summary(data) or not (table := self._table(data)):
            return None
        if b'"' in data and len(table) != _count_lines(data):
            return None  # an open quote has swallowed lines
        (batch,) = table.combine_chunks().to_batches()
        if all(batch[name].null_count for name in self._csi):
            return None  # it may have empty rows
        return from_batch(batch, self._columns, self._names)

    def _table(self, data: bytes) -> Any:
        import pyarrow
        from pyarrow import csv as arrow_csv

        whole = arrow_csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=self._names
        )
        split = arrow_csv.ParseOptions(delimiter=self._separator)
        for conversion in self._conversions:
            with suppress(pyarrow.ArrowInvalid):
                return arrow_csv.read_csv(pyarrow.BufferReader(data), whole, split, conversion)
        return None

    def _ends_in_summary(self, data: bytes) -> bool:
        last = data[-32 * MOST_SUMMARY_ROWS * self._columns.width :].splitlines()
        starts = (line[:40].decode(errors="replace") for line in last[-2 * MOST_SUMMARY_ROWS :])
        return any(SUMMARY.fullmatch(it.partition(self._separator)[0].strip('" ')) for it in starts)
