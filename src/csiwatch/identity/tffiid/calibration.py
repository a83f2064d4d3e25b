"""From a trained network and the walks that it was given to the paper's decision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.identity.openset import SingleThreshold
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.inference import FoldedNetwork
from csiwatch.identity.tffiid.readout import NetworkEncoder, first_layer
from csiwatch.identity.walks import Walk

_HELD_OUT = 0.3


@dataclass(frozen=True)
class Trained:
    network: FoldedNetwork
    is_better: bool
    """Whether its second opinion helped on held-out walks and people."""
    comparison: str
    finished: bool


def held_out_walks(roster: Roster[Walk]) -> NDArray[np.bool_]:
    """`[walk]`: about the last third of each person's folds, and so of their visits."""
    counts = np.array([roster.folds[roster.labels == label].max() + 1 for label in roster.labels])
    return np.asarray(roster.folds >= counts - np.ceil(_HELD_OUT * counts))


def calibrate(network: FoldedNetwork, roster: Roster[Walk]) -> SingleThreshold:
    """The limits come from each fold's distances to the other folds.

    The first layer hardly tells the walks that it has learnt from new ones, so all of them serve.
    """
    encoded = roster.map(lambda walk: first_layer(network, walk))
    held = roster.folds >= 0
    distances = np.empty((len(held), len(roster.names)))
    for fold in np.unique(roster.folds[held]):
        without = NetworkEncoder.fit(network, encoded.by_person(roster.folds != fold))
        for index in np.flatnonzero(roster.folds == fold).tolist():
            distances[index] = without.distances_of(encoded.walks[index])
    encoder = NetworkEncoder.fit(network, encoded.by_person())
    return SingleThreshold.fit(encoder, roster, held, distances[held])
