"""From a table's rows to the named arrays that any data set is read from."""

import re
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.datasets.axes import NAMES
from csiwatch.formats.datasets.containers import Dataset, Variable, mapped
from csiwatch.formats.datasets.names import AMPLITUDE, DECIBELS, LOGARITHM
from csiwatch.formats.datasets.origins import find_senders
from csiwatch.formats.records import OTHER_SUBCARRIERS
from csiwatch.formats.senders import Wanted
from csiwatch.formats.tables.blocks import DAMAGED, Sheet, from_rows
from csiwatch.formats.tables.cells import buffer
from csiwatch.formats.tables.columns import Columns, find_columns
from csiwatch.formats.tables.esp32_rows import FirstField
from csiwatch.formats.tables.header import Header, find_header
from csiwatch.formats.tables.store import Store, Stores
from csiwatch.recording import Source

_PACKET_NAME = re.compile("packet|pkt|frame|sample|t#")
_RANDOM_BYTE = 50  # the mean size of a byte that is part of a wider number is 64


def read_sheet(
    sheet: Sheet, resources: ExitStack, *, wanted: Wanted, variable: str | None, axes: str | None
) -> Dataset | None:
    """The packets of the shape that most of the wanted have; `None` if the sheet has no CSI."""
    if not (header := find_header(sheet.head, sheet.keys)):
        return None
    columns, first_field = _with_buffers(find_columns(header, variable=variable))
    stores = Stores(columns, first_field, resources)
    for block in sheet.blocks(columns):
        stores.add(block)
    shapes, skipped = [*stores.by_shape.values()], stores.skipped
    if not shapes or skipped[DAMAGED] > 2 * sum(map(len, shapes)):
        raise InputError("it is a table, but most of its rows differ in length")
    nodes, notes = stores.beside.nodes()

    def beside(store: Store) -> dict[str, Variable]:
        found = dict(zip(columns.beside, np.concatenate(store.beside).T, strict=True))
        if "node" in found:
            found["node"] = nodes[found["node"].astype(int)]
        return {name: Variable.of(values) for name, values in found.items()}

    def worth(store: Store) -> tuple[int, int]:
        senders, _ = find_senders(beside(store), len(store))
        return int(wanted.matches(senders).sum()), len(store)

    store = max(shapes, key=worth) if len(shapes) > 1 else shapes[0]
    skipped[OTHER_SUBCARRIERS] += sum(map(len, shapes)) - len(store)
    csi, axes = _array(store, columns, axes)
    variables = beside(store) | {f"csi.{columns.name} {_scale(header)}": csi}
    if codes := variables.get("label"):
        names = np.array([*stores.beside.packet_labels], object)
        variables["label"] = Variable(
            codes.shape, np.dtype(str), lambda part: names[codes.load(part).astype(int)]
        )
    return Dataset(
        variables, Source(sheet.format, skipped=skipped, notes=notes), axes, store.subcarriers
    )


def _with_buffers(columns: Columns) -> tuple[Columns, FirstField | None]:
    """Where the CSI is an ESP32's buffers, rows may differ in width."""
    positions, sample = columns.csi.ravel(), columns.header.sample
    if columns.complex_cells or len(positions) > len(columns.csi):
        return columns, None
    in_a_row = bool((np.diff(positions) == 1).all())
    stretching = replace(columns, stretches=in_a_row and not columns.listed)
    if first_field := FirstField.of(from_rows(sample, stretching).csi):
        return stretching, first_field
    cells = (row[positions[0]] for row in sample if len(row) == columns.width)
    if columns.listed and (raw := next(filter(None, map(buffer, cells)), None)):
        sizes = np.abs(np.frombuffer(raw, np.int8).astype(float))
        if max(sizes[::2].mean(), sizes[1::2].mean()) > _RANDOM_BYTE:
            raise InputError(f"the bytes in {columns.name!r} are not the signed pairs of an ESP32")
    return columns, None


def _scale(header: Header) -> str:
    """Words in a title or a description, such as `log10_amplitude`, that give the values' scale."""
    cells = (cell for row in header.top if row != header.row for cell in row[:64])
    texts = (cell for cell in cells if isinstance(cell, str) and len(cell) < 40)
    about = filter(AMPLITUDE.search, texts)
    return next((text for text in about if LOGARITHM.search(text) or DECIBELS.search(text)), "")


def _array(store: Store, columns: Columns, axes: str | None) -> tuple[Variable, str | None]:
    """The stored CSI and its axes, unless nothing says whether a row is a packet."""
    store.file.flush()
    if store.subcarriers is not None:
        return mapped(store.file, (len(store), *store.shape), store.dtype), "time,subcarrier"
    if columns.listed:
        shape = tuple(size for size in store.shape if size > 1)
    else:
        shape = columns.csi.shape if columns.csi.shape[-1] == 2 else columns.csi.shape[:-1]
    csi = mapped(store.file, (len(store), *shape), store.dtype)
    if len(store.shape) > 1:
        return csi, axes or _nested_axes(csi)
    named = columns.name.strip("#") and not _PACKET_NAME.match(columns.name)
    return csi, ",".join(NAMES[: len(csi.shape)]) if columns.beside or (
        named and not axes
    ) else axes


def _nested_axes(csi: Variable) -> str:
    """Of lists of lists: the longest are subcarriers, and pairs of signed numbers are complex."""
    shape = csi.shape[1:]
    first = csi.load((slice(32), *[slice(None)] * len(shape)))
    names = {int(np.argmax(shape)): "subcarrier"}
    if 2 in shape and first.dtype.kind == "f" and (first < 0).mean() > 0.1:
        names[len(shape) - 1 - shape[::-1].index(2)] = "part"
    others = iter(NAMES[2:])
    return ",".join(["time", *(names.get(axis) or next(others) for axis in range(len(shape)))])
