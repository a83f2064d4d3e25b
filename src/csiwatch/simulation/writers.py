"""Simulated packets as the bytes that the real capture tools write."""

import struct
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from csiwatch.recording import Recording

_INTEL_RECORD = np.dtype(
    [
        *[("length", ">u2"), ("code", "u1"), ("clock", "<u4"), ("counter", "<u2"), ("_", "u2")],
        *[("rx", "u1"), ("tx", "u1"), ("rssi", "u1", 3), ("noise", "i1"), ("agc", "u1")],
        *[("order", "u1"), ("size", "<u2"), ("flags", "<u2"), ("matrix", "u1", 192)],
    ]
)
_INTEL_AGC = 30
_INTEL_CONSTANTS = {
    "length": _INTEL_RECORD.itemsize - 2,
    "code": 0xBB,
    "rx": 3,
    "tx": 1,
    "noise": -92,
    "agc": _INTEL_AGC,
    "order": 0b10_01_00,
    "size": 192,
    "flags": 0x101,
}

_ESP32_HEADER = (
    b"type,seq,mac,rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,"
    b"fec_coding,sgi,noise_floor,ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len,"
    b"rx_state,len,first_word,data\n"
)
_ESP32_LINE = (
    b'CSI_DATA,%d,1a:00:00:00:00:00,%d,11,0,0,0,0,0,0,0,0,0,-95,0,6,0,%d,0,47,0,128,1,"[%b]"\n'
)
_DECIMALS = np.array([b"%d," % value for value in range(-128, 128)])


def intel_log(chunks: Iterable[Recording]) -> Iterator[bytes]:
    """A log of the Linux 802.11n CSI Tool, for three antennas and one stream."""
    written = 0
    for chunk in chunks:
        count = len(chunk)
        records = np.zeros(count, _INTEL_RECORD)
        for name, value in _INTEL_CONSTANTS.items():
            records[name] = value
        records["clock"] = _microseconds(chunk)
        records["counter"] = (written + np.arange(count)) % 2**16
        power = np.square(np.abs(chunk.csi[..., 0])).sum(axis=1) + 1
        share_db = 10 * np.log10(power / power.sum(axis=1, keepdims=True))
        records["rssi"] = np.clip(
            np.rint(_rssi(chunk)[:, None] + share_db + 44 + _INTEL_AGC), 1, 99
        )
        # Three unused bits come before each subcarrier's 48.
        bits = np.zeros((count, 30, 51), np.uint8)
        parts = chunk.csi.view(np.float32).astype(np.int8).view(np.uint8)
        bits[..., 3:] = np.unpackbits(parts, bitorder="little").reshape(count, 30, 48)
        records["matrix"] = np.packbits(bits.reshape(count, -1), axis=1, bitorder="little")
        written += count
        yield records.tobytes()


def esp32_text(chunks: Iterable[Recording]) -> Iterator[bytes]:
    """The serial output of esp-csi on a classic ESP32, for 20 MHz legacy frames."""
    written = 0
    for chunk in chunks:
        cells = _DECIMALS.take(_esp32_buffers(chunk).astype(np.int16) + 128)
        cells[:, -1] = np.strings.replace(cells[:, -1], b",", b"\n")
        lists = cells.tobytes().translate(None, b"\0").splitlines()
        clock = _microseconds(chunk).view(np.int32)  # esp-csi prints it signed
        numbers = range(written, written + len(chunk))
        fields = zip(numbers, _rssi(chunk).tolist(), clock.tolist(), lists, strict=True)
        yield (b"" if written else _ESP32_HEADER) + b"".join(_ESP32_LINE % row for row in fields)
        written += len(chunk)


def ruview_datagrams(chunks: Iterable[Recording], *, node: int = 1) -> Iterator[bytes]:
    """The UDP datagrams of a RuView board on channel 6, one for each packet."""
    for number, (buffer, _, rssi) in enumerate(_esp32_packets(chunks)):
        yield struct.pack("<IBBHIIbb2x", 0xC5110001, node, 1, 64, 2437, number, rssi, -95) + buffer


def espectre_datagrams(chunks: Iterable[Recording]) -> Iterator[bytes]:
    """The UDP datagrams of ESPectre 2 on an ESP32-S3, one for each packet."""
    for number, (buffer, _, _) in enumerate(_esp32_packets(chunks)):
        yield struct.pack("<HBBBH", 0x4353, 3, 0, number % 256, 64) + buffer


def espectre_records(chunks: Iterable[Recording], *, device: int = 1) -> Iterator[bytes]:
    """The HTTP stream of later ESPectre, one record for each packet."""
    for number, (buffer, clock, rssi) in enumerate(_esp32_packets(chunks)):
        prefix = struct.pack("<4sBBH16xQH26x", b"ESPR", 1, 8, 60, number, 64 + len(buffer))
        header = struct.pack("<H4BIHH", 0x4353, 8, 64, 3, 8, number, 64, len(buffer))
        header += struct.pack("<QQ12xBbb19x", device, clock, 6, rssi, -95)
        yield prefix + header + buffer[64:] + buffer[:64]  # in ascending order


WRITERS = {"intel": intel_log, "esp32": esp32_text}


def _esp32_buffers(chunk: Recording) -> NDArray[np.int8]:
    """`[packet, 128]`: imaginary and real parts in turn, in FFT order."""
    pairs = np.zeros((len(chunk), 64, 2), np.int8)
    csi = chunk.csi[:, :, 0, 0]
    pairs[:, chunk.subcarriers] = np.stack([csi.imag, csi.real], axis=2)
    return pairs.reshape(-1, 128)


def _esp32_packets(chunks: Iterable[Recording]) -> Iterator[tuple[bytes, int, int]]:
    """Each packet's buffer, microseconds and RSSI."""
    for chunk in chunks:
        buffers = _esp32_buffers(chunk)
        for buffer, time, rssi in zip(buffers, chunk.times, _rssi(chunk), strict=True):
            yield buffer.tobytes(), round(time * 1e6), int(rssi)


def _microseconds(chunk: Recording) -> NDArray[np.uint32]:
    """The 32-bit clock of a radio that was switched on ten seconds before the capture."""
    return (np.rint((chunk.times + 10) * 1e6).astype(np.int64) % 2**32).astype(np.uint32)


def _rssi(chunk: Recording) -> NDArray[np.float32]:
    assert chunk.rssi is not None
    return chunk.rssi
