"""TFF-IID as its paper has it, for evaluation only.

It sees raw amplitudes, so it can name whoever was recorded in a state of the room, and it never
says that it cannot tell. No site uses it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn
from torch.nn import functional

from csiwatch.arrays import Floats, Indices
from csiwatch.errors import InputError
from csiwatch.evaluation.identity import open_set_rules as rules
from csiwatch.evaluation.identity.methods import Answer, Judge
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.network import Network
from csiwatch.identity.tffiid.preprocessing import align, spread_channels
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.verdict import THRESHOLD
from csiwatch.identity.walks import Walk
from csiwatch.signal.cleaning import denoise, hampel
from csiwatch.signal.resampling import spaced_evenly

ABLATIONS = {
    "no-reconstruction": Settings(reconstruction=False),
    "single-scale": Settings(kernels=(3, 3, 3)),
    "no-convolution": Settings(kernels=()),
    "window-4s": Settings(window_s=4),
    "window-12s": Settings(window_s=12),
}
"""Sections 4.7 and 4.5."""

_STEPS, _LEARNING_RATE = 120, 1e-3
_SAMPLES_A_WALK, _SHORTEST_SAMPLE = 12, 0.5
_HAMPEL_WINDOW = 7
_ADMITTED = 0.95  # of the training samples, by a baseline
_OPEN_SPACE_WEIGHT = 0.1


class AsPublished:
    """Judges for one roster. Variants that share a network train it once."""

    def __init__(self, roster: Roster[Walk], *, seed: int = 0) -> None:
        self._roster, self._seed = roster, seed
        self._trained: dict[Settings, _Model] = {}

    def judge(self, variant: str = "published") -> Judge:
        if variant == "evm" and len(self._roster.names) < 2:
            raise InputError("the extreme value machine needs two residents")
        if variant in ("rpl", "arpl"):
            model = _Model(self._roster, Settings(seed=self._seed))
            return model.judge(model.train_points(adversarial=variant == "arpl"), lambda *_: _same)
        settings = replace(ABLATIONS.get(variant, Settings()), seed=self._seed)
        if settings not in self._trained:
            self._trained[settings] = _Model(self._roster, settings).train()
        model = self._trained[settings]
        if variant in ("softmax", "openmax"):
            rule = rules.maximum_softmax if variant == "softmax" else rules.openmax
            return model.judge(lambda tokens: model.network(tokens).identity, rule)
        if variant == "evm":
            return model.judge(model.fused, rules.extreme_value_machine)
        return model.judge(model.fused, rules.class_weibulls, threshold=math.log(THRESHOLD))


def raw_amplitudes(walk: Walk) -> Floats:
    """`[sample, channel]`, evenly spaced, after the two filters of section 3.1."""
    amplitudes = spread_channels(walk.relative * walk.profile)
    local_mean = uniform_filter1d(amplitudes, _HAMPEL_WINDOW, axis=0, mode="mirror")
    clean = denoise(np.where(hampel(amplitudes) == amplitudes, amplitudes, local_mean), walk.rate)
    return spaced_evenly(clean, walk.times, len(clean)).astype(np.float32)


class ReciprocalPoints(nn.Module):
    """RPL and ARPL (Chen and others, 2020 and 2021): the farther from a point, the likelier."""

    def __init__(self, people: int, width: int, *, adversarial: bool) -> None:
        super().__init__()
        self.adversarial = adversarial
        self.points = nn.Parameter(0.1 * torch.randn(people, width))
        self.radius = nn.Parameter(torch.zeros(()))

    def forward(self, gait: Tensor) -> Tensor:
        return self._distances(gait) - self.adversarial * gait @ self.points.T

    def loss(self, gait: Tensor, labels: Tensor) -> Tensor:
        beyond = self._distances(gait).gather(1, labels[:, None]) - self.radius
        risk = (beyond + 1).relu() if self.adversarial else beyond.square()
        return functional.cross_entropy(self(gait), labels) + _OPEN_SPACE_WEIGHT * risk.mean()

    def _distances(self, gait: Tensor) -> Tensor:
        return (gait[:, None] - self.points).square().mean(dim=2)


class _Model:
    """A network with its samples: random stretches of each walk, aligned to the window."""

    def __init__(self, roster: Roster[Walk], settings: Settings) -> None:
        rate = min(settings.rate, float(np.median([walk.rate for walk in roster.walks])))
        self._settings = replace(settings, rate=max(rate, 2))
        self._names, self._shape = roster.names, roster.walks[0].packet_shape
        self._rng = np.random.default_rng(settings.seed)
        samples = [self._sample(walk) for walk in roster.walks for _ in range(_SAMPLES_A_WALK)]
        tokens = torch.as_tensor(np.array(samples))
        self._centre, self._scale = tokens.mean(dim=(0, 1)), tokens.std(dim=(0, 1)) + 1e-4
        self._tokens = (tokens - self._centre) / self._scale
        self._labels = np.repeat(roster.labels, _SAMPLES_A_WALK)
        torch.manual_seed(settings.seed)
        self.network = Network(tokens.shape[2], len(self._names), self._settings)

    def train(self) -> _Model:
        """On equations 4 and 6. The paper has no loss on fT, so the fusion stays as it began."""

        def loss(tokens: Tensor, labels: Tensor) -> Tensor:
            identity, _, autoencoder_loss = self.network(tokens)
            return functional.cross_entropy(identity, labels).add(autoencoder_loss)

        self._minimise(loss, self.network.parameters())
        return self

    def train_points(self, *, adversarial: bool) -> Callable[[Tensor], Tensor]:
        """The encoder under reciprocal points instead. Returns the function to their logits."""
        head = ReciprocalPoints(len(self._names), self._settings.width, adversarial=adversarial)
        self._minimise(
            lambda tokens, labels: head.loss(self.network.encode(tokens).mean(dim=1), labels),
            [*self.network.parameters(), *head.parameters()],
        )
        return lambda tokens: head(self.network.encode(tokens).mean(dim=1))

    def fused(self, tokens: Tensor) -> Tensor:
        fused: Tensor = self.network(tokens).fused
        return fused

    def judge(
        self,
        outputs: Callable[[Tensor], Tensor],
        rule: Callable[[Floats, Indices], rules.Scorer],
        *,
        threshold: float | None = None,
    ) -> Judge:
        """Equation 10: the person with the best score if that reaches the one threshold."""
        outputs = torch.no_grad()(outputs)
        learnt = torch.cat([outputs(part) for part in torch.split(self._tokens, 64)]).numpy()
        scorer = rule(learnt, self._labels)
        if threshold is None:
            threshold = float(np.quantile(scorer(learnt).max(axis=1), 1 - _ADMITTED))

        def judge(walk: Walk) -> Answer:
            if walk.packet_shape != self._shape:
                return Answer()
            tokens = torch.as_tensor(align(walk.derived(raw_amplitudes), self._settings))
            (scores,) = scorer(outputs(((tokens - self._centre) / self._scale)[None]).numpy())
            best, likest = float(scores.max()), self._names[scores.argmax()]
            if best < threshold:
                return Answer("stranger", None, best, likest)
            return Answer("resident", likest, best, likest)

        return judge

    def _sample(self, walk: Walk) -> Floats:
        amplitudes = walk.derived(raw_amplitudes)
        length = round(len(amplitudes) * self._rng.uniform(_SHORTEST_SAMPLE, 1))
        start = self._rng.integers(len(amplitudes) - length + 1)
        return align(amplitudes[start : start + length], self._settings)

    def _minimise(
        self, loss: Callable[[Tensor, Tensor], Tensor], parameters: Iterable[nn.Parameter]
    ) -> None:
        optimiser = torch.optim.Adam(parameters, _LEARNING_RATE, fused=True)
        for batch in self._rng.integers(len(self._labels), size=(_STEPS, self._settings.batch)):
            optimiser.zero_grad()
            torch.autograd.backward(loss(self._tokens[batch], torch.as_tensor(self._labels[batch])))
            optimiser.step()
        self.network.eval()


def _same(logits: Floats) -> Floats:
    return logits
