"""`csiwatch segment` on many small captures with one core and with two, and on long captures.

The captures are simulated, at 100 packets a second; the small ones last about 12 s and are in the
disk's cache. Figures are the least wall time and peak memory of the whole command, start-up
included, with Python's bytecode cached as it is in an install. It needs Linux and two idle cores.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import SEED, duration
from csiwatch.simulation import Home, trial

# A copy, since a Dask cluster puts slower malloc settings into the environment.
_ENVIRONMENT = {name: it for name, it in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
_DISTINCT = 50  # the small files repeat, since simulating them is slower than segmenting them
_MINUTES = 12


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def segment(*arguments, cores):
    """Run the command on the first `cores` cores."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with tempfile.NamedTemporaryFile("r") as peak:
        # Through a small parent, because a child inherits the peak memory of the one that forks it.
        command = ["taskset", "-c", allowed, sys.executable, "-m", "csiwatch", "segment"]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-Sc", _REPORT_PEAK, peak.name, *command, *map(str, arguments)],
            check=True,
            env=_ENVIRONMENT,
            capture_output=True,
        )
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


_REPORT_PEAK = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(str(usage.ru_maxrss))
sys.exit(status != 0)
"""


def best_of(rounds, *runs):
    """The least cost of each run. They take turns, to share any noise."""
    costs = [[run() for run in runs] for _ in range(rounds)]
    return [Cost(*map(min, zip(*each, strict=True))) for each in zip(*costs, strict=True)]


def small_files(folder, count):
    captures = folder / f"small{count}"
    captures.mkdir()
    for index in range(count):
        if not (original := folder / f"trial{index % _DISTINCT}.dat").exists():
            trial(SEED + index).write(original)
        (captures / f"{index:05}.dat").hardlink_to(original)
    return captures


def on_cluster(captures, output):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        return segment(captures, "-o", output, "--scheduler", cluster.scheduler_address, cores=2)


def many_files(folder, count, rounds, *, cluster_too=False):
    captures = small_files(folder, count)
    outputs = [folder / f"{name}{count}.csv" for name in ("one", "two", "dask")]
    runs = (partial(segment, captures, "-o", outputs[at], cores=at + 1) for at in (0, 1))
    one, *others = best_of(rounds, *runs)
    if cluster_too and find_spec("distributed"):
        others.append(on_cluster(captures, outputs[2]))
    for where, cost, output in zip(("", " on Dask"), others, outputs[1:], strict=False):
        assert output.read_bytes() == outputs[0].read_bytes(), "the results differ"
        times = duration(one.seconds), duration(cost.seconds)
        yield f"{count:,}{where}", *times, f"{one.seconds / cost.seconds:.2f}"


def long_files(folder, rounds):
    files = [folder / f"{minutes}.dat" for minutes in (_MINUTES, 10 * _MINUTES)]
    for file in files:
        Home(SEED).timeline(60 * int(file.stem)).write(file)
    short, long = best_of(rounds, *(partial(segment, file, cores=2) for file in files))
    times = duration(short.seconds), duration(long.seconds)
    yield "Time", *times, f"{long.seconds / short.seconds:.2f}"
    peaks = f"{short.megabytes:.0f} MB", f"{long.megabytes:.0f} MB"
    yield "Peak memory", *peaks, f"{long.megabytes / short.megabytes:.2f}"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [*many_files(folder, 1000, 5, cluster_too=True), *many_files(folder, 4000, 3)]
        print(table(["Small files", "One core", "Two cores", "Times as fast"], rows), end="\n\n")
        lengths = [f"{minutes} minutes" for minutes in (_MINUTES, 10 * _MINUTES)]
        print(table(["One capture", *lengths, "Ratio"], long_files(folder, 3)))


if __name__ == "__main__":
    main()
