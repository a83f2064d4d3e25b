"""The steps that motion and identity share. These take a `Recording` and keep its phase."""

from csiwatch.signal.antenna_ratio import csi_ratio as ratio
from csiwatch.signal.breathing_rhythm import breathing
from csiwatch.signal.cleaning import clean
from csiwatch.signal.gain import remove_gain
from csiwatch.signal.resampling import resample
from csiwatch.signal.spectra import doppler

__all__ = ["breathing", "clean", "doppler", "ratio", "remove_gain", "resample"]
