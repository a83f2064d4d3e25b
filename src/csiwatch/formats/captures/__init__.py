"""The formats that capture tools write, one module each."""

from csiwatch.formats.captures import atheros, esp32, feitcsi, intel5300, nexmon, picoscenes
from csiwatch.formats.records import Format

# PicoScenes comes before FeitCSI, whose header it embeds.
FORMATS = (
    picoscenes.FORMAT,
    nexmon.FORMAT,
    intel5300.FORMAT,
    esp32.FORMAT,
    feitcsi.FORMAT,
    atheros.FORMAT,
)


def recognise(data: bytes) -> Format | None:
    """The format that has a record somewhere in `data`. Nothing is compiled to find it."""
    possible = (format for format in FORMATS if format.text or b"\0" in data)
    return next((format for format in possible if format.find(data, 0) >= 0), None)
