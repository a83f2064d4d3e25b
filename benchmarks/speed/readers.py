"""`csiwatch.read` against the best peer for each format, in time and memory.

Each input is a public sample or 20 s from the simulator, repeated to 50 MB, or to about 1 MB for
"small". Each reader runs in a process of its own, once its code is loaded, and the least time of
several runs counts. Peers are told the columns or the exact shape. Times are processor time. Tables
also have wall time, since both csiwatch and pandas 3.1 parse on several threads. Added memory is
the growth of the process's peak during the read.
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import DATA, SEED, duration, fastest, in_new_process, peak_mb

MEGABYTES = 50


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
            if line.startswith("CSIDATA") and len(values) >= 128:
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
    """A file under `DATA`, or the name of one that `simulate` writes."""
    peer_name: str = "none"
    peer: Callable | None = None
    header: int | bytes = 0
    """The part that is not repeated: so many bytes, or up to this byte."""


def _csiread(*arguments, **keywords):
    return "csiread", partial(with_csiread, *arguments, **keywords)


CAPTURES = (
    Case("Intel 3 x 1, simulated", "simulated.dat", *_csiread("Intel", 3, 1)),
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
)
TABLES = (
    Case("Whole numbers", "motion/slow-blocks/part_3.csv", "pandas", with_pandas, b"\n"),
    Case("Fractions", "reports/numbered-header.csv", "pandas", numbers_with_pandas, b"\n"),
    Case("Lists", "reports/two-senders-no-address.csv", "pandas", lists_with_pandas, b"\n"),
    Case("JSON lines", "reports/ruview-amplitudes.csi.jsonl", "pandas", json_with_pandas),
    Case("Whole numbers, simulated", "whole.csv", "pandas", with_pandas, b"\n"),
    Case("Fractions, simulated", "fractions.csv", "pandas", with_pandas, b"\n"),
    Case("Lists, simulated", "lists.csv", "pandas", lists_with_pandas, b"\n"),
    Case("JSON lines, simulated", "lines.jsonl", "pandas", json_with_pandas),
)
STREAMED = ("Intel 3 x 1, simulated", "Nexmon 20 MHz", "ESP32, 384 values", "Fractions, simulated")


def simulate(folder):
    import numpy as np
    import pandas

    from csiwatch.simulation import Home

    scene = Home(SEED).timeline(20)
    scene.write(folder / "simulated.dat")
    recording = scene.record()
    times, csi = recording.times.round(6), recording.csi[:, :, 0, 0]
    sizes = np.abs(recording.csi[..., 0]).mT.reshape(len(times), -1)
    for name, values in ("whole", sizes.round().astype(int)), ("fractions", sizes):
        frame = pandas.DataFrame(values, times).add_prefix("amp_")
        frame.to_csv(folder / f"{name}.csv", index_label="time_s")
    lists = np.dstack([csi.imag, csi.real]).reshape(len(times), -1).astype(int).tolist()
    pandas.DataFrame({"time_s": times, "csi": lists}).to_csv(folder / "lists.csv", index=False)
    frame = pandas.DataFrame({"time_s": times, "subcarriers": sizes.tolist()})
    frame.to_json(folder / "lines.jsonl", orient="records", lines=True, double_precision=6)


class Cost(NamedTuple):
    seconds: float
    wall_s: float
    small_s: float
    added_mb: float
    peak_mb: float


def _measure(read, small, large, runs):
    (small_s,) = fastest([partial(read, path=str(small))], 2 * runs)
    before, costs = peak_mb(), []
    for _ in range(runs):
        processor, wall = time.process_time(), time.perf_counter()
        read(path=str(large))
        costs.append((time.process_time() - processor, time.perf_counter() - wall, peak_mb()))
        if sum(cost[0] for cost in costs) > 2:
            break
    seconds, wall_s, peak = map(min, zip(*costs, strict=True))
    return Cost(seconds, wall_s, small_s, peak - before, peak)


def measure(read, small, large, runs=5):
    return in_new_process(_measure, read, small, large, runs)


def repeat(sample, header, megabytes, path):
    data = sample.read_bytes()
    cut = data.index(header) + 1 if isinstance(header, bytes) else header
    with path.open("wb") as file:
        file.write(data[:cut])
        for _ in range(max(1, round(megabytes * 1e6 / len(data)))):
            file.write(data[cut:])
    return path


def with_samples(cases, folder):
    """Each case whose sample is there, with its path."""
    paths = ((case, parent / case.sample) for case in cases for parent in (folder, DATA))
    return [(case, path) for case, path in paths if path.exists()]


def compared(case, sample, scratch, *, wall):
    large = repeat(sample, case.header, MEGABYTES, scratch)
    small = repeat(sample, case.header, 1, scratch.with_name("small"))
    own = measure(ours, small, large)
    if not case.peer:
        return [case.name, "none", duration(own.seconds), "", "", "", f"{own.added_mb:.0f} MB", ""]
    peer = measure(case.peer, small, large)
    walls = [duration(own.wall_s), duration(peer.wall_s), f"{peer.wall_s / own.wall_s:.1f}"]
    return [
        case.name,
        case.peer_name,
        duration(own.seconds),
        duration(peer.seconds),
        f"{peer.seconds / own.seconds:.1f}",
        *(walls if wall else []),
        f"{peer.small_s / own.small_s:.1f}",
        f"{own.added_mb:.0f} MB",
        f"{peer.added_mb:.0f} MB",
    ]


def stream_peaks(case, sample, scratch):
    files = (repeat(sample, case.header, size, scratch) for size in (MEGABYTES, 10 * MEGABYTES))
    short, long = (measure(streamed, sample, file, runs=1).peak_mb for file in files)
    return case.name, f"{short:.0f} MB", f"{long:.0f} MB", f"{long / short:.2f}"


def compile_readers(samples):
    """Compiling would count as memory."""
    for sample in samples:
        ours(sample)


def main():
    times = ["Peer", "csiwatch", "The peer's time", "Times as fast"]
    walls = ["Wall time", "The peer's", "Times as fast"]
    rest = ["Times as fast, small", "Added memory", "The peer's"]
    with tempfile.TemporaryDirectory() as name:
        folder, scratch = Path(name), Path(name) / "large"
        in_new_process(simulate, folder)
        captures, tables = with_samples(CAPTURES, folder), with_samples(TABLES, folder)
        in_new_process(compile_readers, [sample for _, sample in captures + tables])
        rows = [compared(*it, scratch, wall=False) for it in captures]
        print(table(["Capture", *times, *rest], rows), end="\n\n")
        rows = [compared(*it, scratch, wall=True) for it in tables]
        print(table(["Table", *times, *walls, *rest], rows), end="\n\n")
        rows = [stream_peaks(*it, scratch) for it in captures + tables if it[0].name in STREAMED]
        print(
            table(["Peak memory of `stream`", f"{MEGABYTES} MB", "Ten times that", "Ratio"], rows)
        )


if __name__ == "__main__":
    main()
