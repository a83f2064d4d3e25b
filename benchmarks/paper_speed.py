"""Both methods against the paper's in plain NumPy, on 6 simulated minutes at 100 packets/s."""

import argparse
import os
import time
from functools import partial
from typing import NamedTuple

import numpy as np

import csiwatch
from benchmarks import plain_paper
from csiwatch.motion import paper
from csiwatch.simulation import Home


class Seconds(NamedTuple):
    wall: float
    cpu: float


def fastest(functions, rounds):
    """Each function's least seconds on each clock. They take turns, to share any noise."""
    best = {name: Seconds(np.inf, np.inf) for name in functions}
    for _ in range(rounds):
        for name, function in functions.items():
            for _ in range(1 if "plain" in name else 3):
                wall, cpu = time.perf_counter(), time.process_time()
                function()
                taken = time.perf_counter() - wall, time.process_time() - cpu
                best[name] = Seconds(*map(min, best[name], taken))
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds

    recording = Home(2_000_000, faults=False).timeline(360).record()
    ratio = paper.csi_ratio(recording)
    antennas = [recording.csi[:, :, rx, 0] for rx in (ratio.pair.numerator, ratio.pair.denominator)]
    antennas[1] = np.where(antennas[1] == 0, 1, antennas[1])
    plain = {
        "plain farthest": partial(plain_paper.density, ratio.values),
        "plain median": partial(plain_paper.density, ratio.values, k=55),
        "plain method": partial(plain_paper.segment, *antennas),
    }
    density = partial(paper.knn_density, ratio.values, n_index=55)
    rows = [
        ("Density, K = 110", "plain farthest", partial(density, k=110), "50"),
        ("Density, K = 55", "plain median", partial(density, k=55), "-"),
        ("Paper's method", "plain method", partial(paper.analyse, recording), "25"),
        ("Default method", "plain method", partial(csiwatch.segment, recording), "10"),
    ]
    seconds = fastest(plain | {name: function for name, _, function, _ in rows}, rounds)

    print(f"{len(recording)} packets, {len(ratio.values)} subcarriers, {os.cpu_count()} cores\n")
    print("| Step | Plain NumPy | csiwatch | Times faster | In CPU time | Target |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, baseline, _, target in rows:
        theirs, ours = seconds[baseline], seconds[name]
        print(
            f"| {name} | {theirs.wall * 1000:.0f} ms | {ours.wall * 1000:.1f} ms "
            f"| {theirs.wall / ours.wall:.0f} | {theirs.cpu / ours.cpu:.0f} | {target} |"
        )


if __name__ == "__main__":
    main()
