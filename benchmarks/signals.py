"""How true `csiwatch.signal` is: `python -m benchmarks.signals [DATA]`."""

import csv
import sys
from pathlib import Path

import numpy as np

import csiwatch
from csiwatch import Recording, signal
from csiwatch.simulation import ACTIONS, trial
from csiwatch.simulation.body import BELLY, draw_person
from csiwatch.simulation.scenarios import random_stream

SEEDS = range(1_000_000, 1_000_060)


def hurried(recording, factor):
    return Recording(recording.csi, recording.times / factor)


def true_approach(scene, times):
    """Half the rate at which the path over the belly gets shorter, in metres a second."""
    ends = np.array([scene.room.transmitter, scene.room.receiver])

    def path(at):
        return np.linalg.norm(scene.movers[0].locate(at)[:, BELLY] - ends, axis=2).sum(axis=1)

    return (path(times - 0.05) - path(times + 0.05)) / 0.2


def true_cadence(seed):
    return draw_person(random_stream(seed).spawn(4)[2]).cadence


def lap_checks(recording):
    """Whether a closed lap comes as far as it goes, and whether its echo grows as it comes."""
    _, hertz, power = signal.doppler(recording)
    strength = power.sum(axis=1)
    moving = signal.speed(recording, carrier_hz=5.32e9).values > 0
    shift = hertz[power.argmax(axis=1)][moving]
    nearness = np.corrcoef(shift.cumsum(), np.log(strength[moving]))[0, 1]
    return abs(shift.sum()) / np.abs(shift).sum(), nearness


def laps(data):
    links = [[*map(csiwatch.read, sorted(lap.iterdir()))] for lap in sorted(data.iterdir())]
    found = np.array([[signal.cadence(link) for link in lap] for lap in links], float)
    fast = np.array([[signal.cadence(hurried(it, 1.2)) for it in lap] for lap in links], float)
    compared = found[np.isfinite(found).sum(axis=1) > 1]
    spread = np.nanmax(compared, axis=1) / np.nanmin(compared, axis=1) - 1
    error = np.abs(fast / found / 1.2 - 1)
    print(f"three-receivers: cadence for {np.isfinite(found).sum()} of {found.size} files")
    print(f"  within 5 %: {(spread <= 0.05).sum()} of {len(spread)} laps with two answers or more")
    print(
        f"  widest spread {spread.max():.1%}; all three answer in {np.isfinite(found).all(1).sum()}"
    )
    print(
        f"  clock x 1.2: {np.isfinite(error).sum()} answer, off by at most {np.nanmax(error):.1%}"
    )
    print("  links combined:", [round(signal.cadence(lap) or 0, 2) for lap in links])
    left, nearness = np.transpose([lap_checks(link) for lap in links for link in lap])
    print(f"  net over total Doppler of a lap: median {np.median(left):.0%}, most {left.max():.0%}")
    print(f"  the echo is stronger where the Doppler says nearer in {(nearness > 0).sum()} files")


def other_real_sets(data):
    found = {}
    for table in ("motion.csv", "walks.csv"):
        for row in csv.DictReader((data / table).open()):
            if table == "motion.csv" and row["set"] == "doorway":
                continue
            rate = float(row["rate_hz"]) if row["rate_hz"] else None
            part = csiwatch.read(data / row["file"], rate=rate)
            part = part.between(float(row.get("start_s", 0)), float(row.get("end_s", "inf")))
            if len(part) and part.rate >= 40:
                kind = "still spans" if row.get("label") == "still" else row["set"]
                found.setdefault(kind, []).append(signal.cadence(part))
    for kind, cadences in found.items():
        given = sorted(round(it, 2) for it in cadences if it)
        print(f"{kind}: cadence for {len(given)} of {len(cadences)} {given}")


def simulated(radio, rate):
    errors, signs, cadences, phantom = [], [], [], []
    for seed in SEEDS:
        scene = trial(seed, action="walking", radio=radio, rate=rate)
        recording, (walk,) = scene.record(), scene.truth
        times, speeds, _ = signal.speed(recording, carrier_hz=scene.radio.chip.carrier_hz)
        _, hertz, power = signal.doppler(recording)
        true = true_approach(scene, times)
        errors += [*(speeds - np.abs(true))[(times > walk.start) & (times < walk.end)]]
        signs += [*(hertz[power.argmax(axis=1)] * true > 0)[np.abs(true) > 0.3]]
        phantom += list(speeds[(times < walk.start - 0.3) | (times > walk.end + 0.3)] > 0)
        cadences.append((signal.cadence(recording) or np.nan) / true_cadence(seed) - 1)
    given = np.abs(cadences)[np.isfinite(cadences)]
    print(f"simulated {radio} at {rate}/s: median speed error {np.median(np.abs(errors)):.2f} m/s")
    print(f"  a speed in {np.mean(phantom):.1%} of still frames")
    if radio == "intel":
        print(f"  the strongest shift has the true sign in {np.mean(signs):.0%} of frames")
    print(f"  cadence for {len(given)} of {len(SEEDS)} walks, {(given < 0.05).sum()} within 5 %")
    others = [trial(seed, action=ACTIONS[1 + seed % 5], radio=radio, rate=rate) for seed in SEEDS]
    print(f"  and for {sum(bool(signal.cadence(it.record())) for it in others)} other actions")


if __name__ == "__main__":
    data = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2] / "shared" / "data")
    if data.is_dir():
        laps(data / "three-receivers")
        other_real_sets(data)
    for radio, rate in (("intel", 200), ("intel", 100), ("esp32", 100)):
        simulated(radio, rate)
