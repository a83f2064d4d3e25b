"""The list of numbers that ends a line of an ESP32, in decimals or in Base64."""

import re
from binascii import a2b_base64
from collections.abc import Callable
from functools import partial

import numpy as np

from csiwatch.compiled import helper, kernel
from csiwatch.formats import records as r
from csiwatch.formats.records import Bytes, Integers, Parts, u8

_MINUS, _ZERO = b"-0"


@helper
def next_number(data: Bytes, at: int) -> tuple[int, int]:
    """The offset after the next number of a list that has one, and its value."""
    while np.uint8(u8(data, at) - _ZERO) > 9:
        at += 1
    sign, value = 1 - 2 * (u8(data, at - 1) == _MINUS), 0
    while np.uint8(u8(data, at) - _ZERO) <= 9:
        value = 10 * value + u8(data, at) - _ZERO
        at += 1
    return at, sign * value


def _unpack_numbers(
    read: Callable[[Bytes, Integers, Integers, Parts, Parts], None],
    data: Bytes,
    rows: Integers,
    positions: Integers,
    parts: Parts,
) -> None:
    read(data, rows, positions, parts, np.empty(2 * positions[positions.argmax()] + 2, np.float32))


@kernel(allocates=False)
def _read_list(
    data: Bytes, rows: Integers, positions: Integers, parts: Parts, numbers: Parts
) -> None:
    for index in range(len(rows)):
        at = rows[index, r.VALUES]
        for number in range(len(numbers)):
            at, numbers[number] = next_number(data, at)
        _place(numbers, positions, parts, rows[index, r.PACKET])


@kernel(allocates=False)
def _read_words(
    data: Bytes, rows: Integers, positions: Integers, parts: Parts, numbers: Parts
) -> None:
    for index in range(len(rows)):
        at = rows[index, r.VALUES]
        for number in range(len(numbers)):
            at, low = next_number(data, at)
            at, high = next_number(data, at)
            numbers[number] = (high << 60 >> 52) | low & 0xFF
        _place(numbers, positions, parts, rows[index, r.PACKET])


@helper
def _place(numbers: Parts, positions: Integers, parts: Parts, packet: int) -> None:
    for subcarrier in range(len(positions)):
        at, to = 2 * positions[subcarrier], 2 * (packet * len(positions) + subcarrier)
        parts.flat[to], parts.flat[to + 1] = numbers.flat[at + 1], numbers.flat[at]


def unpack_base64(data: Bytes, rows: Integers, positions: Integers, parts: Parts) -> None:
    for start, end, packet in rows[:, [r.VALUES, r.END, r.PACKET]].tolist():
        text = re.sub(rb"[^A-Za-z0-9+/]", b"A", data[start:end].tobytes())
        numbers = np.frombuffer(a2b_base64(text + b"A" * (-len(text) % 4)), np.int8)
        parts[packet, :, 0, 0] = numbers[2 * positions + 1]
        parts[packet, :, 0, 1] = numbers[2 * positions]


unpack_list = partial(_unpack_numbers, _read_list)
unpack_words = partial(_unpack_numbers, _read_words)
