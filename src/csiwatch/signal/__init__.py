"""From a capture to what a study needs. Each function takes a `Recording`, a path or an array.

`amplitude`, `phase`, `ratio`, `remove_gain`, `clean` and `resample` give a `Recording` again, so
they can be chained: it has `times` and `subcarriers`, and `np.asarray` gives its values.
A path takes the options of `csiwatch.read`.
"""

from csiwatch.signal.antenna_ratio import ratio
from csiwatch.signal.breathing_rhythm import breathing
from csiwatch.signal.cleaning import clean
from csiwatch.signal.doppler_shift import doppler, speed
from csiwatch.signal.gain import remove_gain
from csiwatch.signal.polar import amplitude, phase
from csiwatch.signal.resampling import resample
from csiwatch.signal.steps import cadence

__all__ = [
    "amplitude",
    "breathing",
    "cadence",
    "clean",
    "doppler",
    "phase",
    "ratio",
    "remove_gain",
    "resample",
    "speed",
]
