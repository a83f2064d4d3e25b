"""The least processor time that simulating takes, at 100 packets a second. It has no peer."""

from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import duration, fastest
from csiwatch.simulation import Home, trial


def hour_of_bytes(radio: str) -> int:
    return sum(map(len, Home(radio=radio).timeline(3600).capture()))


JOBS = {
    "100 trials, in memory": lambda: [trial(seed).record() for seed in range(100)],
    "An hour of a home, as an Intel log": lambda: hour_of_bytes("intel"),
    "An hour of a home, as ESP32 text": lambda: hour_of_bytes("esp32"),
}


def main() -> None:
    seconds = fastest([*JOBS.values()], rounds=2)
    print(table(["Work", "Time"], zip(JOBS, map(duration, seconds), strict=True)))


if __name__ == "__main__":
    main()
