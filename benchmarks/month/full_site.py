"""What one more walk costs in a full site: python -m benchmarks.month.full_site

A new process learns one walk and then gives a verdict, so its time includes every import.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.accuracy.page import table

WALKS, DAYS, RATE = 2000, 10, 250

_PRELUDE = """
import csiwatch, numpy as np
site, arrays = csiwatch.Site("site"), np.load("walk.npz")
walk = csiwatch.Recording(arrays["csi"], arrays["times"])
"""
STEPS = {
    "`correct`": _PRELUDE + "site.correct('event', person='p0'); site.judge(walk)",
    "Who is at home": _PRELUDE + "assert site.learn(unix=1e9 + 600) == 1; site.judge(walk)",
    "`enroll`": _PRELUDE + "site.enroll_walk('p0', walk); site.judge(walk)",
}


def fill(folder: Path, people: int) -> None:
    import numpy as np

    from csiwatch import Site
    from csiwatch.simulation import Home

    home, site = Home(0, rate=RATE), Site(folder / "site")

    def walk(person: int, day: int, take: int):
        scene = home.walk(person, day=day, take=take)
        return scene.record().between(scene.truth[0].start, scene.truth[0].end)

    for person in range(people):
        count = WALKS // people - (person == 0)
        for day, takes in enumerate(np.array_split(np.arange(count), DAYS)):
            walks = [walk(person, day, take) for take in takes]
            site.enroll_walk(f"p{person}", *walks, visit=str(day))
    site.observe(walk(0, 0, 9000), event="event", unix=1e9 - 3600)
    site.set_at_home(["p0"], unix=1e9)
    site.observe(walk(0, 0, 9001), event="lone", unix=1e9)
    last = walk(0, 0, 9002)
    np.savez(folder / "walk.npz", csi=last.csi, times=last.times)


def cost(folder: Path, code: str) -> list[str]:
    process = subprocess.Popen([sys.executable, "-c", code], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return [f"{usage.ru_utime + usage.ru_stime:.2f}", f"{usage.ru_maxrss / 1000:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[4, 50])
    rows = []
    for people in parser.parse_args().people:
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak memory starts at its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, Path(folder), people).result()
            rows += [[people, name, *cost(Path(folder), code)] for name, code in STEPS.items()]
    print(table(["People", "Taught by", "CPU seconds", "Peak MB"], rows))


if __name__ == "__main__":
    main()
