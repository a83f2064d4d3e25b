"""Naive writers of each capture format. They share no code with the readers."""

import base64
import struct

import numpy as np

ADA, BOB = "1a:00:00:00:00:0a", "1a:00:00:00:00:0b"
LEGACY = [k for k in range(-26, 27) if k]
HT20 = [k for k in range(-28, 29) if k]
HT40 = [k for k in range(-58, 59) if abs(k) > 1]
VHT80 = [k for k in range(-122, 123) if abs(k) > 1]


def random_csi(*shape, seed=0, limit=100):
    """Whole numbers, none of them near zero."""
    rng = np.random.default_rng(seed)
    parts = rng.integers(limit // 2, limit, (2, *shape)) * rng.choice([-1, 1], (2, *shape))
    return parts[0] + 1j * parts[1]


def _pack_bits(fields):
    bits = "".join(f"{int(value) % 2**width:0{width}b}"[::-1] for value, width in fields)
    return bytes(int(bits[at : at + 8][::-1], 2) for at in range(0, len(bits), 8))


def _address(sender):
    return bytes.fromhex(sender.replace(":", ""))


def _frame(sender):
    return b"\x08\x00\x00\x00" + b"\xff" * 6 + _address(sender) + bytes(8)


def _intel_matrix(csi):
    fields = []
    for subcarrier in csi:
        fields.append((5, 3))
        fields += [(part, 8) for value in subcarrier.ravel() for part in (value.real, value.imag)]
    return _pack_bits(fields)


def intel(csi, clock, *, ports=(0, 1, 2), sender=None, wide=False):
    """`csi` is `[30, stored row, stream]`, and row j came from `ports[j]`."""
    _, rx, tx = csi.shape
    order = sum(port << 2 * row for row, port in enumerate(ports))
    matrix = _intel_matrix(csi)
    header = struct.pack(
        "<IHH5BbBBHH",
        clock % 2**32,
        1,
        0,
        rx,
        tx,
        40,
        0,
        40,
        -90,
        30,
        order,
        len(matrix),
        wide << 11,
    )
    bodies = [b"\xc1" + _frame(sender)] if sender else []
    bodies.append(b"\xbb" + header + matrix)
    return b"".join(struct.pack(">H", len(body)) + body for body in bodies)


def _atheros_matrix(csi):
    values = csi.transpose(0, 2, 1).ravel()
    return _pack_bits([(part, 10) for value in values for part in (value.imag, value.real)])


def atheros(csi, clock, *, order="<", sender=ADA, channel=2437):
    tones, rx, tx = (200, 77, 9) if csi is None else csi.shape
    matrix, frame = b"" if csi is None else _atheros_matrix(csi), _frame(sender)
    fields = (0, 0, 0x8F, tones == 114, tones, rx, tx, 45, 40, 41, 128)
    header = struct.pack(
        order + "QHH11BH", clock % 2**32, len(matrix), channel, *fields, len(frame)
    )
    return struct.pack(order + "H", 25 + len(matrix) + len(frame)) + header + matrix + frame


def _int16_pairs(values):
    return b"".join(struct.pack("<hh", int(value.real), int(value.imag)) for value in values)


def _firmware_header(csi, clock, sender, high_efficiency=False):
    tones, rx, tx = csi.shape
    header = bytearray(272)
    struct.pack_into("<I", header, 0, 4 * csi.size)
    struct.pack_into("<BB4xI4xII6s", header, 46, rx, tx, tones, 47, 44, _address(sender))
    struct.pack_into("<II", header, 88, clock % 2**32, (4 if high_efficiency else 3) << 8)
    return bytes(header)


def feitcsi(csi, clock, *, sender=ADA, high_efficiency=False):
    header = _firmware_header(csi, clock, sender, high_efficiency)
    return header + _int16_pairs(csi.transpose(1, 2, 0).ravel())


def picoscenes(csi, clock, *, device=0x9300, sender=ADA, version=2, order=0b100100, unix=None):
    def segment(name, version, body):
        name += b"\0" * (version > 2)
        return (
            struct.pack("<IB", len(name) + len(body) + 3, len(name))
            + name
            + (struct.pack("<H", version) + body)
        )

    tones, rx, tx = csi.shape
    by_antenna = csi.transpose(1, 2, 0).ravel()
    if device == 0x1234:
        values = bytes(2 * tones) + b"BBv2\x03" + struct.pack("<3Q", tones, tx, rx) + b"CD@C"
        values += by_antenna.astype("<c16").tobytes()
    elif device == 0x2000:
        values = _int16_pairs(by_antenna)
    else:
        values = _intel_matrix(csi) if device == 0x5300 else _atheros_matrix(csi)
    header = struct.pack("<H", device) + b"\x43" * (version == 4)
    header += struct.pack("<bHQQIH3B", 1, 20, 2412_000_000, 20_000_000, 312_500, tones, tx, rx, 0)
    header += b"\x01\x00" * (version >= 3) + bytes([order]) + b"\0\0" * (version >= 2)
    own_clock = {0x2000: 0, 0x1234: 1000 * clock}.get(device, clock)
    segments = [
        segment(b"RxSBasic", 1, struct.pack("<HQ11xbb3x", device, own_clock, -95, 45)),
        segment(b"ExtraInfo", 1, bytes(20)),
        segment(b"CSI", version, header + struct.pack("<I", len(values)) + values),
    ]
    if unix:  # as in 2025, when the firmware's clock is the one that stays 0
        basic = struct.pack("<HQQ17xbb3x", device, clock, round(unix * 1e9), -95, 45)
        segments[0], clock = segment(b"RxSBasic", 4, basic), 0
    if device == 0x2000:
        segments.append(segment(b"MVMExtra", 1, b"\x10\x01" + _firmware_header(csi, clock, sender)))
    body = struct.pack("<IHB", 0x20150315, 1, len(segments)) + b"".join(segments) + _frame(sender)
    return struct.pack("<I", len(body)) + body


def nexmon(
    values, subcarriers, *, bins=64, chip=0x0065, sender=ADA, core=0, stream=0, number=0, fork=False
):
    """A UDP payload. The floating-point chips store `values` with an exponent of -2."""
    spectrum = np.full(bins, 1 - 1j)
    spectrum[[0, bins // 2, bins // 2 + 1]] = 250 - 250j  # junk in the centre and the guards
    spectrum[subcarriers] = values
    if chip in (0x0065, 0x0001, 0x7777):
        words = _int16_pairs(spectrum)
    else:
        exponent, size = (5, 8) if chip == 0xDEAD else (6, 11)
        words = b"".join(
            _pack_bits(
                [(-2, exponent)]
                + [it for x in (value.imag, value.real) for it in ((abs(x), size), (x < 0, 1))]
                + [(0, 30 - exponent - 2 * size)]
            )
            for value in spectrum
        )
    end = struct.pack("<HH", {64: 0x1006, 128: 0xD826, 256: 0xE02A}[bins], chip)
    if fork:
        middle = (
            bytes(6) + _address(sender) + bytes(10) + struct.pack("<h", -50) + b"GOODDECODE\0\0"
        )
        return b"\x11" * 4 + middle + end + words
    slot = struct.pack("<HH", number << 4, core | stream << 3)
    return b"\x11\x11" + struct.pack("<bB", -50, 8) + _address(sender) + slot + end + words


def pcap_header(*, order="<", nanoseconds=False, blocks=False):
    if not blocks:
        magic = 0xA1B23C4D if nanoseconds else 0xA1B2C3D4
        return struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 65535, 1)
    resolution = struct.pack(order + "HH4sHHB3x4x", 2, 4, b"wlan", 9, 1, 9 if nanoseconds else 6)
    section = pcap_block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)
    return section + pcap_block(1, struct.pack(order + "HHI", 1, 0, 0) + resolution, order)


def pcap_block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    size = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + size + body + size


def pcap_record(payload, clock, *, order="<", nanoseconds=False, blocks=False, link=14, extra=0):
    ip = struct.pack(">BBHIBBH8x", 0x45, 0, len(payload) + 28, 0, 1, 17, 0)
    udp = struct.pack(">HHHH", 5500, 5500, len(payload) + 8, 0)
    packet = b"\xff" * link + ip + udp + payload + b"\x07" * extra
    ticks, second = (1000 * clock, 10**9) if nanoseconds else (clock, 10**6)
    stamp = divmod(ticks, 2**32 if blocks else second)
    record = struct.pack(order + "4I", *stamp, len(packet), len(packet)) + packet
    return pcap_block(6, bytes(4) + record, order) if blocks else record


def esp32(pairs, clock, *, variant="esp-csi", sender=ADA, secondary=0, first_word=0, wide=0):
    """One line, whose list has the complex `pairs` in the order given."""
    numbers = esp32_numbers(pairs)
    clock = (clock + 2**31) % 2**32 - 2**31
    common = f"-55,11,{wide},0,{wide},1,1,0,0,0,0,-96,0,6,{secondary},{clock},0,44,0"
    tail = f'{len(numbers)},{first_word},"[{",".join(map(str, numbers))}]"'
    encoded = base64.b64encode(esp32_bytes(pairs)).decode()
    line = {
        "esp-csi": f"7,{sender},{common},{tail}",
        "c6": f"7,{sender},-55,11,159,22,5,8,{clock},47,0,{tail}",
        "tool": f"AP,{sender.upper()},{common},0,1.25,384,[{' '.join(map(str, numbers))} ]",
        "radar": f"7,1200,0,unknown,{sender},{common},30,4,{tail}",
        "base64": f"7,1200,0,unknown,{sender},{common},30,4,{len(numbers)},{first_word},{encoded}",
    }[variant]
    return f"CSI_DATA,{line}\n".encode()


def esp32_numbers(pairs):
    return [int(part) for value in pairs for part in (value.imag, value.real)]


def esp32_bytes(pairs):
    return bytes(number % 256 for number in esp32_numbers(pairs))


def ruview(pairs, number, *, node=1):
    header = struct.pack("<IBBHIIbbH", 0xC5110001, node, 1, len(pairs), 2437, number, -48, -95, 0)
    return header + esp32_bytes(pairs)


def espectre(pairs, number, *, flags=True):
    return b"SC\x03" + b"\x01" * flags + bytes([number % 256, 64, 0]) + esp32_bytes(pairs)


def espectre_record(pairs, clock, *, device=1):
    prefix, header = bytearray(b"ESPR\x01\x08\x3c".ljust(60, b"\0")), bytearray(64)
    struct.pack_into("<H", prefix, 32, 64 + 2 * len(pairs))
    struct.pack_into("<2s4B4xHHQQ", header, 0, b"SC", 8, 64, 3, 8, 64, 128, device, clock)
    struct.pack_into("<Bbb", header, 42, 6, -48, -95)
    return bytes(prefix + header) + esp32_bytes(pairs)


def spread(values, subcarriers, bins, *, ascending=False):
    """`values` among zeros, in FFT order or ascending."""
    spectrum = np.zeros(bins, complex)
    spectrum[np.array(subcarriers) + (bins // 2 if ascending else 0)] = values
    return spectrum


def records(format, clocks, *, senders=None, seed=0):
    """A capture as its header, its records, and the CSI that a reader should find in them."""
    senders = senders or [None if format == "intel5300" else ADA] * len(clocks)
    shape = {"intel5300": (30, 3, 1), "atheros": (56, 2, 2), "picoscenes": (56, 2, 1)}
    csi = random_csi(len(clocks), *shape.get(format, (52, 1, 1)), seed=seed)

    def one(values, clock, sender):
        if format == "esp32":
            return esp32(spread(values.ravel(), LEGACY, 64), clock, sender=sender)
        if format in ("nexmon", "pcapng"):
            payload = nexmon(values.ravel(), LEGACY, sender=sender)
            return pcap_record(payload, clock, blocks=format == "pcapng")
        encoders = {"intel5300": intel, "atheros": atheros, "feitcsi": feitcsi}
        return encoders.get(format, picoscenes)(values, clock, sender=sender)

    header = pcap_header(blocks=format == "pcapng") if format in ("nexmon", "pcapng") else b""
    found = np.delete(csi, [5, 19, 32, 46], axis=1) if format == "feitcsi" else csi
    return header, list(map(one, csi, map(int, clocks), senders)), found


FORMATS = ("intel5300", "atheros", "nexmon", "pcapng", "esp32", "feitcsi", "picoscenes")
