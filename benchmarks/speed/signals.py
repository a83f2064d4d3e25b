"""Each function of `csiwatch.signal` against a plain version in NumPy and SciPy.

The plain versions are in `tests/signal/`, and the tests hold that they give the same
results (phases may unwrap differently in a deep fade). They are spared the checks for gaps, zeros
and missing antennas. The input is a simulated Intel capture in memory, with 3 antennas at 200
packets a second. For `breathing` it shows a sleeper, and the short input lasts 30 s. Figures are
the least processor time of several runs.
"""

from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.accuracy.page import table
from benchmarks.speed.measuring import SEED, duration, fastest
from csiwatch import signal
from csiwatch.simulation import Home, rest
from tests.signal import naive, naive_breathing

PAIRS = {
    "amplitude": (partial(signal.amplitude, scaled=True), naive.scaled_amplitude),
    "phase": (signal.phase, naive.phase),
    "ratio": (signal.ratio, naive.ratio),
    "remove_gain": (signal.remove_gain, naive.remove_gain),
    "clean": (signal.clean, naive.clean),
    "resample": (partial(signal.resample, rate=150), partial(naive.resample, rate=150)),
    "doppler": (signal.doppler, naive.doppler),
    "speed": (partial(signal.speed, carrier_hz=5.32e9), partial(naive.speed, carrier_hz=5.32e9)),
    "cadence": (signal.cadence, naive.cadence),
}


def inputs():
    """Ten seconds around a walk, and five minutes. The plain versions would divide by zeros."""
    scene = Home(SEED, rate=200).timeline(300, pause_s=(1, 2))
    long = scene.record()
    long = long[long.csi.all(axis=(1, 2, 3))]
    start = scene.truth[0].start - 1
    return long.between(start, start + 10), long


def cells(calls, recording, rounds):
    own, peer = fastest([partial(call, recording) for call in calls], rounds)
    return duration(own), duration(peer), f"{peer / own:.1f}"


def main():
    short, long = inputs()
    with threadpool_limits(1):  # waiting threads of BLAS would count as work
        rows = [
            [f"`{name}`", *cells(calls, short, rounds=50), *cells(calls, long, rounds=5)]
            for name, calls in PAIRS.items()
        ]
        sleeper = rest(SEED, posture="sleeping", duration=300, rate=200).record()
        calls, short = (signal.breathing, naive_breathing.breathing), sleeper.between(0, 30)
        rows.append(["`breathing`", *cells(calls, short, 50), *cells(calls, sleeper, 5)])
    header = ["csiwatch, {}", "Plain", "Times as fast"]
    columns = [name.format(length) for length in ("10 s", "5 minutes") for name in header]
    print(table(["Function", *columns], rows))


if __name__ == "__main__":
    main()
