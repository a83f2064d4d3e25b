"""Splitting a table's text into cells and numbers, in one compiled pass.

Cells may be quoted, and may hold a decimal comma, a complex number or a list in square brackets,
whose items count as cells of their own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csiwatch.compiled import kernel
from csiwatch.formats.records import Bytes, Integers, u8

_NEWLINE, _RETURN, _SPACE, _QUOTE, _PLUS, _COMMA, _MINUS, _DOT, _ZERO = b'\n\r "+,-.0'
_SEMICOLON, _OPEN, _CLOSE, _LEFT, _RIGHT, _E, _F, _I, _J, _N = b";[]()efijn"
_LOWER_CASE = 32
_POWERS_OF_TEN = 10.0 ** np.arange(301)


class Cells(NamedTuple):
    """Line `n` has the cells from `firsts[n]` to `firsts[n + 1]`."""

    data: bytes
    values: NDArray[np.complex128]
    """NaN where a cell is no number."""
    starts: Integers
    firsts: Integers

    def text(self, cell: int) -> str:
        raw = self.data[self.starts[cell] : self.starts[cell + 1] - 1]
        return raw.decode(errors="replace").strip().strip('"')

    def numbers_in_lines(self) -> Integers:
        texts = np.flatnonzero(np.isnan(self.values.real))
        return np.diff(self.firsts) - np.diff(np.searchsorted(texts, self.firsts))


def split(data: bytes, separator: str) -> Cells:
    data += b"\n"
    values = np.empty(len(data), np.complex128)
    starts, firsts = np.empty((2, len(data) + 1), np.int64)
    cells, lines = _split(np.frombuffer(data, np.uint8), ord(separator), values, starts, firsts)
    return Cells(data, values[:cells], starts[: cells + 1], firsts[: lines + 1])


@kernel()
def _split(
    data: Bytes, separator: int, values: NDArray[np.complex128], starts: Integers, firsts: Integers
) -> tuple[int, int]:
    at = cells = lines = 0
    firsts[0] = 0
    quoted = listed = False
    while at < len(data):
        starts[cells] = at
        byte = u8(data, at)
        while byte in (_SPACE, _QUOTE, _OPEN, _LEFT):
            quoted, listed = quoted ^ (byte == _QUOTE), listed | (byte == _OPEN)
            at += 1
            byte = u8(data, at)
        point = _COMMA if (quoted or separator != _COMMA) and not listed else _DOT
        at, real = _number(data, at, point)
        imaginary, byte = 0.0, u8(data, at)
        if byte != separator:
            if byte in (_PLUS, _MINUS):
                at, imaginary = _number(data, at, point)
                real = real if u8(data, at) in (_I, _J) else np.nan
            elif byte in (_I, _J):
                real, imaginary = 0.0 * real, real
            at += u8(data, at) in (_I, _J)
        while True:
            byte = u8(data, at)
            at += 1
            spaced = byte == _SPACE and (listed or (separator == _SPACE and not quoted))
            if byte in (_NEWLINE, _RETURN):
                quoted = listed = False
                lines += 1
                firsts[lines] = cells + 1
                break
            if spaced:
                if u8(data, at) not in (_SPACE, _NEWLINE, _RETURN, _CLOSE):
                    break
            elif (byte == separator and not quoted) or (listed and byte in (_COMMA, _SEMICOLON)):
                break
            elif byte not in (_SPACE, _QUOTE, _CLOSE, _RIGHT):
                real = np.nan
            quoted, listed = quoted ^ (byte == _QUOTE), listed and byte != _CLOSE
        values[cells] = complex(real, imaginary)
        cells += 1
    starts[cells] = at
    return cells, lines


@kernel(inline=True)
def _number(data: Bytes, at: int, point: int) -> tuple[int, float]:
    """The offset after the number at `at`, and its value or NaN."""
    sign = -1.0 if u8(data, at) == _MINUS else 1.0
    at += u8(data, at) in (_PLUS, _MINUS)
    digits, exponent, fraction, start = 0, 0, 0, at
    while True:
        byte = u8(data, at)
        if 0 <= byte - _ZERO <= 9:
            if digits < 10**17:
                digits, exponent = 10 * digits + byte - _ZERO, exponent - fraction
            else:
                exponent += 1 - fraction
        elif byte in (_DOT, point) and not fraction:
            fraction = 1
        else:
            break
        at += 1
    if at - start == fraction:
        infinite = byte | _LOWER_CASE == _I and u8(data, at + 1) == _N and u8(data, at + 2) == _F
        return (at + 3, sign * np.inf) if infinite else (at, np.nan)
    if byte | _LOWER_CASE == _E:
        power, direction = 0, -1 if u8(data, at + 1) == _MINUS else 1
        at += 1 + (u8(data, at + 1) in (_PLUS, _MINUS))
        while 0 <= u8(data, at) - _ZERO <= 9:
            power = min(10 * power + u8(data, at) - _ZERO, 999)
            at += 1
        exponent += direction * power
    scale = _POWERS_OF_TEN[min(abs(exponent), 300)]
    return at, sign * (digits / scale if exponent < 0 else digits * scale)
