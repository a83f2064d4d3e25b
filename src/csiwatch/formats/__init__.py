"""Reading captures."""

import csv
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from csiwatch.errors import InputError
from csiwatch.recording import Recording, Source

_SHIFTS = np.arange(30) * 3


def _intel(data, at=0):
    while at + 23 <= len(data):
        size, code, rx, tx = data[at] * 256 + data[at + 1], data[at + 2], *data[at + 11 : at + 13]
        if code != 0xBB or not (1 <= rx <= 3 and 1 <= tx <= 3 and size == 60 * rx * tx + 33):
            at += 1
            continue
        if at + 2 + size > len(data):
            return
        body = np.frombuffer(data, np.uint8, size - 21, at + 23).astype(np.uint16)
        bits = (_SHIFTS + 3)[:, None] + 8 * np.arange(60 * rx * tx).reshape(30, -1)
        parts = ((body[bits >> 3] | body[(bits >> 3) + 1] << 8) >> (bits & 7)).astype(np.int8)
        csi = np.zeros((30, 3, tx), np.complex64)
        ports = [min(2, data[at + 18] >> 2 * row & 3) for row in range(rx)]
        csi[:, ports] = parts.astype(np.float32).view(np.complex64).reshape(30, rx, tx)
        at += 2 + size
        yield at, struct.unpack_from("<I", data, at - size + 1)[0], csi


def _esp32(data):
    for line in re.finditer(rb"CSI_DATA,([^\[\n]*)\[([-\d, ]*)\][^\n]*\n?", data):
        fields = line[1].split(b",")
        parts = np.array(line[2].replace(b",", b" ").split(), np.float32)
        if len(parts) % 2 or len(parts) < 106 or len(fields) not in (14, 24, 25):
            continue
        pairs = parts[1::2] + 1j * parts[::2]
        if len(fields) == 14:
            pairs, clock = pairs[pairs != 0] if len(pairs) != 117 else np.delete(pairs, [57, 58, 59]), fields[8]
        else:
            used = np.r_[38:64, 2:27] if fields[16] == b"0" else np.r_[6:32, 33:59]
            pairs, clock = pairs[used], fields[17]
        yield line.end(), int(clock), pairs[:, None, None]


def _nexmon(data, at=24):
    while at + 16 <= len(data):
        second, micro, size = struct.unpack_from("<III", data, at)
        pairs = np.frombuffer(data, "<i2", 128, at + 76).astype(np.float32).view(np.complex64)
        at += 16 + size
        yield at, second * 10**6 + micro, pairs[np.r_[38:64, 1:27], None, None]


class Decoder:
    """Bytes of unknown format in, packets out."""

    def __init__(self, *, rate=None, sender=None):
        self._pending, self._last, self._time = b"", None, 0

    def feed(self, data):
        data = self._pending + data
        name, parse = "intel5300", _intel
        if data[:4] == b"\xd4\xc3\xb2\xa1":
            name, parse = "nexmon", _nexmon
        elif b"CSI_DATA," in data:
            name, parse = "esp32", _esp32
        packets, end = [], 0
        for end, clock, csi in parse(data):
            if self._last is not None:
                step = (clock - self._last + 2**31) % 2**32 - 2**31
                self._time += step if step >= 0 else 2 * 10**6
            self._last = clock
            packets.append(Recording(csi[None], [self._time / 1e6], source=Source(name)))
        self._pending = data[end:]
        return [Recording.join(packets)] if packets else []

    def finish(self):
        return []


def read(path, *, rate=None, sender=None, variable=None, axes=None) -> Recording:
    data, times = Path(path).read_bytes(), None
    if data[:2] == b"PK":
        arrays = np.load(path)
        parts = arrays["csi_data"].astype(np.float32)
        csi = parts[:, 1::2] + 1j * parts[:, ::2]
        if (csi[:, 2] != 0).any():
            csi = np.fft.fftshift(csi, axes=1)
        times = np.arange(len(csi)) * arrays["duration_ms"] / 1000 / len(csi)
    elif data[:6] == b"\x93NUMPY":
        csi = np.load(path)
        csi = csi.T if csi.shape[0] < csi.shape[1] else csi
    elif b",amp_0," in data[:2000]:
        header, *rows = csv.reader(data.decode().splitlines())
        table = np.array(rows)
        csi = table[:, header.index("amp_0") :].astype(float)
        times = table[:, header.index("timestamp_us")].astype(float) / 1e6
    else:
        chunks = Decoder().feed(data)
        if not chunks:
            raise InputError(f"{path}: no CSI found")
        return chunks[0]
    if times is None and rate is None:
        raise InputError(f"{path}: it has no clock; give --rate")
    times = np.arange(len(csi)) / rate if times is None else times - times[0]
    return Recording(csi[:, np.abs(csi).std(axis=0) > 1e-3], times)


def stream(path: str | os.PathLike[str], **options) -> Iterator[Recording]:
    yield read(path, **options)
