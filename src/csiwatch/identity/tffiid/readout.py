"""How unlike each resident a walk is, by a trained network.

Training draws every walk towards one of the residents, layer by layer, so that in fT a stranger
looks like one of them. The first layer still holds what sets a stranger apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.identity.signature import Gaussian
from csiwatch.identity.tffiid.inference import FoldedNetwork
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.walks import Walk

_PARTS = 4  # of a window; a few walks then give enough rows for a covariance
_SHRINKAGE = 0.003
_WHOLE = np.array([[0.0, 1.0]])


def first_layer(network: FoldedNetwork, walk: Walk) -> Floats:
    """`[part, width]`: the means of the first layer's output over parts of the walk."""
    encoded = (network.encode(tokens) for tokens in windows(walk, network.settings))
    parts = min(_PARTS, network.settings.tokens)
    return np.array([part.mean(axis=0) for x in encoded for part in np.array_split(x, parts)])


@dataclass(frozen=True)
class NetworkEncoder:
    network: FoldedNetwork
    people: Sequence[Gaussian]

    @classmethod
    def fit(cls, network: FoldedNetwork, people: Sequence[Sequence[Floats]]) -> NetworkEncoder:
        """From the `first_layer` of each person's walks."""
        return cls(network, [Gaussian.fit(np.vstack(walks), _SHRINKAGE) for walks in people])

    def distances(self, walk: Walk) -> Floats:
        return self.distances_of(first_layer(self.network, walk))

    def distances_of(self, parts: Floats) -> Floats:
        """`[person]`: Mahalanobis distances, each under that person's own covariance."""
        return np.exp([person.log_distances(parts, _WHOLE)[0] for person in self.people])
