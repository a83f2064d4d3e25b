"""Motion segmentation by the density of the CSI ratio, as published, one function a stage.

Wang, Zhang and Shu, "Human Motion Segmentation via Spatiotemporally Dual-Constrained Density
Estimation with Commodity Wi-Fi Device", Sensors 26(11) 3303.
"""

from csiwatch.motion.paper.analysis import Analysis, analyse
from csiwatch.motion.paper.density import knn_density, spatial_density, temporal_density
from csiwatch.motion.paper.fusion import fuse, normalise, truncate
from csiwatch.motion.paper.packets import corrupt_packets, usable
from csiwatch.motion.paper.regions import column_mean, find_intervals, open_and_close
from csiwatch.motion.paper.threshold import histogram, valley_otsu
from csiwatch.signal.antenna_ratio import AntennaPair, Ratio, choose_pair, csi_ratio

__all__ = [
    "Analysis",
    "AntennaPair",
    "Ratio",
    "analyse",
    "choose_pair",
    "column_mean",
    "corrupt_packets",
    "csi_ratio",
    "find_intervals",
    "fuse",
    "histogram",
    "knn_density",
    "normalise",
    "open_and_close",
    "spatial_density",
    "temporal_density",
    "truncate",
    "usable",
    "valley_otsu",
]
