"""Finding motion in Intel captures, and reading them, against csiread only reading them.

Times are the least processor time of calls that take turns in one process. Memory is the peak of a
whole process that makes one call. csiread is told the exact shape. The simulated 3 x 1 hour never
repeats; the other hours repeat a shorter capture's records, timed anew at 100 packets/s.
"""

import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import DATA, SEED, duration, fastest, in_new_process, peak_mb

_HOUR = 360_000
_CSI = 0xBB


def simulated(path: Path, seconds: int) -> None:
    from csiwatch.simulation import Home

    pauses = (1.0, 1.5) if seconds < 60 else (5.0, 20.0)
    path.write_bytes(b"".join(Home(SEED).timeline(seconds, pause_s=pauses).capture()))


def two_streams(path: Path) -> None:
    """The simulator has one stream, so the second is that of another hall."""
    import numpy as np

    from csiwatch.simulation import Home
    from tests.formats.encoders import intel

    halls = (Home(SEED, hall=hall).timeline(60, pause_s=(5.0, 20.0)).record() for hall in (0, 1))
    packets = zip(*(hall.csi for hall in halls), strict=False)
    path.write_bytes(b"".join(intel(np.dstack(streams), 0) for streams in packets))
    repeated(path, sample=path)


def repeated(path: Path, sample: Path) -> None:
    data, at, records = sample.read_bytes(), 0, []
    while at < (end := at + 2 + int.from_bytes(data[at : at + 2])) <= len(data):
        records += [data[at:end]] * (data[at + 2] == _CSI)
        at = end
    with path.open("wb") as file:
        for packet, record in enumerate(islice(cycle(records), _HOUR)):
            file.write(record[:3] + (10_000 * packet).to_bytes(4, "little") + record[7:])


def _inputs():
    yield "Simulated, 3 x 1, 10 s", 1, partial(simulated, seconds=10)
    yield "Simulated, 3 x 1, 1 h", 1, partial(simulated, seconds=3600)
    yield "Simulated, 3 x 2, 1 h", 2, two_streams
    for streams, name in enumerate(
        [
            "motion/resting/room-a_sitting1.dat",
            "formats/intel5300/ap_3x2.dat",
            "motion/quiet-or-walk/p2_walk01.dat",
        ],
        start=1,
    ):
        if (sample := DATA / name).exists():
            yield f"Real, 3 x {streams}, 1 h", streams, partial(repeated, sample=sample)


def _call(name: str, path: Path, streams: int) -> None:
    if name == "csiread":
        import csiread

        csiread.Intel(str(path), 3, streams, if_report=False).read()
    else:
        import csiwatch

        getattr(csiwatch, name)(path)


def _seconds(path: Path, streams: int) -> list[float]:
    calls = [partial(_call, name, path, streams) for name in ("segment", "read", "csiread")]
    return fastest(calls, rounds=8 if path.stat().st_size > 1e6 else 100)


def _peak(name: str, path: Path, streams: int) -> float:
    _call(name, path, streams)
    return peak_mb()


def main() -> None:
    times, memory = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "capture.dat"
        for name, streams, write in _inputs():
            in_new_process(write, path)
            segment, read, peer = in_new_process(_seconds, path, streams)
            ratios = (f"{peer / seconds:.2f} x" for seconds in (segment, read))
            times.append([name, *map(duration, (segment, read, peer)), *ratios])
            ours, theirs = (
                in_new_process(_peak, it, path, streams) for it in ("segment", "csiread")
            )
            memory.append([name, f"{ours:.0f} MB", f"{theirs:.0f} MB", f"{ours / theirs:.0%}"])
    header = ["Input", "`segment`", "`read`", "csiread", "Speed-up of `segment`", "Of `read`"]
    print(table(header, times), end="\n\n")
    print(table(["Input", "Peak of `segment`", "Of csiread", "Share"], memory))


if __name__ == "__main__":
    main()
