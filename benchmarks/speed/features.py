"""Time and peak memory of every feature, through the API, the command and `live`.

Inputs are simulated, at 100 packets/s, and last 10 s or one hour; the sites have 30 or 180 enrolled
walks, the walks of that input, and 28 events for each of its seconds. Each cell is a process of its
own with a warm cache, and the best of two if it is short. The API's time is one call, after one on
the small input; the others include starting Python. `live` replays the input at once, always with
presence. The last column is the API's hour over the time in which csiread only reads an hour.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import SEED, duration, in_new_process, peak_mb

_SECONDS = (10, 3600)
_ENCODED = ("nexmon", "atheros", "feitcsi", "picoscenes")
_EVENTS_A_SECOND = 28
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
_ROOM = """
mode = "away"
pets = true
[links.hall]
source = "intel"
[links.stairs]
source = "esp32"
[rooms.downstairs]
links = ["hall", "stairs"]
"""


def make_inputs(folder: Path, seconds: int) -> None:
    import numpy as np

    from csiwatch.formats import write
    from csiwatch.simulation import Home
    from tests.formats.encoders import records

    os.chdir(folder)
    home, pauses = Home(SEED), (1.0, 1.5) if seconds < 60 else (5.0, 20.0)
    home.timeline(seconds, pause_s=pauses).write("intel", truth="truth.csv")
    Home(SEED, radio="esp32").timeline(seconds, pause_s=pauses).write("esp32")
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
    Path("room.toml").write_text(_ROOM)
    _watch_and_store(_EVENTS_A_SECOND * seconds)


def _watch_and_store(count: int) -> None:
    """The site `watched` has judged the input while one resident was alone at home."""
    from csiwatch.site import events
    from csiwatch.site.database import transaction

    site = csiwatch.Site(shutil.copytree("site", "watched"))
    site.set_at_home(["person 0"])
    seen = _live("intel", site=site.folder)
    Path("walk").write_text(next(event.id for event in seen if event.kind == "walk"))
    with transaction(site.folder, write=True) as database:
        for number in range(count - len(seen)):
            events.store(database, replace(seen[number % len(seen)], id=f"{number:016x}"))


def _live(*sources, **settings):
    from csiwatch.live.config import load_config
    from csiwatch.live.monitor import Monitor

    with Monitor(load_config(sources, **settings)) as monitor:
        return list(monitor.events())


def _plot_motion():
    from csiwatch.plots import default_method, save

    recording = csiwatch.read("intel")
    save(default_method.draw(recording, csiwatch.motion.explain(recording)), "out/plot.png")


def _plot_signals():
    from csiwatch.plots import save, signals

    save(signals.draw(csiwatch.read("intel")), "out/plot.png")


def _evaluate():
    truth = csiwatch.read_labels("truth.csv")
    return csiwatch.evaluation.evaluate_labels(truth, truth)


def _events():
    from csiwatch.site.events import stored_events

    return sum(1 for _ in stored_events(_site().folder))


def _history():
    from csiwatch.site.database import transaction
    from csiwatch.site.events import history

    with transaction(_site().folder) as database:
        return history(database, "alerts", since=0, before=(time.time(), 0), most=100)


def _simulate():
    csiwatch.simulation.Home(SEED).timeline(int(Path.cwd().name)).write("out/new.dat")


def _with_csiread():
    from benchmarks.speed.readers import with_csiread

    return with_csiread("Intel", 3, 1, path="intel")


def _site():
    return csiwatch.Site("out/site")


class Feature(NamedTuple):
    call: Callable[[], object] | None
    command: str | None = None
    live: str | None = None
    site: str | None = None
    """Is copied to `out/site` first."""


_PEER, _SITE = "Read intel with csiread", "--site out/site"
FEATURES = {
    _PEER: Feature(_with_csiread),
    **{
        f"Read {it}": Feature(partial(lambda it: csiwatch.read(it), it), f"info {it}", it)
        for it in ("intel", "esp32", *_ENCODED, "npz", "mat", "table")
    },
    "Convert": Feature(
        lambda: csiwatch.formats.write("out/capture.npz", csiwatch.read("intel")),
        "convert intel out/capture.npz",
    ),
    "Motion": Feature(lambda: csiwatch.segment("intel"), "segment intel"),
    **{
        f"Motion by {it}": Feature(
            partial(lambda it: csiwatch.segment("intel", method=it), it),
            f"segment intel --method {it}",
        )
        for it in ("paper", "variance", "correlation", "envelope")
    },
    "Presence": Feature(lambda: csiwatch.presence("intel"), "presence intel"),
    "Plot motion": Feature(_plot_motion, "segment intel --plot out/plot.png"),
    "Plot presence": Feature(None, "presence intel --plot out/plot.png"),
    "Plot signals": Feature(_plot_signals, "plot intel -o out/plot.png"),
    "Data set": Feature(lambda: csiwatch.dataset("intel"), "dataset intel -o out/clips.npz"),
    "Label Studio": Feature(None, "label-studio intel -o out/tasks.json"),
    "Evaluate": Feature(_evaluate, "evaluate truth.csv truth.csv"),
    "Simulate": Feature(_simulate, f"simulate out/new.dat --seed {SEED} --duration {{seconds}}"),
    "Rooms and the alarm, two links": Feature(
        partial(_live, file="room.toml"), live="--config room.toml"
    ),
    "Enrol": Feature(
        lambda: _site().enroll("Ada", "intel"), f"enroll Ada intel {_SITE}", site="site"
    ),
    "Identify": Feature(
        lambda: _site().identify("intel"), f"identify intel {_SITE}", f"intel {_SITE}", "site"
    ),
    "A monitor with a site": Feature(partial(_live, "intel", site="out/site"), site="site"),
    "People": Feature(None, f"people {_SITE}", site="site"),
    "Correct": Feature(
        lambda: _site().correct(Path("walk").read_text(), stranger=True),
        f"correct {{walk}} --stranger {_SITE}",
        site="watched",
    ),
    "Learn": Feature(lambda: _site().learn(unix=time.time() + 3600), site="watched"),
    "Forget": Feature(lambda: _site().forget("person 0"), site="watched"),
    "Events": Feature(_events, f"events {_SITE}", site="watched"),
    "A page of history": Feature(_history, f"events --last 100 {_SITE}", site="watched"),
    "Train": Feature(lambda: _site().train(), f"train {_SITE}", site="site"),
}

Cost = tuple[float, float]


def _enter(folder: Path, name: str) -> None:
    """Start from the same state every time, since some features write."""
    os.chdir(folder)
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    if site := FEATURES[name].site:
        shutil.copytree(site, "out/site")


def _best(measure: Callable[[], Cost], *, repeats_under_s: float) -> Cost:
    first = measure()
    return min(first, measure()) if first[0] < repeats_under_s else first


def _time_call(name: str, folder: Path) -> Cost:
    def once(where: Path) -> Cost:
        _enter(where, name)
        start = time.perf_counter()
        FEATURES[name].call()
        return time.perf_counter() - start, peak_mb()

    if name != "Train":  # it compiles nothing, and takes a minute
        once(folder.with_name(str(_SECONDS[0])))
    return _best(partial(once, folder), repeats_under_s=4)


def _time_command(name: str, command: str, folder: Path) -> Cost:
    arguments = command.format(seconds=folder.name, walk=(folder / "walk").read_text()).split()

    def once() -> Cost:
        _enter(folder, name)
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "csiwatch", *arguments], check=True, **_QUIET)
        return time.perf_counter() - start, peak_mb(children=True)

    return _best(once, repeats_under_s=1)


def costs_of(name: str, folders: Sequence[Path]) -> list[Cost | None]:
    call, command, live, _ = FEATURES[name]
    costs = [call and in_new_process(_time_call, name, it) for it in folders]
    for words in (command, live and f"live {live}"):
        costs += [words and in_new_process(_time_command, name, words, it) for it in folders]
    return costs


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="features whose names contain one of A,B; also Train")
    only = parser.parse_args(arguments).only
    names = [
        name
        for name in FEATURES
        if name == _PEER or (any(map(name.count, only.split(","))) if only else name != "Train")
    ]
    with tempfile.TemporaryDirectory() as parent:
        folders = [Path(parent, str(seconds)) for seconds in _SECONDS]
        for folder, seconds in zip(folders, _SECONDS, strict=True):
            folder.mkdir()
            in_new_process(make_inputs, folder, seconds)
        costs = {name: costs_of(name, folders) for name in names}
    rows = [
        [
            name,
            *(f"{duration(it[0])}, {it[1]:.0f} MB" if it else "" for it in own),
            f"{own[1][0] / costs[_PEER][1][0]:.2f}" if own[1] else "",
        ]
        for name, own in costs.items()
    ]
    ways = [f"{way}, {size}" for way in ("API", "Command", "`live`") for size in ("10 s", "1 h")]
    print(table(["Feature", *ways, "Over csiread"], rows))


if __name__ == "__main__":
    main(sys.argv[1:])
