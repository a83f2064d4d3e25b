"""The first `csiwatch segment` after an install, which compiles, against a later one.

The input is ten simulated seconds, so a later run is nearly all start-up. Each round empties
Numba's cache and runs the command three times. The figures are the least wall time of all rounds.
A first run compiles on two cores if it has them; `--jobs 1` keeps it to one.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import SEED, duration, in_new_process

_RADIOS = {"intel": "Intel 5300", "esp32": "ESP32"}
_ROUNDS = 3


def _simulate(path: Path, radio: str) -> None:
    from csiwatch.simulation import Home

    Home(SEED, radio=radio).timeline(10, pause_s=(1.0, 1.5)).write(path)


def _seconds(path: Path, cache: Path, options: list[str]) -> float:
    command = [sys.executable, "-m", "csiwatch", "segment", path, *options]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    start = time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    rows = []
    for (radio, name), options in product(_RADIOS.items(), ([], ["--jobs", "1"])):
        with tempfile.TemporaryDirectory() as folder:
            path, first, later = Path(folder) / radio, [], []
            in_new_process(_simulate, path, radio)
            for cache in (Path(folder) / f"cache{number}" for number in range(_ROUNDS)):
                first.append(_seconds(path, cache, options))
                later += [_seconds(path, cache, options) for _ in range(2)]
        slow, quick = min(first), min(later)
        cells = duration(slow), duration(quick), f"{slow / quick:.1f} x"
        rows.append([f"{name}, one core" if options else name, *cells])
    print(table(["Radio", "First run", "A later run", "Ratio"], rows))


if __name__ == "__main__":
    main()
