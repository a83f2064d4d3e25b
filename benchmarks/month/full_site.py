"""What one more walk costs in a full site: python -m benchmarks.month.full_site

A new process learns one walk and then gives a verdict, so its CPU time includes every import.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

WALKS, DAYS, RATE = 2000, 10, 250

STEPS = {
    "`correct`": "site.correct('event', person='p0')",
    "Who is at home (a stay of three)": "assert site.learn(unix=1e9 + 600)",
    "`enroll`": "site.enroll_walk('p0', walk)",
}
_SCRIPT = """
import csiwatch, numpy, resource, time
site, arrays = csiwatch.Site("site"), numpy.load("walk.npz")
walk = csiwatch.Recording(arrays["csi"], arrays["times"])
{step}
learnt = time.process_time()
site.judge(walk)
print(learnt, time.process_time() - learnt, resource.getrusage(0).ru_maxrss / 1000)
"""


def fill(folder: Path, people: int) -> None:
    import numpy as np

    from csiwatch import Site
    from csiwatch.recording import Recording, Source
    from csiwatch.simulation import Home

    home, site = Home(0, rate=RATE), Site(folder / "site")

    def walk(person: int, day: int, take: int) -> Recording:
        scene = home.walk(person, day=day, take=take, still_s=0.1)
        recording = scene.record().between(scene.truth[0].start, scene.truth[0].end)
        recording.source = Source(start_unix=86_400.0 * (day + 1))
        return recording

    for person in range(people):
        count = WALKS // people - 2 * (person == 0)
        site.enroll_walk(f"p{person}", *(walk(person, n * DAYS // count, n) for n in range(count)))
    site.observe(walk(0, 0, 9000), event="event", unix=1e9 - 3600)
    site.set_at_home(["p0"], unix=1e9)
    for take in range(3):
        site.observe(walk(0, 0, 9010 + take), event=f"lone {take}", unix=1e9 + take)
    last = walk(0, 0, 9002)
    np.savez(folder / "walk.npz", csi=last.csi, times=last.times)


def cost(folder: Path, step: str) -> list[str]:
    command = [sys.executable, "-c", _SCRIPT.format(step=step)]
    learning, verdict, peak = map(float, subprocess.check_output(command, cwd=folder).split())
    return [f"{learning:.2f}", f"{verdict:.2f}", f"{peak:.0f}"]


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
    from benchmarks.accuracy.page import table

    print(table(["People", "Taught by", "Learning, s", "Next verdict, s", "Peak MB"], rows))


if __name__ == "__main__":
    main()
