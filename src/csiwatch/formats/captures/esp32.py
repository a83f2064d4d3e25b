"""The text that ESP32 boards print: ESP32-CSI-Tool, esp-csi and its radar console.

The variants differ in their columns, but all have the form `CSI_DATA, ..., MAC, numbers, list`.
"""

import re
from typing import Any

import numpy as np

from csiwatch.compiled import helper, kernel
from csiwatch.formats import ofdm
from csiwatch.formats import records as r
from csiwatch.formats.captures import esp32_buffer
from csiwatch.formats.captures.esp32_buffer import ASCENDING, FIRST_WORD, FLAGS_END
from csiwatch.formats.captures.esp32_lists import (
    next_number,
    unpack_base64,
    unpack_list,
    unpack_words,
)
from csiwatch.formats.records import Bytes, Format, Integers, Layout, u8

_MARKER = int.from_bytes(b"CSI_DATA", "little")
# Nothing is tried twice, so that text full of false markers is passed over quickly.
_RECORD = re.compile(
    rb'CSI_DATA"?(?:%b)[" ]*+(?:\[|[A-Za-z0-9+/]{32})'
    % b"|".join(
        rb"[S](?>[^\n]{0,90}?(?:[0-9A-Fa-f]{2}:){5})(?:[^S\n\[]{0,24}+[S]){12}"
        rb"(?:(?:[^S\n\[]{0,24}+[S]){10,12})?".replace(b"S", separator)
        for separator in (b",", b";", b"\t", b"|")
    )
)
_UNIX_TIME = re.compile(rb"(?<![\d.])[12]\d{9}(?:\.\d+)?(?![\d.])")
_LONGEST_LINE = 1 << 14
_NEWLINE, _RETURN, _SPACE, _QUOTE, _COMMA, _MINUS, _DOT, _ZERO, _COLON, _OPEN, _CLOSE = (
    b'\n\r ",-.0:[]'
)
_TAB, _SEMICOLON, _EQUALS = b"\t;="

# How many columns each variant has between the address and the list.
_NEW_CHIPS, _ESP_CSI, _CSI_TOOL, _RADAR = 11, 21, 22, 23
_REAL_TIMESTAMP = 20  # the only column that may have a fraction

# A layout's code is that of its block, plus these.
_BASE64, _WORDS = FLAGS_END, 2 * FLAGS_END

_WORD_PAIRS = 26  # a C5 fills the 106 bytes of a legacy frame with this many pairs of 12 bits


def find(data: bytes, start: int) -> int:
    match = b":" in data and _RECORD.search(data, start)
    return match.start() if match else -1


def scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers
) -> tuple[int, int, bool]:
    at, end, has_new_chips = _scan(data, at, rows, count, state, np.zeros(_RADAR + 1, np.int64))
    if has_new_chips:  # a kernel of its own, which other boards need not compile
        lay_out_new_chips(data, rows[count:end])
    return at, end, False


@kernel(allocates=False)
def _scan(
    data: Bytes, at: int, rows: Integers, count: int, state: Integers, fields: Integers
) -> tuple[int, int, bool]:
    has_new_chips = False
    end = _line_end(data, at)
    while end < len(data):
        marked = has_digit = False
        for start in range(max(at, end - _LONGEST_LINE), end):
            has_digit |= 0 <= u8(data, start) - _ZERO <= 9  # which empty lines and headers lack
            if start + r.SMALLEST_RECORD <= end and r.u64(data, start) == _MARKER:
                marked = True
                problem = _read_record(data, start, end, fields, rows[count])
                if problem < 0:
                    has_new_chips |= rows[count, r.DETAIL] > 0
                    count += 1
                    break
                state[problem] += 1
        state[r.WITHOUT_CSI] += has_digit and not marked
        at, end = end + 1, _line_end(data, end + 1)
    return max(at, len(data) - _LONGEST_LINE), count, has_new_chips


@helper
def _line_end(data: Bytes, at: int) -> int:
    while at + 32 <= len(data):  # whole groups are tested with vector instructions
        found = False
        for offset in range(32):
            found |= (u8(data, at + offset) == _NEWLINE) | (u8(data, at + offset) == _RETURN)
        if found:
            break
        at += 32
    while at < len(data) and u8(data, at) != _NEWLINE and u8(data, at) != _RETURN:
        at += 1
    return at


