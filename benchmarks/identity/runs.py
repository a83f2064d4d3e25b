"""One method on one draw of one protocol, kept on disk so that a long benchmark can resume."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.identity.baselines import MaximumSoftmax, OpenMax
from benchmarks.identity.sets import drawn
from csiwatch.evaluation.identity.control import MeanAmplitude, NoWalk
from csiwatch.evaluation.identity.protocol import Trial
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.tffiid.model_selection import compare
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.tffiid.training import Trainer

UNTRAINED = {
    "light": Recogniser.fit,
    "mean amplitude": MeanAmplitude.recogniser,
    "no walk": NoWalk.recogniser,
}
FROM_ONE_NETWORK = ("TFF-IID", "maximum softmax", "OpenMax")
ABLATIONS = {
    "no reconstruction": Settings(reconstruction=False),
    "single-scale convolution": Settings(kernels=(3, 3, 3)),
    "no convolution": Settings(kernels=()),
    "4 s window": Settings(window_s=4),
    "12 s window": Settings(window_s=12),
}


@dataclass
class Runs:
    data: Path
    cache: Path

    def __post_init__(self):
        self.cache.mkdir(parents=True, exist_ok=True)
        self._networks = {}

    def trials(self, protocol: str, method: str, count: int) -> list[list[Trial]]:
        """`method` may be `"chosen"`: whichever encoder `csiwatch train` would put to use."""
        runs = []
        for number in range(count):
            used = self.choice(protocol, number) if method == "chosen" else method
            rows = self._kept(self._run, protocol, used, number)
            runs.append([Trial(*row) for row in rows])
        return runs

    def choice(self, protocol: str, number: int) -> str:
        return "TFF-IID" if self._kept(self._contest, protocol, "contest", number) else "light"

    def _kept(self, compute, *key):
        path = self.cache / f"{'-'.join(map(str, key))}.json"
        if not path.exists():
            path.write_text(json.dumps(compute(*key)))
        return json.loads(path.read_text())

    def _contest(self, protocol, _, number):
        subjects, draw = drawn(self.data, protocol, number)
        return compare(draw.roster(subjects), (), Settings(seed=number), None)[0]

    def _run(self, protocol, method, number):
        subjects, draw = drawn(self.data, protocol, number)
        roster = draw.roster(subjects)
        if method in UNTRAINED:
            return draw.trials(UNTRAINED[method](roster), subjects)
        settings = replace(ABLATIONS.get(method, Settings()), seed=number)
        # Tests in another room share their network with those in the enrolled one.
        key = (protocol.split(" to ")[0], settings)
        if key not in self._networks:
            trainer = Trainer(roster, settings)
            trainer.run()
            self._networks[key] = trainer.calibrate()
        recogniser = self._networks[key]
        if baseline := {"maximum softmax": MaximumSoftmax, "OpenMax": OpenMax}.get(method):
            recogniser = baseline(recogniser.encoder.network, roster).recogniser()
        return draw.trials(recogniser, subjects)
