"""Whether motion is strong enough to be a walk.

Somebody shifting in a chair stirs the same room in much the same pattern as a resident who
walks through it, only more faintly.
"""

import numpy as np

from csiwatch.identity.roster import Roster
from csiwatch.identity.signals import ripples, without_packet_gain
from csiwatch.identity.walks import Floats, Walk

_LAG_S = 0.2
_RIPPLES = 8
_QUANTILE = 0.3  # low, so that glitches and hops between channel states do not count


def vigour(walk: Walk) -> float:
    """How much the gain-free amplitudes keep changing."""
    channels = ripples(without_packet_gain(walk.relative), _RIPPLES)
    lag = max(round(_LAG_S * walk.rate), 1)
    changes = np.sort(np.square(channels[lag:] - channels[:-lag]).sum(axis=1))
    return float(np.sqrt(changes[int(_QUANTILE * len(changes))]))


def least_vigours(roster: Roster) -> Floats:
    """`[person]`: a little under what their enrolled walks have."""
    each = [[walk.derived(vigour) for walk in walks] for walks in roster.by_person()]
    return np.array([min(0.7 * np.median(own), 0.85 * np.quantile(own, 0.2)) for own in each])
