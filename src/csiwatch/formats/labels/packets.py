"""Labels that a capture carries itself, one for each packet."""

from os import PathLike
from typing import Unpack

import numpy as np

from csiwatch.formats.files import labels_of_packets
from csiwatch.formats.labels.model import Labels, Span
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval
from csiwatch.recording import GAP_S, observed_s


def read_packet_labels(path: str | PathLike[str], **reading: Unpack[ReadOptions]) -> Labels:
    """A span for each run of packets with one label. It ends at the next packet, or at a gap."""
    times, names = labels_of_packets(path, reading)
    heard = np.diff(times) <= GAP_S
    lasts = np.r_[np.flatnonzero((names[1:] != names[:-1]) | ~heard), len(times) - 1]
    firsts = np.r_[0, lasts[:-1] + 1]
    ends = times[lasts + np.r_[heard, False][lasts]]
    runs = zip(times[firsts].tolist(), ends.tolist(), names[firsts].tolist(), strict=True)
    spans = [Span(Interval(start, end), _text(name)) for start, end, name in runs if _text(name)]
    return Labels(str(path), spans, observed_s(times), by_packet=True)


def _text(name: str | bytes | float) -> str:
    if isinstance(name, bytes):
        return name.decode(errors="replace").strip()
    return name.strip() if isinstance(name, str) else f"{name:g}".replace("nan", "")
