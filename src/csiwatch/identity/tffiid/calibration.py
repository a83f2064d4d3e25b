"""From a trained network and the walks that it was given to the paper's decision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csiwatch.identity.openset import SingleThreshold
from csiwatch.identity.roster import Roster
from csiwatch.identity.tffiid.inference import FoldedNetwork, NetworkEncoder, unit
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
    """The limit comes from the walks that the network never learnt from."""
    held = held_out_walks(roster)
    embeddings = np.array([network.embedding(walk) for walk in roster.walks])
    is_own = roster.labels == np.arange(len(roster.names))[:, None]
    distances = 1 - embeddings[held] @ unit((is_own & ~held) @ embeddings).T
    encoder = NetworkEncoder(network, unit(is_own @ embeddings))
    return SingleThreshold.fit(encoder, roster, held, distances)
