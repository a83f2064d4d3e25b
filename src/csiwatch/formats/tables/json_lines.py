"""JSON with one object a line. Arrow reads the regular blocks, and the `json` module all others."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from csiwatch.formats.tables.arrow import from_batch, read_blocks
from csiwatch.formats.tables.beside import LABELS
from csiwatch.formats.tables.blocks import DAMAGED, Block, Sheet
from csiwatch.formats.tables.columns import Columns
from csiwatch.formats.tables.documents import (
    HEAD_RECORDS,
    Record,
    decode,
    from_records,
    keys_of,
    records,
    rows_of,
)
from csiwatch.formats.tables.text import whole_lines


def open_lines(file: IO[bytes], lines: list[str]) -> Sheet | None:
    """`lines` are its first ones. Text before an object, such as a prefix, is passed over."""
    objects = (line for line in lines if "{" in line and ('{"' in line or '{ "' in line))
    if 2 * sum(map(len, objects)) <= sum(map(len, lines)):
        return None
    head = [*islice(chain.from_iterable(map(_line_records, lines)), HEAD_RECORDS)]
    keys = keys_of(head)
    return (
        Sheet("json", rows_of(head, keys), keys, partial(_blocks, file, keys))
        if any(head)
        else None
    )


def _blocks(file: IO[bytes], keys: list[str], columns: Columns) -> Iterator[Block]:
    def line_by_line(data: bytes) -> Block:
        lines = [line.decode(errors="replace") for line in data.splitlines()]
        found = [_line_records(line) for line in lines if line.strip(" \t[],")]
        block = from_records([*chain.from_iterable(found)], keys, columns)
        block.skipped[DAMAGED] += found.count([])
        return block

    if not (fields := _fields(keys, columns)):
        return map(line_by_line, whole_lines(file))
    return read_blocks(whole_lines(file), partial(_regular, fields, keys, columns), line_by_line)


def _line_records(line: str) -> list[Record]:
    """None for a damaged line, and an empty one for a line of other text."""
    if (start := line.find("{")) < 0:
        return [{}]
    with suppress(ValueError, RecursionError):
        return records(decode(line, start)[0])
    return []


def _fields(keys: list[str], columns: Columns) -> dict[str, Any] | None:
    """The type of each key that is used, as the first packets show it; `None` if they do not."""
    labels, fields = {columns.beside.get(name) for name in LABELS}, {}
    csi: list[int] = columns.csi.ravel().tolist()
    for column in [*csi, *columns.beside.values()]:
        cell = next((row[column] for row in columns.header.sample if row[column] is not None), None)
        kind = _type_of(cell, is_label=column in labels)
        if kind is None or (
            column in csi and not columns.listed and type(cell) not in (int, float)
        ):
            return None
        fields[keys[column]] = kind
    return fields


def _type_of(cell: Any, *, is_label: bool) -> Any:
    import pyarrow

    if type(cell) is list and cell and not is_label:
        inner = _type_of(cell[0], is_label=False)
        return None if inner is None else pyarrow.list_(inner)
    kinds = {
        str: pyarrow.string(),
        int: pyarrow.int64() if is_label else pyarrow.float64(),
        float: pyarrow.float64(),
        bool: pyarrow.bool_(),
    }
    return kinds.get(type(cell))


def _nested(fields: dict[str, Any]) -> list[tuple[str, Any]]:
    """Keys with dots are objects in objects."""
    import pyarrow

    inner: dict[str, dict[str, Any]] = {}
    for key, kind in fields.items():
        outer, dot, rest = key.partition(".")
        if dot:
            inner.setdefault(outer, {})[rest] = kind
    plain = [(key, kind) for key, kind in fields.items() if "." not in key]
    return plain + [(key, pyarrow.struct(_nested(within))) for key, within in inner.items()]


def _regular(
    fields: dict[str, Any], keys: list[str], columns: Columns, data: bytes
) -> Block | None:
    """`None` unless each line is one object, with a value of the expected type for every field."""
    import pyarrow
    from pyarrow import json

    text = np.frombuffer(data, np.uint8)
    starts = np.r_[0, np.flatnonzero(text[:-1] == ord("\n")) + 1]
    if not data or (text[starts] != ord("{")).any():
        return None
    whole = json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    with suppress(pyarrow.ArrowException, UnicodeError):
        schema = pyarrow.schema(_nested(fields))
        used = json.ParseOptions(schema, unexpected_field_behavior="ignore")
        table = json.read_json(pyarrow.BufferReader(data), whole, used)
        while any(map(pyarrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        # A null may stand for a key that has a dot in its name, so the `json` module must look.
        if len(table) == len(starts) and not any(column.null_count for column in table.columns):
            return from_batch(table.combine_chunks().to_batches()[0], columns, keys)
    return None
