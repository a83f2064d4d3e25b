"""Damaged input gives packets or an `InputError`, and nothing else.

For a long run, with Numba's bounds checks on:

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) FUZZ_ROUNDS=50000 pytest -k test_fuzz
"""

import gzip
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from csiwatch.errors import InputError
from csiwatch.formats import Decoder, read, write
from csiwatch.recording import Recording
from tests.formats import encoders as e
from tests.formats import test_arrays as arrays
from tests.formats import test_logs as logs
from tests.formats import test_tables as tables

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
TOKENS = [
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\n",
    b"9" * 25,
    b"1e999",
    b"-inf",
]
TOKENS += [bytes([mark]) for mark in b'[]",;- .\1\2\3']


def capture(format, *more):
    header, records, _ = e.records(format, range(0, 40_000, 10_000), senders=[e.ADA, e.BOB] * 2)
    return header + b"".join([*records, *more])


def nexmon_records(**style):
    for n, chip in enumerate([0x65, 0xDEAD, 0x6A]):
        payload = e.nexmon(e.random_csi(114), e.HT40, bins=128, chip=chip, core=n, fork=n == 2)
        yield e.pcap_record(payload, 50_000, **style)


def archive():
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "a.npz", Recording(e.random_csi(3, 8), np.arange(3)))
        return path.read_bytes()


SMALL = {"csi": e.random_csi(40, 9), "time_ms": 10 * np.arange(40)}
SEEDS = {
    "intel5300": lambda: capture("intel5300", e.intel(e.random_csi(30, 2, 3), 50_000)),
    "atheros": lambda: capture(
        "atheros", e.atheros(None, 1), e.atheros(e.random_csi(114, 1, 1), 2)
    ),
    "nexmon": lambda: capture("nexmon", *nexmon_records()),
    "pcapng": lambda: capture("pcapng", *nexmon_records(blocks=True)),
    "bare nexmon": lambda: b"".join(e.nexmon(csi, e.LEGACY) for csi in e.random_csi(5, 52)),
    "feitcsi": lambda: capture("feitcsi", e.feitcsi(e.random_csi(242, 2, 1), 50_000)),
    "picoscenes": lambda: b"".join(
        e.picoscenes(
            e.random_csi(30 if device == 0x5300 else 56, 2, 1), 9, device=device, version=n
        )
        for n, device in enumerate([0x5300, 0x9300, 0x1234, 0x2000], 1)
    ),
    "esp32": lambda: b"".join(
        e.esp32(e.random_csi(64), n, variant=variant)
        for n, variant in enumerate(["base64", "c6", "tool", "radar", "esp-csi"])
    ),
    "ruview": lambda: b"".join(e.ruview(logs.pairs(n), n, node=n % 2) for n in range(6)),
    "espectre": lambda: b"".join(
        e.espectre(logs.pairs(0), n) + e.espectre_record(logs.pairs(0), n) for n in range(3)
    ),
    "ruview pcap": lambda: b"".join(e.pcap_record(e.ruview(logs.pairs(n), n), n) for n in range(6)),
    "json lines": lambda: logs.lines(
        {"node": n % 2, "ts": n / 9} | logs.COMPLEX_FIELDS[kind](n)
        for n, kind in enumerate(["list", "twins", "pairs", "objects", "hex"] * 2)
    ),
    "json": lambda: logs.lines([{"frames": logs.RECORDS[:5]}]),
    "ragged table": lambda: "\n".join(map(logs.FORMS["ragged"], range(9))).encode(),
    "parquet": lambda: logs.parquet_of(logs.RECORDS[:9]),
    "workbook": lambda: logs.workbook(a=logs.SIZES[:3].tolist()),
    "gzip": lambda: gzip.compress(capture("intel5300"), mtime=0),
    "table": lambda: tables.CLEAN[:2500].encode(),
    "list table": lambda: f'mac,time,data\n{e.ADA},12:00:01.5,"{[*range(-9, 9)]}"\n'.encode() * 9,
    "npy": lambda: arrays.npy(arrays.AMPLITUDES[:30, :9]),
    "npz": lambda: arrays.npz(**SMALL),
    "mat": lambda: arrays.mat(trace=SMALL),
    "mat73": lambda: arrays.mat73(**SMALL),
    "archive": archive,
}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 6)):
        at, other = rng.integers(len(data) + 1, size=2) // rng.choice([1, 1, 8])
        span, token = rng.geometric(0.05), TOKENS[rng.integers(len(TOKENS))]
        replaced, piece = [
            (1, rng.bytes(1)),
            (span, rng.bytes(span)),
            (len(token), token),
            (0, token),
            (span, b""),
            (0, data[other : other + 20 * span]),
            (len(data) * (span > 30), b""),
        ][rng.integers(7)]
        data[at : at + replaced] = piece
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", SEEDS)
def test_damage(tmp_path, kind):
    seed, path, opened = SEEDS[kind](), tmp_path / "capture", 0
    for round_ in range(ROUNDS):
        rng = np.random.default_rng(round_)
        path.write_bytes(data := damaged(seed, rng) if round_ else seed)
        chunks = []
        with suppress(InputError):
            chunks.append(read(path, rate=10))
        with suppress(InputError):
            decoder, step = Decoder(rate=10), rng.integers(300, 3000)
            for at in range(0, len(data), step):
                chunks += decoder.feed(data[at : at + step])
            chunks += decoder.finish()
        for chunk in chunks:
            assert 0 < chunk.csi.nbytes < 200 * len(data), round_
            assert np.isfinite(chunk.csi).all(), round_
        opened += bool(chunks)
    assert opened
