"""The paper's density and both methods of segmenting, against the paper's method in plain NumPy.

The inputs are simulated, with 30 subcarriers at 100 packets a second. The plain density takes each
window's distances and calls `np.partition`; the tests hold that both give the same values. Figures
are the least processor time of several runs, with csiwatch on one thread.
"""

import os
from functools import partial
from unittest.mock import patch

import numpy as np

import csiwatch
from benchmarks import plain_paper
from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import SEED, duration, fastest
from csiwatch.motion import paper
from csiwatch.simulation import Home


def rows(name, seconds, rounds):
    recording = Home(SEED, faults=False).timeline(seconds).record()
    ratio = paper.csi_ratio(recording)
    antennas = [recording.csi[:, :, rx, 0] for rx in (ratio.pair.numerator, ratio.pair.denominator)]
    antennas[1] = np.where(antennas[1] == 0, 1, antennas[1])
    ours = partial(paper.knn_density, ratio.values, n_index=55)
    plain = partial(plain_paper.density, ratio.values)
    plain_method = partial(plain_paper.segment, *antennas)
    steps = {
        "Density, K = 110": (partial(ours, k=110), plain),
        "Density, K = 55": (partial(ours, k=55), partial(plain, k=55)),
        "The paper's method": (partial(paper.analyse, recording), plain_method),
        "The default method": (partial(csiwatch.segment, recording), plain_method),
    }
    for step, calls in steps.items():
        own, peer = fastest(calls, rounds)
        yield f"{step}, {name}", duration(own), duration(peer), f"{peer / own:.1f}"


def main():
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        measured = [*rows("30 s", 30, rounds=30), *rows("6 minutes", 360, rounds=8)]
    print(table(["Step", "csiwatch", "Plain NumPy", "Times as fast"], measured))


if __name__ == "__main__":
    main()
