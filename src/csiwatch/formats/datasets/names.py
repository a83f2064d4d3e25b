"""What the name of an array or a column tells of its content."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from csiwatch.errors import InputError

AMPLITUDE = re.compile(r"(?<!st)amp(?!le)|(?<!i)mag", re.IGNORECASE)  # not stamp, sample or imag
PHASE = re.compile(r"pha|angle", re.IGNORECASE)
DECIBELS = re.compile(r"(?<![a-z])dbm?(?![a-z])", re.IGNORECASE)
LOGARITHM = re.compile(r"(?<![a-z])(log_?10|lg)(?![a-z0-9])", re.IGNORECASE)
RAW_CSI = re.compile(
    r"csi|cfr|(?<![a-z])(iq|raw|data|buf|buffer|payload|subcarriers|values)(?![a-z])"
)
DERIVED = re.compile(r"norm|filter|smooth|feat|mean|std|var|delta|diff|base|score|spectr|ind[ei]")
"""What was computed from the CSI, or describes it."""
RSSI = re.compile(r"(\w+_)?rssi?(\W*_?dbm?\W*)?|signal_(strength|dbm)")
SENDER = re.compile(
    r"((sender|transmitter|tx|src|source|peer)?_?(mac|bssid)|sender|transmitter)s?(_addr\w*)?"
)
_NUMBERED = r"s?(?:[ _]?(?:ids?|idx|index|no|num|number|name|mac|ip))?"
BOARD = re.compile(
    rf"(node{_NUMBERED})|((?:board|receiver|rx|esp|esp32|sensor|device|dev|link){_NUMBERED})"
    r"|((?:(?:src|source|sender|remote|client)_)?ip(?:_addr\w*)?|serial_port)"
)
"""The name of what tells receivers apart. An earlier group is surer."""
PACKET_LABEL = re.compile(
    r"(labels?)|((?:activity|action|gesture|class|gt|true)_?(?:label|name|id)?|ground_?truth)"
    r"|(annotation|target|y)"
)
"""The name of what labels each packet. An earlier group is surer."""
SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|mean|average|avg|median|std)\W*", re.IGNORECASE
)
"""The first cell of a row that a spreadsheet's user adds under a table."""

_REAL = re.compile(r"real|(?<![a-z])(re|r|i)(?![a-z])", re.IGNORECASE)
_IMAGINARY = re.compile(r"imaginary|imag|(?<![a-z])(im|i|q)(?![a-z])", re.IGNORECASE)
_CLOCK = re.compile(
    r"time|stamp|clock|epoch|unix|tsf|elapsed|(^|\.)(date|secs?|seconds)\b"
    r"|(^|[\W_])(ts?|ticks|millis|micros|mono|monotonic)($|[\W_])|(^|\.)[mun]s$|[a-z]_at$",
    re.IGNORECASE,
)


def is_clock_name(name: str) -> bool:
    return _CLOCK.search(name) is not None


def are_few(names: int, packets: int) -> bool:
    """Whether so many distinct values could name boards or senders, and are no counter."""
    return names <= max(2, packets / 3)


def twins(names: Collection[str]) -> Iterator[tuple[str, str]]:
    """The pairs of names that stand for the real and the imaginary part of one thing."""
    for real in filter(_REAL.search, names):
        for imaginary in filter(_IMAGINARY.search, names):
            if real != imaginary and _REAL.sub("", real) == _IMAGINARY.sub("", imaginary, count=1):
                yield real, imaginary


def last_word(name: str) -> str:
    """A field's name without those of the structs around it."""
    return name.lower().rpartition(".")[2]


def only_one(names: list[str], *preferences: Callable[[str], object], could: str) -> str:
    """Narrow the names by each preference that some meet, and refuse if several are left."""
    for is_preferred in preferences:
        names = [*filter(is_preferred, names)] or names
    if len(names) > 1:
        raise InputError(f"the CSI could {could} {either(names)}; choose with variable=")
    return names[0]


def either(names: Iterable[str]) -> str:
    """For an error. Numbered columns, such as `amp#`, go by what they start with."""
    shown = [repr(re.sub(r"#(?!\d).*", "", name)) for name in names]
    return " or ".join(shown[:8]) + (" and others" if len(shown) > 8 else "")
