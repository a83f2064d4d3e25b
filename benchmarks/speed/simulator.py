"""The processor time that simulating takes, on one core."""

import time
from collections.abc import Callable

from benchmarks.accuracy.page import table
from csiwatch.simulation import Home, trial


def hour_of_bytes(radio: str) -> int:
    return sum(map(len, Home(radio=radio).timeline(3600).capture()))


JOBS: dict[str, Callable[[], object]] = {
    "100 trials, in memory": lambda: [trial(seed).record() for seed in range(100)],
    "An hour of a home, as an Intel log": lambda: hour_of_bytes("intel"),
    "An hour of a home, as ESP32 text": lambda: hour_of_bytes("esp32"),
}


def seconds(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began


def main() -> None:
    trial().record()  # compiles
    print(
        table(["At 100 packets/s", "Seconds"], ([name, seconds(job)] for name, job in JOBS.items()))
    )


if __name__ == "__main__":
    main()
