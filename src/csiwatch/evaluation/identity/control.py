"""Features that hold only the room, to show how much of a score needs no walker."""

from dataclasses import replace

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.identity.features import Features, describe
from csiwatch.identity.pattern import amplitudes
from csiwatch.identity.signature import PART_S
from csiwatch.identity.walks import PIECE_S, Walk

_SEEN, _FEWEST_PACKETS = 0.02, 3


def mean_amplitude(walk: Walk) -> Features:
    """The mean amplitudes take the pattern's place too, and so may give a name."""
    return _only(walk, walk.derived(describe).amplitudes)


def no_walk(walk: Walk) -> Features:
    """The same from the first 2 % of each part's packets, which hold no step."""
    levels = amplitudes(walk.relative * walk.profile)
    parts = (levels[window] for window in walk.windows(PART_S, PART_S / 2))
    firsts = [part[: max(int(_SEEN * len(part)), _FEWEST_PACKETS)].mean(axis=0) for part in parts]
    return _only(walk, np.array(firsts))


def _only(walk: Walk, levels: Floats) -> Features:
    features = walk.derived(describe)
    # An endless walk at a packet a second has no gait to be seen.
    traits = np.full_like(features.traits, np.log(PIECE_S))
    return replace(features, rate=1, traits=traits, patterns=levels, amplitudes=levels)
