"""Time and peak memory of every feature, through the API and the command, at 10 s and one hour.

Every input is simulated, at 100 packets/s. Each cell is a process of its own with a warm cache. The
command's time includes starting Python; the API's is one call, after one on the 10-second input.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import csiwatch
from benchmarks.speed.measuring import in_new_process, peak_mb
from benchmarks.speed.readers import with_csiread

_SEED = 3_000_000
_SECONDS = (10, 3600)
_ENCODED = ("nexmon", "atheros", "feitcsi", "picoscenes")
_REPEATS_UNDER_S = 2.0


def make_inputs(folder: Path, seconds: int) -> None:
    import numpy as np

    from csiwatch.formats import write
    from csiwatch.simulation import Home
    from tests.formats.encoders import records

    os.chdir(folder)
    home, pauses = Home(_SEED), (1.0, 1.5) if seconds < 60 else (5.0, 20.0)
    home.timeline(seconds, pause_s=pauses).write("intel", truth="truth.csv")
    Home(_SEED, radio="esp32").timeline(seconds, pause_s=pauses).write("esp32")
    recording = csiwatch.read("intel")
    for name in ("npz", "mat"):
        write(f"capture.{name}", recording)
        Path(f"capture.{name}").rename(name)
    table = np.column_stack([recording.times, np.abs(recording.csi[:, :, 0, 0])])
    header = ",".join(["time_s", *(f"amp_{k}" for k in range(30))])
    np.savetxt("table", table, "%.3f", ",", header=header, comments="")
    for name in _ENCODED:  # the simulator has no such radios: ten seconds of noise, repeated
        start, encoded = records(name, range(0, 10_000_000, 10_000))[:2]
        Path(name).write_bytes(start + b"".join(encoded) * (seconds // 10))
    # The residents have ten walks each, or a third each of the walks that an hour holds.
    for person in range(3):
        walks = (home.walk(person, take=take).record() for take in range(max(10, seconds // 60)))
        csiwatch.Site("site").enroll(f"person {person}", walks)


def _segment(**options):
    return csiwatch.segment(csiwatch.read("intel"), **options)


def _plot():
    from csiwatch.motion import explain
    from csiwatch.plots import default_method, save

    recording = csiwatch.read("intel")
    save(default_method.draw(recording, explain(recording)), "out/plot.png")


def _convert():
    from csiwatch.formats import write

    write("out/capture.npz", csiwatch.read("intel"))


def _live():
    from csiwatch.live.config import load_config
    from csiwatch.live.monitor import Monitor

    with Monitor(load_config(["hall=intel"], site=Path("out/site"))) as monitor:
        return list(monitor.events())


def _evaluate():
    from csiwatch.evaluation import evaluate_labels
    from csiwatch.formats.labels import read_labels

    return evaluate_labels(read_labels("truth.csv"), read_labels("truth.csv"))


def _enroll():
    return csiwatch.Site("out/site").enroll("Ada", [csiwatch.read("intel")])


def _identify():
    return csiwatch.Site("out/site").identify(csiwatch.read("intel"))


def _train():
    return csiwatch.Site("out/site").train()


def _read(name):
    return csiwatch.read(name)


class Feature(NamedTuple):
    call: Callable[[], object]
    command: str | None


FEATURES = {
    **{
        f"Read {name}": Feature(partial(_read, name), f"info {name}")
        for name in ("intel", "esp32", *_ENCODED, "npz", "mat", "table")
    },
    "Read intel with csiread": Feature(partial(with_csiread, "Intel", 3, 1, path="intel"), None),
    "Read and segment": Feature(_segment, "segment intel"),
    "The paper's method": Feature(
        partial(_segment, method="paper"), "segment intel --method paper"
    ),
    "Plot": Feature(_plot, "segment intel --plot out/plot.png"),
    "Convert": Feature(_convert, "convert intel out/capture.npz"),
    "Enrol": Feature(_enroll, "enroll Ada intel --site out/site"),
    "Identify": Feature(_identify, "identify intel --site out/site"),
    "Live, with a site": Feature(_live, "live intel --site out/site"),
    "Evaluate": Feature(_evaluate, "evaluate truth.csv truth.csv"),
    "Train": Feature(_train, "train --site out/site"),
}


def _enter(folder: Path) -> None:
    """Start from the same state every time, since some features write."""
    os.chdir(folder)
    shutil.rmtree("out", ignore_errors=True)
    shutil.copytree("site", "out/site")


def _best(measure: Callable[[], tuple[float, float]]) -> tuple[float, float]:
    first = measure()
    return min(first, measure(), measure()) if first[0] < _REPEATS_UNDER_S else first


def _time_call(name: str, small: Path, folder: Path) -> tuple[float, float]:
    def once(where: Path) -> tuple[float, float]:
        _enter(where)
        start = time.perf_counter()
        FEATURES[name].call()
        return time.perf_counter() - start, peak_mb()

    if name != "Train":  # it compiles nothing, and takes a minute
        once(small)
    return _best(partial(once, folder))


def _time_process(arguments: list[str], folder: Path) -> tuple[float, float]:
    def once() -> tuple[float, float]:
        _enter(folder)
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start, peak_mb(children=True)

    return _best(once)


def _cell(measure: Callable[..., tuple[float, float]], *arguments: object) -> str:
    seconds, megabytes = in_new_process(measure, *arguments)
    duration = f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
    return f"{duration}, {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only features whose names contain one of A,B")
    parser.add_argument("--without", default="\0", help="and not this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(seconds)) for seconds in _SECONDS]
        for folder, seconds in zip(folders, _SECONDS, strict=True):
            folder.mkdir()
            in_new_process(make_inputs, folder, seconds)
        print("| Feature | API, 10 s | API, 1 h | Command, 10 s | Command, 1 h |")
        print("| --- | ---: | ---: | ---: | ---: |")
        for title, (_, command) in FEATURES.items():
            if (
                not any(part in title for part in options.only.split(","))
                or options.without in title
            ):
                continue
            arguments = ["-m", "csiwatch", *(command or "").split()]
            cells = [_cell(_time_call, title, folders[0], folder) for folder in folders]
            cells += [_cell(_time_process, arguments, f) if command else "" for f in folders]
            print(f"| {title} | {' | '.join(cells)} |", flush=True)
        print("\n| Start-up | Time, memory |\n| --- | ---: |")
        for arguments in (
            ["-c", "import numpy"],
            ["-m", "csiwatch", "--help"],
            ["-c", "import numba"],
        ):
            print(f"| `{arguments[-1]}` | {_cell(_time_process, arguments, folders[0])} |")


if __name__ == "__main__":
    main()
