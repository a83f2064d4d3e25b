"""Whether motion is strong enough to be a walk.

Somebody shifting in a chair stirs the same room in much the same pattern as a resident who
walks through it, only more faintly.
"""

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.identity.roster import Roster
from csiwatch.identity.walks import Walk
from csiwatch.signal.gain import unit_mean
from csiwatch.signal.spectra import dct_components

_LAG_S = 0.2
_COMPONENTS = 8
_QUANTILE = 0.3  # low, so that glitches and hops between channel states do not count


def motion_strength(walk: Walk) -> float:
    """How much the gain-free amplitudes keep changing."""
    channels = dct_components(unit_mean(walk.relative) - 1, _COMPONENTS)
    lag = max(round(_LAG_S * walk.rate), 1)
    changes = np.sort(np.square(channels[lag:] - channels[:-lag]).sum(axis=1))
    return float(np.sqrt(changes[int(_QUANTILE * len(changes))]))


def least_strengths(roster: Roster) -> Floats:
    """`[person]`: a little under what their enrolled walks have."""
    each = [[walk.derived(motion_strength) for walk in walks] for walks in roster.by_person()]
    return np.array([min(0.7 * np.median(own), 0.85 * np.quantile(own, 0.2)) for own in each])
