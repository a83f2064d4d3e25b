"""Prints the figures of presence. They are kept in results.md."""

import argparse
import inspect
from pathlib import Path

from benchmarks.presence import cost, real, simulated

REAL = {"real": real.sets, "left-out": real.left_out, "overlay": real.overlay}
SIMULATED = {
    "sleepers": simulated.sleepers,
    "sitters": simulated.sitters,
    "fans": simulated.fans,
    "starts": simulated.starts,
    "clearing": simulated.clearing,
    "switching": simulated.switching,
    "noise": simulated.noisy_links,
    "time": cost.time_added,
    "memory": cost.memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.presence", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: {', '.join(REAL | SIMULATED)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--first-seed", type=int, default=1_000_000, help="use 0 while tuning")
    options = parser.parse_args()
    if unknown := set(options.sections) - {*REAL, *SIMULATED}:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    for name in options.sections or REAL | SIMULATED:
        if name in SIMULATED:
            about, text = SIMULATED[name].__doc__, SIMULATED[name](options.first_seed)
        elif (options.data / "presence.csv").is_file():
            about, text = REAL[name].__doc__, REAL[name](options.data, options.first_seed)
        else:
            about, text = "", f"Left out: there is no presence.csv in {options.data}."
        print(f"## {name}\n\n{inspect.cleandoc(about or '')}\n\n{text}\n", flush=True)


if __name__ == "__main__":
    main()