@helper
def _read_record(data: Bytes, start: int, end: int, fields: Integers, row: Integers) -> int:
    """Fill a row. Returns -1, or the reason why there is none."""
    at, sender, columns = _read_header(data, start, end, fields)
    if (sender < 0) | (columns != _NEW_CHIPS) & ((columns < _ESP_CSI) | (columns > _RADAR)):
        return r.DAMAGED
    stated = fields[columns - (1 if columns == _CSI_TOOL else 2)]
    code = FIRST_WORD if columns == _CSI_TOOL or fields[columns - 1] else 0
    if u8(data, at) == _OPEN:
        while end > at and u8(data, end) != _CLOSE:
            end -= 1
        at += 1
        numbers = _count_numbers(data, at, end)
        if numbers == -2:
            return r.UNREADABLE
    else:
        code |= _BASE64
        while end > at and (u8(data, end - 1) <= _QUOTE or u8(data, end - 1) == _EQUALS):
            end -= 1
        numbers = (end - at) * 3 // 4 if columns == _RADAR else -1
    # ESP32-CSI-Tool prints only the first 128 numbers by default, whatever length it states.
    is_expected = (numbers == stated) | (numbers == 2 * stated) | (numbers == 128)
    if numbers < 24 or numbers % 2 or not is_expected:
        return r.DAMAGED
    row[r.DETAIL] = 0
    if columns == _NEW_CHIPS:
        row[r.DETAIL] = numbers  # its layout is yet to be completed
    elif numbers == 256 and fields[2] and fields[4]:  # 40 MHz with the legacy field switched off
        code += 128
    else:  # the legacy field comes first, and every kind of frame has it
        code += min(numbers // 2, 64) + (ASCENDING if fields[14] else 0)
    row[r.SENDER], row[r.LAYOUT], row[r.RX], row[r.TX], row[r.JOINS] = sender, code, 1, 1, 0
    row[r.START], row[r.VALUES], row[r.END] = start, at, end
    row[r.CLOCK] = fields[6 if columns == _NEW_CHIPS else 15] & 0xFFFFFFFF
    row[r.RSSI] = 100 * np.int8(fields[0])
    return -1


@helper
def _read_header(data: Bytes, start: int, end: int, fields: Integers) -> tuple[int, int, int]:
    """Where the list starts, the sender, and how many `fields` lie between the two."""
    at = start + 8 + (u8(data, start + 8) == _QUOTE)
    separator = u8(data, at)
    at, sender = _read_address(data, at, min(end, at + r.LONGEST_HEADER), separator)
    at, columns = _read_fields(data, at, end, separator, fields)
    return at, sender, columns


@helper
def _read_address(data: Bytes, at: int, end: int, separator: int) -> tuple[int, int]:
    """The offset after the first column that is an address, and the address or -1."""
    address = digits = colons = 0
    for offset in range(at, end):
        byte = u8(data, offset)
        if byte == separator:
            if digits == 12 and colons == 5:
                return offset + 1, address
            address = digits = colons = 0
        elif byte == _COLON:
            colons += 1
        elif byte > _QUOTE:
            address = address << 4 | (byte + 9 * (byte >> 6)) & 15
            digits += 1
    return end, -1


@helper
def _read_fields(
    data: Bytes, at: int, end: int, separator: int, fields: Integers
) -> tuple[int, int]:
    """The whole numbers in the columns from `at`: returns where the list starts, and how many."""
    columns, value, sign, whole, quoted, column_start = 0, 0, 1, True, False, at
    while at < end and columns <= _RADAR:
        byte = u8(data, at)
        if 0 <= byte - _ZERO <= 9:
            if whole:
                value = 10 * value + byte - _ZERO
            elif byte != _ZERO and columns != _REAL_TIMESTAMP:
                break
        elif byte == _QUOTE:
            quoted = not quoted
        elif byte == separator and not quoted:
            fields[columns] = sign * value
            columns, value, sign, whole, column_start = columns + 1, 0, 1, True, at + 1
        elif byte == _MINUS:
            sign = -1
        elif (byte == _DOT) | (byte == _COMMA):
            whole = False
        elif byte == _OPEN:
            return at, columns
        elif byte > _QUOTE and (whole or columns != _REAL_TIMESTAMP):
            break
        at += 1
    return column_start + (u8(data, column_start) == _QUOTE), columns


@helper
def _count_numbers(data: Bytes, start: int, end: int) -> Any:
    """How many whole numbers a list has: -1 if it has foreign bytes, -2 if it has fractions."""
    numbers, foreign, dots = np.int16(0), np.int16(0), np.int16(0)
    for at in range(start, end):
        byte = np.uint8(u8(data, at))
        digit = np.uint8(byte - _ZERO) <= 9
        between = (byte == _COMMA) | (byte == _SPACE) | (byte == _SEMICOLON) | (byte == _TAB)
        numbers = np.int16(numbers + (digit & (np.uint8(u8(data, at - 1) - _ZERO) > 9)))
        foreign = np.int16(foreign + (not (digit | between | (byte == _MINUS) | (byte == _QUOTE))))
        dots = np.int16(dots + (byte == _DOT))
    return -2 if foreign == dots > 8 else -1 if foreign else numbers


@kernel(allocates=False)
def lay_out_new_chips(data: Bytes, rows: Integers) -> None:
    for row in rows:
        if row[r.DETAIL] == 106 and _holds_words(data, row[r.VALUES]):
            row[r.LAYOUT] += _WORDS + _WORD_PAIRS
        elif row[r.DETAIL]:
            row[r.LAYOUT] += _new_chip_block(data, row[r.VALUES], row[r.DETAIL] // 2)


@helper
def _new_chip_block(data: Bytes, at: int, pairs: int) -> int:
    """The size and order of the first block from a C5 or C6. Only its zeros can tell them."""
    zeros = 0  # a bit for each of the first five pairs
    for pair in range(5):
        at, imaginary = next_number(data, at)
        at, real = next_number(data, at)
        zeros |= (real == 0 and imaginary == 0) << pair
    if pairs in (114, 234) or (pairs == 128 and zeros >> 2 == 0b011):
        pairs //= 2  # space-time coding gives a second block
    # Without guards, only the FFT order starts with a zero; with them, only the ascending order
    # has zeros after the first word.
    ascending = not zeros & 1 if pairs % 2 else zeros >> 2 & 3 == 3
    return pairs + (ASCENDING if ascending else 0)


@helper
def _holds_words(data: Bytes, at: int) -> bool:
    """Whether the numbers are by turns a low byte, which jumps about, and four high bits."""
    jumps = before = 0
    for word in range(2 * _WORD_PAIRS):
        at, low = next_number(data, at)
        at, high = next_number(data, at)
        if word >= 2 and not -8 <= high < 16:  # the first four bytes may be no CSI
            return False
        jumps, before = jumps + abs(low - before), low
    return jumps > 16 * 2 * _WORD_PAIRS


def _layout(code: int) -> Layout:
    unpack = unpack_base64 if code & _BASE64 else unpack_words if code & _WORDS else unpack_list
    return esp32_buffer.layout(code, unpack)


def _wall_clock(data: bytes, row: Integers) -> float | None:
    """A Unix time that the user's logger put before or after the record."""
    before = data[max(0, row[r.START] - 40) : row[r.START]].rpartition(b"\n")[2]
    after = data[row[r.END] : row[r.END] + 40].partition(b"\n")[0]
    match = _UNIX_TIME.search(after) or _UNIX_TIME.search(before)
    return float(match[0]) if match else None


def _megahertz(header: bytes, code: int) -> int:
    data, fields = np.frombuffer(header + b"\n", np.uint8), np.zeros(_RADAR + 1, np.int64)
    with np.errstate(over="ignore"):
        _, _, columns = _read_header(data, 0, len(header), fields)
    return ofdm.megahertz_of(int(fields[5 if columns == _NEW_CHIPS else 13]))


FORMAT = Format(
    "esp32",
    find,
    scan,
    _layout,
    text=True,
    fills=True,
    wall_clock=_wall_clock,
    megahertz=_megahertz,
    unreadable="lines with amplitudes or phases in place of the raw values",
)
