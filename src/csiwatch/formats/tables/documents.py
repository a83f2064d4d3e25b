"""JSON documents, and the records of any format. Objects become rows, and their keys columns."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.datasets.containers import Variable
from csiwatch.formats.tables.blocks import Block, Sheet, from_rows
from csiwatch.formats.tables.cells import Cells
from csiwatch.formats.tables.columns import Columns

Record = dict[str, Any]
"""An object without objects in it: their keys are joined with dots."""

LARGEST_DOCUMENT = 1 << 28
HEAD_RECORDS = 500

_DOCUMENT = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*[\[{]|\{\s*\n\s*"|\{[^\r\n]*\s*\Z)')
_DOCUMENT_LOOK = 1 << 18  # a longer line that starts an object is taken for a whole document
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_PACKETS = re.compile("csi|node|frame|packet|sample|data|record")
_BLOCK_RECORDS, _MOST_KEYS, _DEEPEST = 2000, 5000, 8

decode = json.JSONDecoder().raw_decode


def open_document(file: IO[bytes]) -> Sheet | dict[str, Variable] | None:
    """A sheet if the file is one document of many packets, or else the arrays that it holds."""
    file.seek(0)
    if not _DOCUMENT.match(file.read(_DOCUMENT_LOOK)):
        return None
    if file.seek(0, 2) > LARGEST_DOCUMENT:
        raise InputError(
            f"a JSON document may have {LARGEST_DOCUMENT >> 20} MiB; write one packet a line"
        )
    file.seek(0)
    text, at, found = file.read().decode("utf-8-sig", "replace"), 0, list[Record]()
    try:
        while (at := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decode(text, at)
            found += records(_rows_of_frame(value) or value)
    except (ValueError, RecursionError):
        return None
    arrays = _arrays(found[0]) if len(found) == 1 else {}
    if any(len(array.shape) > 1 for array in arrays.values()):
        return arrays
    keys, starts = keys_of(found), range(0, len(found), _BLOCK_RECORDS)

    def blocks(columns: Columns) -> Iterator[Block]:
        return (from_records(found[at : at + _BLOCK_RECORDS], keys, columns) for at in starts)

    return Sheet("json", rows_of(found[:HEAD_RECORDS], keys), keys, blocks)


def keys_of(found: list[Record]) -> list[str]:
    """The columns of a table that starts with these records."""
    return [*dict.fromkeys(chain.from_iterable(found[:HEAD_RECORDS]))][:_MOST_KEYS] or [""]


def rows_of(found: list[Record], keys: list[str]) -> Iterator[Cells]:
    return ([*map(record.get, keys)] for record in found)


def from_records(found: list[Record], keys: list[str], columns: Columns) -> Block:
    return from_rows([*rows_of(found, keys)], columns)


def records(value: Any, prefix: str = "") -> list[Record]:
    """One record, or one for each item of a list of packets, with the keys around that list."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [record for item in value for record in records(item, prefix)]
    if not isinstance(value, dict) or prefix.count(".") > _DEEPEST:
        return [{prefix.rstrip(".") or "csi": value}]
    flat: Record = {}
    packets: list[Record] = []
    for key, item in value.items():
        is_objects = type(item) is list and item and type(item[0]) is dict
        if not (is_objects or type(item) is dict):
            flat[prefix + key] = item
        elif is_objects and _are_subcarriers(item):
            flat |= {f"{prefix}{key}.{part}": [it.get(part) for it in item] for part in item[0]}
        else:
            inner = records(item, f"{prefix}{key}.")
            if len(inner) == 1:
                flat |= inner[0]
            elif _PACKETS.search(key.lower()) or not (packets or prefix):
                packets = inner
    return [flat | packet for packet in packets] if packets else [flat]


def _rows_of_frame(value: Any) -> list[Record]:
    """Those of a pandas frame that was saved by column, as it is by default, or split."""
    if not isinstance(value, dict):
        return []
    if isinstance(names := value.get("columns"), list) and isinstance(value.get("data"), list):
        rows = (row for row in value["data"] if isinstance(row, list))
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if all(isinstance(column, dict) and "".join(column).isdigit() for column in value.values()):
        return [
            {name: value[name].get(row) for name in value} for row in next(iter(value.values()), ())
        ]
    return []


def _are_subcarriers(objects: list[Any]) -> bool:
    """As in `[{"real": 3, "imag": -4}, ...]`."""
    small = len(objects[0]) < 8 and all(isinstance(it, int | float) for it in objects[0].values())
    return small and all(isinstance(it, dict) for it in objects)


def _arrays(record: Record) -> dict[str, Variable]:
    arrays = {}
    for key, value in record.items():
        with suppress(ValueError):
            if not (array := np.array(value)).dtype.hasobject:
                arrays[key] = Variable.of(array)
    return arrays
