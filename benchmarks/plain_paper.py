"""The paper's method in plain NumPy, as one would first write it.

It is the baseline for speed and the truth for tests, so it shares no code with csiwatch. It takes
two antennas `[packet, subcarrier]` without gaps, zeros or quarter turns, and counts in packets.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def density(ratio, n_index=55, k=110):
    """`[subcarrier, packet]` points to densities."""
    result = np.empty(ratio.shape, np.float32)
    for row, series in enumerate(ratio):
        windows = sliding_window_view(np.pad(series, n_index, "reflect"), 2 * n_index + 1)
        distances = np.abs(windows - series[:, None])
        radius = np.partition(distances, k, axis=1)[:, k]  # neighbour 0 is the point itself
        result[row] = k / (len(series) * np.pi * radius**2)
    return result


def valley_otsu(shares):
    """The best bin to end the lower class with."""
    bins, best, best_value = np.arange(len(shares)), None, -1
    for t in bins:
        sides = bins <= t, bins > t
        if all(shares[side].any() for side in sides):
            value = (1 - shares[t]) * sum(
                shares[side].sum() * np.average(bins[side], weights=shares[side]) ** 2
                for side in sides
            )
            if value > best_value:
                best, best_value = t, value
    return best


def open_and_close(image, reach):
    for reduce in (np.all, np.any, np.any, np.all):
        for axis, half in enumerate((1, reach)):
            padding = [(half, half) if axis == other else (0, 0) for other in (0, 1)]
            windows = sliding_window_view(np.pad(image, padding, "edge"), 2 * half + 1, axis)
            image = reduce(windows, axis=2)
    return image


def segment(numerator, denominator, *, n_index=55, k=110, n_low=15, n_top=5, reach=50):
    """The first and last packet of each interval."""
    densities = density((numerator / denominator).T, n_index, k)
    normalised = densities / densities.max(axis=1, keepdims=True)
    image = np.sort(normalised, axis=0)[n_low : len(normalised) - n_top]
    counts, edges = np.histogram(image, 256, (0, 1))
    moving = open_and_close(image < edges[valley_otsu(counts / image.size) + 1], reach)
    changes = np.flatnonzero(np.diff(np.r_[False, moving.mean(axis=0) > 0.5, False]))
    return [(first, stop - 1) for first, stop in changes.reshape(-1, 2).tolist()]
