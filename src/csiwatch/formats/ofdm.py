"""The subcarriers that Wi-Fi frames use, numbered from the channel's centre."""

import numpy as np

from csiwatch.formats.records import Integers


def mirrored(*spans: tuple[int, int]) -> Integers:
    """The numbers in each span, both ends included, and their negatives, ascending."""
    upper = np.concatenate([np.arange(low, high + 1) for low, high in spans])
    return np.concatenate([-upper[::-1], upper])


LEGACY = mirrored((1, 26))
HT20 = mirrored((1, 28))
HT40 = mirrored((2, 58))
VHT80 = mirrored((2, 122))
VHT160 = mirrored((6, 126), (130, 250))
HE20 = mirrored((2, 122))
HE40 = mirrored((3, 244))
HE80 = mirrored((3, 500))
HE160 = mirrored((12, 509), (515, 1012))


def by_count(count: int, *, high_efficiency: bool = False) -> Integers | None:
    """The subcarriers of a frame that uses `count` of them, if there is such a frame."""
    frames = (HE20, HE40, HE80, HE160) if high_efficiency else (LEGACY, HT20, HT40, VHT80, VHT160)
    return next((used for used in frames if len(used) == count), None)


def megahertz_of(channel: int) -> int:
    """The centre of a channel at 2.4 or 5 GHz; 0 if there is none of that number."""
    if 1 <= channel <= 14:
        return 2484 if channel == 14 else 2407 + 5 * channel
    return 5000 + 5 * channel if 32 <= channel <= 177 else 0
