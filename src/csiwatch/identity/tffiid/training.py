"""Pre-training and training of one network."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from csiwatch.arrays import Floats
from csiwatch.identity.openset import SingleThreshold
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.calibration import calibrate, held_out_walks
from csiwatch.identity.tffiid.examples import Examples
from csiwatch.identity.tffiid.folding import fold
from csiwatch.identity.tffiid.inference import FoldedNetwork
from csiwatch.identity.tffiid.network import Activations, Network
from csiwatch.identity.tffiid.preprocessing import series, windows
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Walk

Progress = Callable[[str, int, float], None]
"""Called after each epoch with the stage, the epoch's number and its loss."""

_LEARNING_RATE = 1e-3
_MASKED = 0.3
_PROGRESS = 0.02  # a smaller fall of the held-out loss does not count as one


class Trainer:
    """Learns from the walks that are not held out. It can be calibrated after an interrupt."""

    def __init__(self, roster: Roster[Walk], settings: Settings) -> None:
        self._roster, self._settings = roster, settings
        self._held = held_out_walks(roster)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        people = roster.by_person(~self._held)
        across_visits = all(map(roster.spans_visits, range(len(people))))
        self._examples = Examples(people, settings, changing_room=across_visits)
        samples = np.vstack([series(walk, settings) for walks in people for walk in walks])
        self._centre = torch.as_tensor(samples.mean(axis=0), device=self._device)
        self._scale = torch.as_tensor(samples.std(axis=0) + 1e-4, device=self._device)
        torch.manual_seed(settings.seed)
        self.network = Network(samples.shape[1], self._examples.classes, settings).to(self._device)
        self._optimiser = torch.optim.AdamW(self.network.parameters(), _LEARNING_RATE, fused=True)
        self.best: dict[str, Tensor] | None = None

    def run(self, unlabelled: Sequence[Walk] = (), progress: Progress | None = None) -> None:
        report = progress or (lambda *_: None)
        for epoch in range(1, self._settings.pretraining_epochs + 1):
            report("pre-training", epoch, self._epoch(lambda: self._masked_loss(unlabelled)))
        lowest, waited = math.inf, 0
        for epoch in range(1, self._settings.epochs + 1):
            self._epoch(self._labelled_loss)
            loss = self._held_out_loss()
            waited = 0 if loss < lowest - _PROGRESS else waited + 1
            if loss < lowest:
                lowest, self.best = loss, copy.deepcopy(self.network.state_dict())
            report("training", epoch, loss)
            if waited >= self._settings.patience:
                break

    def folded(self) -> FoldedNetwork:
        """The best network so far."""
        assert self.best
        self.network.load_state_dict(self.best)
        return fold(self.network.eval(), self._centre, self._scale)

    def calibrate(self) -> SingleThreshold:
        return calibrate(self.folded(), self._roster)

    def standardised(self, tokens: Floats) -> Tensor:
        return (torch.as_tensor(tokens, device=self._device) - self._centre) / self._scale

    def _epoch(self, next_loss: Callable[[], Tensor]) -> float:
        self.network.train()
        total = 0.0
        for _ in range(self._settings.steps):
            loss = next_loss()
            self._optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimiser.step()
            total += loss.item()
        return total / self._settings.steps

    def _masked_loss(self, others: Sequence[Walk]) -> Tensor:
        tokens = self.standardised(self._examples.unlabelled(others))
        ranks = torch.rand(tokens.shape[:2], device=self._device).argsort(dim=1)
        return self.network.masked_loss(tokens, ranks < _MASKED * tokens.shape[1])

    def _labelled_loss(self) -> Tensor:
        tokens, labels = self._examples.labelled()
        features: Activations = self.network(self.standardised(tokens))
        naming = self.network.naming_loss(features, torch.as_tensor(labels, device=self._device))
        return naming + features.autoencoder_loss

    @torch.no_grad()
    def _held_out_loss(self) -> float:
        self.network.eval()
        losses = []
        for index in np.flatnonzero(self._held).tolist():
            tokens = self.standardised(windows(self._roster.walks[index], self._settings))
            labels = torch.full((len(tokens),), self._roster.labels[index], device=self._device)
            losses.append(self.network.naming_loss(self.network(tokens), labels).item())
        return float(np.mean(losses))
