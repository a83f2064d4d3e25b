"""What every section measures with. It imports nothing heavy, as fresh processes load it."""

import math
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

DATA = Path(__file__).parents[3] / "shared" / "data"
SEED = 3_000_000
"""Of the simulated inputs. Nothing is tuned on it."""


def fastest(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each call's least processor time. They take turns, so a busy spell hits all alike."""
    least = [math.inf] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            start = time.process_time()
            call()
            least[index] = min(least[index], time.process_time() - start)
    return least


def in_new_process(function, *arguments):
    """The calling process must stay small, since its children inherit its peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_mb(children: bool = False) -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    whose = resource.RUSAGE_CHILDREN if children else resource.RUSAGE_SELF
    return resource.getrusage(whose).ru_maxrss * unit / 1e6


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
