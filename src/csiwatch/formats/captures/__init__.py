"""The formats that capture tools write, one module each."""

from csiwatch.formats.captures import atheros, boards, esp32, feitcsi, intel5300, nexmon, picoscenes
from csiwatch.formats.records import Format

# PicoScenes comes before FeitCSI, whose header it embeds, and a pcap before its payloads.
FORMATS = (
    picoscenes.FORMAT,
    nexmon.FORMAT,
    *boards.RUVIEW_FORMATS,
    intel5300.FORMAT,
    esp32.FORMAT,
    feitcsi.FORMAT,
    atheros.FORMAT,
    *boards.ESPECTRE_FORMATS,
    nexmon.JOINED_FORMAT,
)


def recognise(data: bytes) -> Format | None:
    """The format that has a record somewhere in `data`. Nothing is compiled to find it."""
    possible = (format for format in FORMATS if format.text or b"\0" in data)
    proven = (format for format in possible if not format.proof or format.proof.search(data))
    return next((format for format in proven if format.find(data, 0) >= 0), None)
