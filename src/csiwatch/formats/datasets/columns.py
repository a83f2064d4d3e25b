"""Finding a table's separator, its header, and which columns are CSI."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.datasets.timing import is_clock_name

_SEPARATORS = ("\t", ";", ",", "|", " ")
_FEWEST_SUBCARRIERS = 8
_LIST = re.compile(r'"?\[([^\[\]]*)\]"?')
_ADDRESS = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)
_QUOTED_DECIMAL = re.compile(r'"(-?\d+),(\d+(?:[eE][-+]?\d+)?)"')
_IMAGINARY_UNIT = re.compile(r"(?<=\d)i\b")
_BOOKKEEPING = re.compile(
    r"label|class|activity|person|target|index|unnamed|rssi|noise|channel|seq|count|^id$|_id$|^$"
)
_REAL, _IMAGINARY = re.compile(r"real|(?<![a-z])(re|i)(?![a-z])"), re.compile(r"imag|im|q")


@dataclass(frozen=True)
class Columns:
    """Positions in a row, after a bracketed list in it was spread over columns of its own.

    Attributes:
        first_row: How many lines precede the data.
        csi: Shaped `[subcarrier, rx, tx, part]`, where two parts are real and imaginary.
        beside: The clocks, `rssi` and `sender`, by name.
    """

    separator: str
    first_row: int
    count: int
    name: str
    csi: np.ndarray
    complex_cells: bool
    beside: dict[str, int]


def plain(line: str, separator: str) -> str:
    """A row with lists spread out, and numbers spelled as Python does."""
    if "[" in line:
        line = _LIST.sub(lambda it: separator.join(re.split(r"[\s,;]+", it[1].strip())), line)
    if separator == " ":
        line = " ".join(line.split())
    if separator != ",":
        line = line.replace(",", ".")
    elif '"' in line:
        line = _QUOTED_DECIMAL.sub(r"\1.\2", line)
    return _IMAGINARY_UNIT.sub("j", line) if "i" in line else line


def find_columns(lines: list[str], *, variable: str | None) -> Columns | None:
    """From a table's first lines; `None` if they are no table of many numbers."""
    for separator in _SEPARATORS:
        rows = [_cells(plain(line, separator), separator) for line in lines]
        numeric = [row for row in rows if _mostly_numbers(row)]
        if 2 * len(numeric) >= sum(len(row) >= _FEWEST_SUBCARRIERS for row in rows) and numeric:
            break
    else:
        return None
    count = Counter(map(len, numeric)).most_common(1)[0][0]
    first = next(at for at, row in enumerate(rows) if len(row) == count and _mostly_numbers(row))
    if len(numeric) > 1 and _counts_up(rows[first]):
        first += 1
    body = [row for row in rows[first:] if len(row) == count and _mostly_numbers(row)]
    if not body:
        return None
    names = _names(lines[: first + 1], separator, count)
    cells = [[row[column] for row in body] for column in range(count)]
    numbers = [c for c in range(count) if 2 * sum(map(_is_number, cells[c])) > len(body)]
    beside = _beside(names, cells, numbers)
    name, csi = _csi_columns(names, [c for c in numbers if c not in beside.values()], variable)
    complex_cells = any("j" in cell for column in csi.ravel() for cell in cells[column])
    return Columns(separator, first, count, name, csi, complex_cells, beside)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    except csv.Error:
        return []


def _is_number(cell: str) -> bool:
    try:
        complex(cell)
    except ValueError:
        return False
    return cell not in "jJ"


def _mostly_numbers(row: list[str]) -> bool:
    needed = max(_FEWEST_SUBCARRIERS, sum(map(bool, row)) / 2)
    return len(row) >= needed and sum(map(_is_number, row)) >= needed


def _counts_up(row: list[str]) -> bool:
    """Whether a row of numbers is a header that numbers the columns."""
    numbers = [complex(cell).real for cell in row if _is_number(cell)]
    return all(after - before in (1, 2, 3, 4) for before, after in pairwise(numbers))


