"""Telling which kind of table a file is."""

from contextlib import ExitStack
from typing import IO

from csiwatch.errors import InputError
from csiwatch.formats.datasets.choice import choose_csi
from csiwatch.formats.datasets.containers import Dataset
from csiwatch.formats.options import ReadOptions
from csiwatch.formats.senders import Wanted
from csiwatch.formats.tables.blocks import Sheet
from csiwatch.formats.tables.documents import open_document
from csiwatch.formats.tables.json_lines import open_lines
from csiwatch.formats.tables.packets import read_sheet
from csiwatch.formats.tables.parquet import open_parquet
from csiwatch.formats.tables.text import head_lines, open_text
from csiwatch.recording import Source

PARQUET_MAGIC = b"PAR1"


def open_table(
    file: IO[bytes], resources: ExitStack, options: ReadOptions, wanted: Wanted
) -> Dataset | None:
    """The CSI and what stands beside it; `None` if the file is no table."""
    variable, axes = options.get("variable"), options.get("axes")
    file.seek(0)
    sheet = open_parquet(file) if file.read(4) == PARQUET_MAGIC else open_document(file)
    if isinstance(sheet, dict):
        name, csi = choose_csi(sheet, variable)
        vectors = {key: it for key, it in sheet.items() if len(it.shape) < 2}
        return Dataset(vectors | {name: csi}, Source("json"), axes)
    if not (sheet := sheet or _open_lines(file)):
        return None
    table = read_sheet(sheet, resources, wanted=wanted, variable=variable, axes=axes)
    if table is None and sheet.keys:
        listed = ", ".join(sheet.keys[:12])
        raise InputError(f"none of its fields holds the CSI of a packet; they are {listed:.200}")
    return table


def _open_lines(file: IO[bytes]) -> Sheet | None:
    lines = head_lines(file)
    return open_lines(file, lines) or open_text(file, lines)
