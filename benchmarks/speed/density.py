"""Both methods against the paper's in plain NumPy, on 6 simulated minutes at 100 packets/s."""

import argparse
import time
from functools import partial

import numpy as np

import csiwatch
from benchmarks import plain_paper
from benchmarks.accuracy.page import rewrite, table
from benchmarks.paper_comparison import PAGE
from csiwatch.motion import paper
from csiwatch.simulation import Home


def fastest(functions, rounds):
    """Each function's least CPU seconds. They take turns, to share any noise."""
    best = dict.fromkeys(functions, np.inf)
    for _ in range(rounds):
        for name, function in functions.items():
            for _ in range(1 if "plain" in name else 3):
                began = time.process_time()
                function()
                best[name] = min(best[name], time.process_time() - began)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--write", action="store_true", help=f"put the table in {PAGE.name}")
    options = parser.parse_args()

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
        ("Density, K = 110", "plain farthest", partial(density, k=110)),
        ("Density, K = 55", "plain median", partial(density, k=55)),
        ("Paper's method", "plain method", partial(paper.analyse, recording)),
        ("Default method", "plain method", partial(csiwatch.segment, recording)),
    ]
    seconds = fastest(plain | {name: function for name, _, function in rows}, options.rounds)

    cells = [
        [name, *(f"{1000 * seconds[it]:.0f} ms" for it in (baseline, name)), f"{times:.0f}"]
        for name, baseline, _ in rows
        for times in [seconds[baseline] / seconds[name]]
    ]
    print(text := table(["Step", "Plain NumPy", "csiwatch", "Times faster"], cells))
    if options.write:
        rewrite("speed", text, PAGE)


if __name__ == "__main__":
    main()
