"""Workbooks of Excel and LibreOffice. A sheet is turned into CSV, and read as that would be."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from csiwatch.errors import InputError
from csiwatch.formats.datasets.containers import damage_reported
from csiwatch.formats.datasets.names import AMPLITUDE, PHASE, RAW_CSI, only_one
from csiwatch.formats.tables.header import find_header

MOST_CELLS = 50_000_000
"""In a sheet, which is held in memory whole."""

_OLD_EXCEL = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_PARTS = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_BYTES_A_CELL = 40
_HEAD_ROWS = 50


def is_workbook(file: IO[bytes], head: bytes) -> bool:
    if not head.startswith(b"PK\3\4"):
        return head.startswith(_OLD_EXCEL)
    with damage_reported(), zipfile.ZipFile(file) as archive:
        if not {*_PARTS} & {*archive.namelist()}:
            return False
        for member in archive.infolist():
            with archive.open(member) as part:
                extent = _EXTENT.search(part.read(1 << 12))
            if max(_cells(extent), member.file_size // _BYTES_A_CELL) > MOST_CELLS:
                raise InputError(f"a sheet may span {MOST_CELLS:,} cells; save this one as CSV")
    return True


def as_csv(file: IO[bytes], variable: str | None) -> tuple[Iterator[bytes], str | None]:
    """The lines of the sheet that has the CSI, and `variable` unless it named that sheet."""
    from python_calamine import CalamineWorkbook

    file.seek(0)
    with damage_reported():
        book = CalamineWorkbook.from_filelike(file)
        if variable in book.sheet_names:
            return _lines(book.get_sheet_by_name(variable)), None
        names = book.sheet_names
        if len(names) > 1:
            names = [name for name in names if _is_table(book.get_sheet_by_name(name))] or names[:1]
        name = only_one(
            names,
            lambda name: not PHASE.search(name),
            AMPLITUDE.search,
            lambda name: RAW_CSI.search(name.lower()),
            could="be in the sheet",
        )
        return _lines(book.get_sheet_by_name(name)), variable


def _cells(extent: re.Match[bytes] | None) -> int:
    if not extent:
        return 0
    columns = sum((letter - ord("@")) * 26**at for at, letter in enumerate(extent[1][::-1]))
    return int(columns * int(extent[2]))


def _rows(sheet: Any) -> Iterator[list[str]]:
    """As a spreadsheet shows them, with no fraction on whole numbers."""
    for row in sheet.iter_rows() if sheet.height else ():
        yield [str(it).removesuffix(".0") if isinstance(it, float) else str(it) for it in row]


def _is_table(sheet: Any) -> bool:
    return find_header(islice(_rows(sheet), _HEAD_ROWS), None) is not None


def _lines(sheet: Any) -> Iterator[bytes]:
    with damage_reported():
        for row in _rows(sheet):
            csv.writer(line := io.StringIO()).writerow(cell.replace("\n", " ") for cell in row)
            yield line.getvalue().encode()
