"""What presence adds to the pipeline's time and memory."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path

import csiwatch
from benchmarks.accuracy.page import table
from benchmarks.presence.simulated import pieces
from csiwatch.recording import Recording
from csiwatch.simulation import rest

_REPEATS = 15


def time_added(seed: int) -> str:
    """Added processor time, in % of the same pipeline without presence, on a simulated sitter.

    Each is the least of 15 alternating runs. The pipeline cuts no walks and judges nobody.
    """
    rows = []
    for (radio, suffix), rate in product((("esp32", "csv"), ("intel", "dat")), (20, 100)):
        scene = rest(seed, duration=600, radio=radio, rate=rate)
        recording = scene.record()
        tenths = list(pieces(recording.between(0, 120), 0.1))
        with tempfile.TemporaryDirectory() as folder:
            scene.write(path := Path(folder, f"sitter.{suffix}"))
            inputs = (tenths.copy, partial(csiwatch.stream, path), [recording].copy)
            rows.append([radio, str(rate), *map(_added, inputs)])
    return table(["Radio", "Packets/s", "Chunks of 0.1 s", "A file", "One array in memory"], rows)


def _added(chunks: Callable[[], Iterable[Recording]]) -> str:
    least = {False: float("inf"), True: float("inf")}
    for _, presence in product(range(_REPEATS), least):
        began = time.process_time()
        list(csiwatch.Pipeline(presence=presence).run(chunks()))
        least[presence] = min(least[presence], time.process_time() - began)
    return f"{100 * (least[True] / least[False] - 1):.0f}"


def memory(seed: int) -> str:
    """Memory held in kB, by the pipeline and the simulator, during a night at 20 packets/s."""
    scene, held = rest(seed, posture="sleeping", duration=8 * 3600, rate=20), {}
    csiwatch.presence(rest(seed, duration=60, rate=20).chunks())  # loads the kernels
    chunks, pipeline = scene.chunks(), csiwatch.Pipeline(presence=True)
    tracemalloc.start()
    for chunk in chunks:
        pipeline.push(chunk)
        hour = int(chunk.times[-1] // 3600) + 1
        held[hour] = max(held.get(hour, 0), tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    hours = (1, 2, 4, 8)
    return table([f"Hour {it}" for it in hours], [[f"{held[it] / 1000:.0f}" for it in hours]])
