"""Other open-set scores on the logits of a trained TFF-IID, behind the same decision."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from csiwatch.identity.openset import TAIL, HeldOut, fit_weibull
from csiwatch.identity.recogniser import Recogniser
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.inference import FoldedNetwork
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.tffiid.training import held_out_walks


@dataclass
class MaximumSoftmax:
    network: FoldedNetwork
    roster: Roster

    def logits(self, walk):
        """fI without the decoys' class."""
        each = [self.network.features(x)[0][:-1] for x in windows(walk, self.network.settings)]
        return np.mean(each, axis=0, dtype=float)

    def distances(self, walk):
        return 1 - softmax(self.logits(walk))

    def recogniser(self) -> Recogniser:
        held = held_out_walks(self.roster)
        distances = np.array([self.distances(walk) for walk in self.roster[held].walks])
        held_out = HeldOut(distances, self.roster.labels[held], trained_apart=True)
        return Recogniser.around(self, held_out, self.roster)


@dataclass
class OpenMax(MaximumSoftmax):
    """Bendale and Boult, 2016, with alpha at the number of people and the location at 0."""

    def __post_init__(self):
        learnt = self.roster.by_person(~held_out_walks(self.roster))
        logits = [np.array([self.logits(walk) for walk in walks]) for walks in learnt]
        self.means = np.array([own.mean(axis=0) for own in logits])
        tails = (np.sort(_eucos(own, own.mean(axis=0)))[-TAIL:] for own in logits)
        self.shapes, self.scales = np.transpose([fit_weibull(tail) for tail in tails])

    def distances(self, walk):
        logits = self.logits(walk)
        powers = self.shapes * np.log(_eucos(self.means, logits) / self.scales)
        outlying = -np.expm1(-np.exp(np.minimum(powers, 20)))
        doubt = outlying * (logits.argsort().argsort() + 1) / len(logits)
        return 1 - softmax([*logits * (1 - doubt), logits @ doubt])[:-1]


def _eucos(rows, vector):
    cosines = rows @ vector / (np.linalg.norm(rows, axis=1) * np.linalg.norm(vector))
    return np.linalg.norm(rows - vector, axis=1) / 200 + 1 - cosines
