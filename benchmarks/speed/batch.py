"""`csiwatch segment` on many small simulated captures, and on one that is ten times as long.

Linux only. It needs two idle cores, and 200 MB in the temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from csiwatch.simulation import Home, trial

_SEED = 2_000_000
_ENVIRONMENT = dict(os.environ)  # a Dask cluster puts slower malloc settings into it
_DISTINCT = 50  # the small files repeat, since simulating them is slower than segmenting them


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


def write(path, scene):
    with path.open("wb") as file:
        file.writelines(scene.capture())
    return path


def many_files(folder, count, rounds, *, cluster_too):
    captures = folder / f"small{count}"
    captures.mkdir()
    distinct = [write(folder / f"trial{i}", trial(_SEED + i)) for i in range(_DISTINCT)]
    for index in range(count):  # links, so that the disk's cache holds them all
        (captures / f"{index:05}.dat").hardlink_to(distinct[index % _DISTINCT])
    outputs = [folder / f"{name}.csv" for name in ("one", "two", "dask")]
    one, two = best_of(
        rounds,
        lambda: segment(captures, "-o", outputs[0], cores=1),
        lambda: segment(captures, "-o", outputs[1], cores=2),
    )
    yield (
        f"{count:,} files of about 12 s: one core, two cores",
        f"{one.seconds:.2f} s, {two.seconds:.2f} s",
        f"{one.seconds / two.seconds:.2f} times as fast",
        "at least 1.6",
    )
    if cluster_too and find_spec("distributed"):
        from distributed import LocalCluster

        with LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            address = cluster.scheduler_address
            dask = segment(captures, "-o", outputs[2], "--scheduler", address, cores=2)
        same = len({output.read_bytes() for output in outputs}) == 1
        yield (
            "The same on two Dask workers",
            f"{dask.seconds:.2f} s",
            "identical output" if same else "DIFFERENT OUTPUT",
            "identical",
        )


def long_file(folder, minutes, rounds):
    files = [
        write(folder / f"{length}.dat", Home(_SEED).timeline(60 * length))
        for length in (minutes, 10 * minutes)
    ]
    short, long = best_of(rounds, *(partial(segment, file, cores=2) for file in files))
    name = f"{minutes} and {10 * minutes} minutes at 100 packets/s"
    yield (
        f"{name}: time",
        f"{short.seconds:.2f} s, {long.seconds:.2f} s",
        f"{long.seconds / short.seconds:.1f} times",
        "at most 12",
    )
    yield (
        f"{name}: peak memory",
        f"{short.megabytes:.0f} MB, {long.megabytes:.0f} MB",
        f"{long.megabytes / short.megabytes:.2f} times",
        "at most 1.2",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--minutes", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Job | Measured | Result | Target |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        for row in chain(
            many_files(Path(name), options.files, options.rounds, cluster_too=True),
            many_files(Path(name), 4 * options.files, options.rounds, cluster_too=False),
            long_file(Path(name), options.minutes, options.rounds),
        ):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
