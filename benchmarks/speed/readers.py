"""Time and memory of each reader beside its best peer: `python -m benchmarks.speed.readers`.

Each input is a public sample repeated to the wanted size. Each reader runs in a process of its
own, after a small file has loaded its code. Peers are told the exact shape, so they waste nothing.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.measuring import in_new_process, peak_mb

_RUNS = 5


def ours(path):
    import csiwatch

    return csiwatch.read(path, rate=100).csi


def streamed(path):
    import csiwatch

    return sum(map(len, csiwatch.stream(path, rate=100)))


def with_csiread(reader, *arguments, path, **keywords):
    import csiread

    capture = getattr(csiread, reader)(path, *arguments, if_report=False, **keywords)
    capture.read()
    return capture


def line_by_line(path):
    """The usual script: one `split` for the columns and one for the values."""
    import numpy as np

    clocks, packets = [], []
    with Path(path).open() as lines:
        for line in lines:
            columns, _, values = line.partition("[")
            values = values.partition("]")[0].replace(",", " ").split()
            if line.startswith("CSI_DATA") and len(values) >= 128:
                clocks.append(int(columns.split(",")[18]))
                packets.append(list(map(int, values[:128])))
    parts = np.array(packets, np.float32)
    return clocks, parts[:, 1::2] + 1j * parts[:, ::2]


def with_pandas(path):
    import pandas

    return pandas.read_csv(path).filter(like="amp_").to_numpy("float32")


def numbers_with_pandas(path):
    import pandas

    return pandas.read_csv(path).iloc[:, 1:-1].to_numpy("float32")


def lists_with_pandas(path):
    import numpy as np
    import pandas

    return np.array([*map(json.loads, pandas.read_csv(path)["csi"])], np.float32)


def json_with_pandas(path):
    import numpy as np
    import pandas

    return np.array([*pandas.read_json(path, lines=True)["subcarriers"]], np.float32)


class Case(NamedTuple):
    name: str
    sample: str
    peer_name: str = "none"
    peer: Callable | None = None
    header: int | bytes = 0
    """The part that is not repeated: so many bytes, or up to this byte."""


def _csiread(*arguments, **keywords):
    return "csiread", partial(with_csiread, *arguments, **keywords)


CASES = (
    Case("Intel 3 x 1", "formats/intel5300/wiar_timestamp_wrap.dat", *_csiread("Intel", 3, 1)),
    Case("Intel 3 x 2", "formats/intel5300/ap_3x2.dat", *_csiread("Intel", 3, 2)),
    Case(
        "Nexmon 20 MHz",
        "motion/no-line-of-sight/p1_walk.pcap",
        *_csiread("Nexmon", "43455c0", 20),
        header=24,
    ),
    Case(
        "Nexmon 80 MHz",
        "formats/nexmon/43455c0_80mhz.pcap",
        *_csiread("Nexmon", "43455c0", 80),
        header=24,
    ),
    Case(
        "Nexmon 80 MHz, floats",
        "formats/nexmon/4366c0.pcap",
        *_csiread("Nexmon", "4366c0", 80),
        header=24,
    ),
    Case("Atheros", "formats/atheros/ath_csi_1.dat", *_csiread("Atheros", 3, 2)),
    Case(
        "PicoScenes",
        "formats/picoscenes/rx_by_qca9300.csi",
        *_csiread("Picoscenes", {"CSI": (56, 3, 1)}),
    ),
    Case("FeitCSI", "formats/feitcsi/VHT160_5500.csi"),
    Case(
        "ESP32, 128 values",
        "formats/esp32_csi_tool/example_100hz_pitraffic.csv",
        "line by line",
        line_by_line,
        header=b"\n",
    ),
    Case(
        "ESP32, 384 values",
        "formats/esp_csi/user_csi_data.csv",
        "line by line",
        line_by_line,
        header=b"\n",
    ),
    Case("ESP32, 128 values", "formats/esp32_csi_tool/example_csi.csv", *_csiread("ESP32")),
    Case("Table, whole numbers", "motion/slow-blocks/part_3.csv", "pandas", with_pandas, b"\n"),
    Case("Table, fractions", "reports/numbered-header.csv", "pandas", numbers_with_pandas, b"\n"),
    Case("Table, lists", "reports/two-senders-no-address.csv", "pandas", lists_with_pandas, b"\n"),
    Case("Table, JSON lines", "reports/ruview-amplitudes.csi.jsonl", "pandas", json_with_pandas),
)


class Cost(NamedTuple):
    seconds: float
    added_mb: float
    peak_mb: float


def _measure(read, small, large, runs):
    read(path=small)
    before, seconds, peaks = peak_mb(), [], []
    for _ in range(runs):
        start = time.process_time()
        read(path=large)
        seconds.append(time.process_time() - start)
        peaks.append(peak_mb())
    return Cost(min(seconds), peaks[0] - before, peaks[0])


def _feed_microseconds(path):
    from csiwatch.formats import Decoder

    decoder = Decoder()
    with path.open("rb") as file:
        decoder.feed(file.read(100_000))
        pieces = [file.read(1000) for _ in range(2000)]
    start = time.process_time()
    for piece in pieces:
        decoder.feed(piece)
    return (time.process_time() - start) / len(pieces) * 1e6


def measure(read, small, large, runs=_RUNS):
    return in_new_process(_measure, read, str(small), str(large), runs)


def repeat(sample, header, megabytes, path):
    data = sample.read_bytes()
    cut = data.index(header) + 1 if isinstance(header, bytes) else header
    with path.open("wb") as file:
        file.write(data[:cut])
        for _ in range(max(1, round(megabytes * 1e6 / len(data)))):
            file.write(data[cut:])


def compare(data, cases, megabytes, scratch):
    print(
        "| Input | csiwatch | Peer | Its time | Speed-up | Added memory | Of the peer's "
        "| Whole process |\n| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |"
    )
    for case in cases:
        sample = data / case.sample
        repeat(sample, case.header, megabytes, scratch)
        measure(ours, sample, sample, runs=1)  # compiles, which would count as memory
        own = measure(ours, sample, scratch)
        cells = ["", "", f"{own.added_mb:.0f} MB", "", f"{own.peak_mb:.0f} MB"]
        if case.peer:
            peer = measure(case.peer, sample, scratch, runs=3)
            cells[:2] = f"{peer.seconds * 1e3:.0f} ms", f"{peer.seconds / own.seconds:.1f} x"
            cells[3] = f"{own.added_mb / peer.added_mb:.0%}"
            cells[4] += f" against {peer.peak_mb:.0f}"
        row = [case.name, f"{own.seconds * 1e3:.0f} ms", case.peer_name, *cells]
        print("| " + " | ".join(row) + " |", flush=True)


def stream_and_feed(data, megabytes, scratch):
    print(
        f"\n| Input | Peak of `stream` on {megabytes:g} MB | On ten times that "
        "| `Decoder.feed` of 1000 bytes |\n| --- | ---: | ---: | ---: |"
    )
    for case in (CASES[0], CASES[2], CASES[8]):
        sample, peaks = data / case.sample, []
        for size in (10 * megabytes, megabytes):
            repeat(sample, case.header, size, scratch)
            peaks.append(measure(streamed, sample, scratch, runs=1).peak_mb)
        microseconds = in_new_process(_feed_microseconds, scratch)
        print(f"| {case.name} | {peaks[1]:.0f} MB | {peaks[0]:.0f} MB | {microseconds:.0f} µs |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--only", default="", help="only the inputs whose names contain this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "capture"
        cases = [case for case in CASES if arguments.only in case.name]
        compare(arguments.data, cases, arguments.megabytes, scratch)
        if not arguments.only:
            stream_and_feed(arguments.data, arguments.megabytes, scratch)


if __name__ == "__main__":
    main()
