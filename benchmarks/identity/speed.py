"""Time for a verdict, against plain eager PyTorch: python -m benchmarks.identity.speed

Set OPENBLAS_NUM_THREADS=1, so that NumPy has one thread as PyTorch does here.
"""

import argparse
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.accuracy.page import rewrite, table
from benchmarks.identity import RESULTS
from benchmarks.identity.sets import drawn
from csiwatch.evaluation.identity.methods import untrained
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.tffiid.readout import NetworkEncoder
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.tffiid.training import Trainer

# Speed does not depend on how long a network has trained. 250 Hz gives the 500 tokens of THAT,
# from which the paper takes its settings.
SIZES = {
    Settings(pretraining_epochs=0, epochs=2): ("pacing", "room a", "doorway", "simulated"),
    Settings(rate=250, pretraining_epochs=0, epochs=1, steps=2, batch=2): ("doorway",),
}


@dataclass
class Eager:
    """The trained module's first layer, in float32, with all of a walk's windows in one batch."""

    trainer: Trainer
    folded: NetworkEncoder

    @torch.no_grad()
    def distances(self, walk):
        network = self.trainer.network
        tokens = self.trainer.standardised(windows(walk, network.settings))
        encoded = network.layers[0](network.embed(tokens) + network.ranges())
        return self.folded.distances_of(encoded.mean(dim=1).numpy())


def milliseconds(steps, walks, *, preprocessed: bool, rounds: int) -> np.ndarray:
    """CPU time for each step: a mean over the walks of the fastest round."""
    spent = np.zeros((rounds, len(steps), len(walks)))
    for index in np.ndindex(spent.shape):
        walk = walks[index[2]] if preprocessed else replace(walks[index[2]])
        start = time.process_time()
        steps[index[1]](walk)
        spent[index] = time.process_time() - start
    return 1000 * spent.min(axis=0).mean(axis=1)


def compare(data: Path, protocol: str, settings: Settings, rounds: int) -> list[str]:
    subjects, draw = drawn(data, protocol, 0)
    roster = draw.roster(subjects)
    walks = [walk for subject in subjects.values() for walk in subject.tests if walk]
    walks = walks[:: max(len(walks) * settings.tokens // 2000, 1)]
    trainer = Trainer(roster, settings)
    trainer.run()
    folded = trainer.calibrate()
    eager = replace(folded, encoder=Eager(trainer, folded.encoder))
    same = sum(eager.judge(walk)[0] == folded.judge(walk)[0] for walk in walks)
    slow, fast = milliseconds([eager.judge, folded.judge], walks, preprocessed=True, rounds=rounds)
    whole = milliseconds(
        [eager.judge, folded.judge, untrained("light", roster)],
        walks,
        preprocessed=False,
        rounds=rounds,
    )
    return [
        *(protocol, str(settings.tokens), f"{same} of {len(walks)}"),
        *(f"{slow:.1f}", f"{fast:.1f} ({slow / fast:.1f}x)", f"{whole[0]:.1f}"),
        *(f"{spent:.2f} ({whole[0] / spent:.1f}x)" for spent in whole[1:]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--write", action="store_true", help=f"put the table in {RESULTS.name}")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    header = ["Walks", "Tokens", "Same verdict", "Network: eager, ms", "Network: csiwatch"]
    header += ["Whole: eager, ms", "Whole: TFF-IID", "Whole: light"]
    rows = [
        compare(arguments.data, protocol, settings, arguments.rounds)
        for settings, protocols in SIZES.items()
        for protocol in protocols
    ]
    print(text := table(header, rows))
    if arguments.write:
        rewrite("speed", text, RESULTS)


if __name__ == "__main__":
    main()
