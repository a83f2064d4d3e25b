"""Prints the tables of results.md, or writes them into that page."""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.accuracy import delay, left_out, links, overlay, protocol, real
from benchmarks.accuracy.page import PAGE, rewrite
from benchmarks.accuracy.run import FIRST_SEED, Run

_ON_REAL_DATA = {
    "real": real.section,
    "left-out": left_out.section,
    "hopping": links.hopping,
    "thinned": links.thinned,
    "overlay": overlay.section,
}
SECTIONS = _ON_REAL_DATA | {
    "actions": protocol.by_action,
    "conditions": protocol.by_condition,
    "delay": delay.section,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scale", type=float, default=1.0, help="share of the trials to run")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED, help="use 0 while tuning")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--write", action="store_true", help=f"put the tables into {PAGE.name}")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")

    # The workers share the cores, so each keeps to one thread.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        run = Run(pool, options.data, options.scale, options.first_seed)
        for name in options.sections or SECTIONS:
            if name in _ON_REAL_DATA and not (options.data / "motion.csv").is_file():
                print(f"{name}: left out, no motion.csv in {options.data}", file=sys.stderr)
                continue
            began = time.monotonic()
            text = SECTIONS[name](run)
            print(f"## {name}\n\n{text}\n", flush=True)
            print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
            if options.write:
                rewrite(name, text)


if __name__ == "__main__":
    main()