def _names(lines: list[str], separator: str, count: int) -> list[str]:
    """The columns' names, from the lines up to the first row of data; empty if there are none."""
    *above, row = lines
    for line in reversed(above):
        names = [name.lower() for name in _cells(line.strip("#\r\n "), separator)]
        if (list_ := _LIST.search(row)) and len(names) < count:
            at = len(_cells(row[: list_.start()] + "x", separator)) - 1
            if len(names) == len(_cells(_LIST.sub("x", row), separator)):
                names[at : at + 1] = [f"{names[at]}_{n}" for n in range(count - len(names) + 1)]
        if count - 1 <= len(names) <= count + 1 and sum(map(bool, names)) > count / 2:
            # R leaves out the name of its index; a row may end in a separator.
            names = [*names, ""] if row.rstrip().endswith(separator) else ["", *names]
            return names[:count] if row.rstrip().endswith(separator) else names[-count:]
    return [""] * count


def _beside(names: list[str], cells: list[list[str]], numbers: list[int]) -> dict[str, int]:
    beside: dict[str, int] = {}
    for column, name in enumerate(names):
        if _ADDRESS.fullmatch(cells[column][0]) and not re.search("d(e)?st|receiver", name):
            beside.setdefault("sender", column)
        elif is_clock_name(name) or name == "rssi":
            beside.setdefault(name, column)
        elif not any(names) and column < 3 and _rises(cells[column], column in numbers):
            beside[f"time in column {column + 1}"] = column
    return dict(list(beside.items())[:16])


def _rises(cells: list[str], numeric: bool) -> bool:
    if not numeric:
        return ":" in cells[0]
    steps = np.diff([complex(cell).real for cell in cells if _is_number(cell)])
    return len(steps) >= 8 and bool((steps >= 0).all() and (steps > 0).mean() > 0.8)


def _csi_columns(
    names: list[str], numbers: list[int], variable: str | None
) -> tuple[str, np.ndarray]:
    """CSI columns have names that differ only in their numbers."""
    families: dict[str, list[int]] = defaultdict(list)
    for column in numbers:
        families[re.sub(r"-?\d+", "#", names[column])].append(column)
    found = {name: them for name, them in families.items() if len(them) >= _FEWEST_SUBCARRIERS}
    if not found:
        rest = [column for column in numbers if not _BOOKKEEPING.search(names[column])]
        if len(rest) < _FEWEST_SUBCARRIERS:
            raise InputError("it is a table, but has too few columns of numbers to be CSI")
        return "", np.reshape(rest, (-1, 1, 1, 1))
    if variable is None:
        for real in filter(_REAL.search, found):
            for imaginary in filter(_IMAGINARY.search, found):
                twins = _REAL.sub("", real) == _IMAGINARY.sub("", imaginary, count=1)
                if twins and len(found[real]) == len(found[imaginary]):
                    parts = [_by_antenna(names, found[name]) for name in (real, imaginary)]
                    return real, np.concatenate(parts, axis=-1)
    choices = [name for name in found if name.startswith((variable or "").lower())]
    choices = [name for name in choices if not re.search("pha|angle", name)] or choices
    choices = [name for name in choices if re.search("amp|mag", name)] or choices
    if len(choices) != 1:
        listed = " or ".join(repr(name.partition("#")[0]) for name in list(found)[:8])
        raise InputError(f"the CSI columns could start with {listed}; choose with --variable")
    return choices[0].replace(" ", "_"), _by_antenna(names, found[choices[0]])


def _by_antenna(names: list[str], columns: list[int]) -> np.ndarray:
    """Names like `Sub 3 RXTX 1/0` have the subcarrier, which varies most, then rx and tx."""
    indices = np.array([[n[:9] for n in re.findall(r"-?\d+", names[c])] for c in columns], int).T
    sizes = [len(set(index)) for index in indices]
    varying = [at for at in range(len(sizes)) if sizes[at] > 1 and at != np.argmax(sizes)]
    order = [int(np.argmax(sizes)), *varying] if varying else []
    shape = [sizes[at] for at in order]
    if not 2 <= len(order) <= 3 or np.prod(shape) != len(columns):
        return np.reshape(columns, (-1, 1, 1, 1))
    ordered = np.array(columns)[np.lexsort(indices[order[::-1]])]
    return ordered.reshape(shape + [1] * (4 - len(shape)))
