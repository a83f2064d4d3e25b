"""Runs every section in turn, each in a process of its own. It needs an idle machine."""

import argparse
import ast
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).with_name("results.md")
SECTIONS = {
    "segmenting": "Segmenting a file",
    "readers": "Readers",
    "first_run": "The first run",
    "density": "The paper's density",
    "live": "Live",
    "signals": "Signals",
    "batch": "Many files",
    "features": "Every feature",
    "simulator": "The simulator",
}
_LIBRARIES = ("numpy", "numba", "scipy", "pyarrow", "pandas", "csiread")
_NOT_FOR_USERS = ("OPENBLAS_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    names = (line.partition(": ")[2] for line in info if line.startswith("model name"))
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"{os.cpu_count()} cores of an {next(names, platform.machine())}, "
        f"with Python {platform.python_version()}, {libraries}"
    )


def section(name: str) -> str:
    """Its method is read, not imported: children inherit this process's peak memory."""
    method = ast.get_docstring(ast.parse(PAGE.with_name(f"{name}.py").read_text(encoding="utf-8")))
    tables = subprocess.check_output(
        [sys.executable, "-m", f"{__package__}.{name}"],
        env={key: value for key, value in os.environ.items() if key not in _NOT_FOR_USERS},
        text=True,
    )
    return f"## {SECTIONS[name]}\n\n{method}\n\n{tables}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--write", action="store_true", help=f"replace {PAGE.name}")
    options = parser.parse_args()
    parts = [
        "# Speed: full results\n\n"
        "One run of `python -m benchmarks.speed --write`, which takes about twelve minutes, "
        f"on\n{machine()}.\n"
    ]
    for name in SECTIONS:
        parts.append(section(name))
        print(parts[-1], flush=True)
    if options.write:
        PAGE.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
