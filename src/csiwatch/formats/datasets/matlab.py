"""The arrays in a MATLAB file of version 5 to 7.

SciPy's `loadmat` crashes the process on some damaged files, so the few parts needed are here.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csiwatch.arrays import join_padded
from csiwatch.formats.scratch import check_expansion, most_unpacked

_HEADER = 128
_COMPRESSED = 15
_CELL, _STRUCT, _TEXT, _NUMBERS = 1, 2, 4, range(6, 16)
_COMPLEX = 0x800
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_TYPES |= {16: "u1", 17: "u2", 18: "u4"}  # text
_MOST_PADDING = 16


def arrays_in(data: bytes) -> Iterator[tuple[str, NDArray[Any]]]:
    """Fields of structs are named `struct.field`. A list of packets is stacked into one array."""
    order = "<" if data[_HEADER - 2 : _HEADER] == b"IM" else ">"
    for kind, body in _elements(memoryview(data)[_HEADER:], order):
        if kind == _COMPRESSED:
            unpacked = zlib.decompressobj().decompress(body, most_unpacked(len(body)) + 1)
            check_expansion(len(body), len(unpacked))
            kind, body = next(_elements(memoryview(unpacked), order))
        yield from _flattened(*_matrix(body, order))


def text_rows(codes: NDArray[Any]) -> NDArray[np.str_]:
    """A matrix of characters as one string for each row."""
    return np.array(["".join(map(chr, row)).rstrip() for row in np.atleast_2d(codes).tolist()])


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        start, at = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        if kind >> 16:  # up to four bytes share the tag's room
            size, kind = divmod(kind, 1 << 16)
            start, at = start - 4, start
        if start + size > len(data):
            raise ValueError("an element goes past its end")
        yield kind, data[start : start + size]


def _matrix(body: memoryview, order: str) -> tuple[str, Any]:
    """A name, and an array, a list of cells or of structs as dicts, or `None`."""

    def numbers(element: tuple[int, memoryview]) -> NDArray[Any]:
        return np.frombuffer(element[1], order + _TYPES[element[0]])

    elements = list(_elements(body, order))
    flags = int(numbers(elements[0])[0]) if elements else 0
    if (form := flags & 0xFF) not in (_CELL, _STRUCT, _TEXT, *_NUMBERS):
        return "", None
    _, shape, (_, raw_name), *content = elements
    name = bytes(raw_name).decode()
    if form == _CELL:
        return name, [_matrix(cell, order)[1] for _, cell in content]
    if form == _STRUCT:
        fields = np.frombuffer(content[1][1], f"S{numbers(content[0])[0]}").astype(str).tolist()
        values = [_matrix(value, order)[1] for _, value in content[2:]]
        starts = range(0, len(values), max(len(fields), 1))
        return name, [
            dict(zip(fields, values[at : at + len(fields)], strict=True)) for at in starts
        ]
    array = numbers(content[0])
    if form == _TEXT:
        return name, text_rows(array.reshape((numbers(shape)[0] or 1, -1), order="F"))
    if flags & _COMPLEX:
        array = array.astype(np.complex64)
        array.imag = numbers(content[1])
    return name, array.reshape(numbers(shape), order="F")


def _flattened(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, np.ndarray):
        yield name, value
    if not isinstance(value, list):
        return
    items = [item[0] if isinstance(item, list) and len(item) == 1 else item for item in value]
    items = [item for item in items if item is not None and getattr(item, "size", True)]
    if items and all(isinstance(item, dict) for item in items):
        for field in items[0]:
            yield from _flattened(f"{name}.{field}", [item.get(field) for item in items])
    elif len(items) == 1:
        yield from _flattened(name, items[0])
    elif items and all(isinstance(it, np.ndarray) for it in items):
        yield from _flattened(name, _stacked(items))


def _stacked(packets: list[NDArray[Any]]) -> NDArray[Any] | None:
    """Packets with fewer antennas or streams than others are padded with zeros."""
    shapes = {packet.shape for packet in packets}
    if len({(len(shape), max(shape)) for shape in shapes}) > 1:
        return None
    widest = np.max([*shapes], axis=0)
    if len(packets) * widest.prod(dtype=float) > _MOST_PADDING * sum(it.size for it in packets):
        return None
    return join_padded([packet[None] for packet in packets])
