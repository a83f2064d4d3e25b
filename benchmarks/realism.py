"""The same statistics of noise and motion on real and on simulated recordings."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.accuracy.page import table
from benchmarks.accuracy.real import labelled_recordings, labelled_span
from csiwatch import Recording
from csiwatch.simulation import ACTIONS, Home, trial

# Sets whose packets hop between states, or come too slowly, are left out: their change from one
# packet to the next is not noise.
SETS = {"Intel": ("quiet-or-walk", "resting", "loops"), "ESP32": ("espectre", "chair-walk")}
LAG_S = 0.25
TRIALS = 120


def change(values: np.ndarray, lag: int) -> np.ndarray:
    """How far each packet is from the one `lag` before it, scaled so that noise reads as itself."""
    return np.sqrt(np.mean(np.abs(values[lag:] - values[:-lag]) ** 2, axis=1) / 2)


def statistics(recording: Recording, *, moving: bool) -> dict[str, float]:
    """Percentages of the strongest antenna's amplitude, with each packet's gain removed."""
    amplitude = np.abs(recording.csi[..., 0])
    amplitude = amplitude[:, :, amplitude.mean(axis=(0, 1)).argmax()]
    amplitude = amplitude[amplitude.any(axis=1)]
    amplitude /= np.sqrt(np.mean(amplitude**2, axis=1, keepdims=True))
    lag = max(1, round(LAG_S * recording.rate))
    slow = np.median(change(amplitude, lag))
    if moving:
        # Noise is rough across subcarriers and motion is not, so a second difference isolates it.
        noise = np.median(change(np.diff(amplitude, 2, axis=1), lag)) / np.sqrt(6)
        return {"Motion: change in 0.25 s, %": 100 * slow, "Motion over noise": slow / noise}
    fast = change(amplitude, 1)
    return {
        "Still: noise, %": 100 * np.median(fast),
        "Still: change in 0.25 s, %": 100 * slow,
        "Still: packets over 3 times the noise, %": 100 * np.mean(fast > 3 * np.median(fast)),
        "Spread over subcarriers, %": 100 * amplitude.mean(axis=0).std(),
    }


def real_spans(data: Path, sets: tuple[str, ...]) -> list[tuple[Recording, bool]]:
    return [
        (labelled_span(recording, row), row["label"] != "still")
        for recording, rows in labelled_recordings(data, sets)
        for row in rows
        if row["label"] != "some"
    ]


def simulated_spans(radio: str) -> list[tuple[Recording, bool]]:
    scenes = [trial(seed, radio=radio, action=ACTIONS[0]) for seed in range(TRIALS)]
    scenes += [Home(seed, radio=radio).walk(0) for seed in range(TRIALS // 3)]
    spans = []
    for scene in scenes:
        recording, (moved,) = scene.record(), scene.truth
        spans.append((recording.between(0, moved.start), False))
        spans.append((recording.between(moved.start, moved.end), True))
    return spans


def spread(values: list[float]) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(*np.quantile(values, (0.5, 0.1, 0.9)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for radio, sets in SETS.items():
        sources = {"real": real_spans(data, sets), "simulated": simulated_spans(radio.lower())}
        for kind, spans in sources.items():
            for recording, moving in spans:
                for name, value in statistics(recording, moving=moving).items():
                    samples[name][f"{radio}, {kind}"].append(value)
    titles = [f"{radio}, {kind}" for radio in SETS for kind in ("real", "simulated")]
    rows = [[name, *(spread(samples[name][title]) for title in titles)] for name in sorted(samples)]
    print(table(["Median (10 % to 90 %)", *titles], rows))


if __name__ == "__main__":
    main()
