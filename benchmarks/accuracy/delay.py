"""How long after a movement begins a live stream announces it."""

import math

import numpy as np

from benchmarks.accuracy.page import table
from benchmarks.accuracy.run import Run
from csiwatch import Segmenter
from csiwatch.simulation import ACTIONS, trial

_TRIALS = 600


def section(run: Run) -> str:
    seeds = np.array(run.seeds(_TRIALS))
    delays = np.array(list(run.pool.map(_delay, seeds.tolist(), chunksize=6)))
    groups = {action: delays[seeds % len(ACTIONS) == i] for i, action in enumerate(ACTIONS)}
    rows = [
        [name, len(part), float(np.median(part)), 100 * float(np.mean(part <= 1))]
        for name, part in ({"**All**": delays} | groups).items()
    ]
    return table(["Action", "Events", "Median delay s", "Within 1 s %"], rows)


def _delay(seed: int) -> float:
    scene = trial(seed)
    recording, start = scene.record(), scene.truth[0].start
    first = int(np.searchsorted(recording.times, start))
    segmenter = Segmenter()
    segmenter.push(recording[:first])
    for packet in range(first, len(recording)):
        segmenter.push(recording[packet : packet + 1])
        if segmenter.moving_since is not None:
            return float(recording.times[packet]) - start
    return math.inf
