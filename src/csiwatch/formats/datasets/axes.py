"""Telling an array's time, subcarriers and antennas apart."""

from csiwatch.errors import InputError

NAMES = ("time", "subcarrier", "rx", "tx", "part")
"""In the order of a recording. `part` is an axis of a real and an imaginary part."""

_MOST_ANTENNAS = 9
# What tools keep of a frame, and 30 subcarriers times a number of antennas.
_SUBCARRIER_COUNTS = {
    *(30, 48, 51, 52, 53, 55, 56, 57, 64, 104, 108, 114, 117, 128, 192, 234, 242, 256),
    *(60, 90, 180, 270),
}
_WIDE_COUNTS = {484, 996, 1992}  # as likely to be a number of packets


def parse_axes(text: str, shape: tuple[int, ...]) -> list[str | None]:
    """The name of each axis. Those of length 1 need not be named."""
    names = [name.strip().lower() for name in text.split(",")]
    if len(set(names)) < len(names) or not {*NAMES[:2]} <= {*names} <= {*NAMES}:
        raise InputError(
            "axes= takes time, subcarrier and any of rx, tx and part, "
            f"each once and separated by commas, not {text!r}"
        )
    axes: list[str | None] = [*names]
    if len(names) != len(shape):
        if len(names) != sum(size != 1 for size in shape):
            raise InputError(f"axes= names {len(names)} axes, but its array is shaped {shape}")
        axes = [names.pop(0) if size != 1 else None for size in shape]
    if "part" in axes and shape[axes.index("part")] != 2:
        raise InputError(f"the part axis must have length 2, but its array is shaped {shape}")
    return axes


def guess_axes(shape: tuple[int, ...], *, packets: set[int], signed: bool) -> list[str | None]:
    """The name of each axis, given the lengths of any clocks and whether values are `signed`."""
    axes: list[str | None] = [None] * len(shape)
    by_size = sorted((axis for axis in range(len(shape)) if shape[axis] > 1), key=shape.__getitem__)
    if signed and len(by_size) > 2 and shape[-1] == 2:
        axes[-1] = "part"
        by_size.remove(len(shape) - 1)
    *antennas, short, long = by_size if len(by_size) > 1 else [0, 0]
    if short == long or len(antennas) > 2 or any(shape[a] > _MOST_ANTENNAS for a in antennas):
        raise InputError(
            f"an array shaped {shape} is not one recording of time, subcarriers and antennas; "
            "if it is, name its axes with axes="
        )
    time = _time_axis(shape, short, long, packets)
    axes[time], axes[short + long - time] = "time", "subcarrier"
    # The CSI Tool's MATLAB code puts streams, then antennas, before the subcarriers.
    antennas.sort(reverse=all(axis < axes.index("subcarrier") for axis in antennas))
    for axis, name in zip(antennas, ("rx", "tx"), strict=False):
        axes[axis] = name
    return axes


def _time_axis(shape: tuple[int, ...], short: int, long: int, packets: set[int]) -> int:
    clocked = [axis for axis in (short, long) if shape[axis] in packets]
    if len(clocked) == 1:
        return clocked[0]
    if shape[long] not in _SUBCARRIER_COUNTS:
        clearly_longer = shape[long] >= 2 * shape[short] and shape[long] not in _WIDE_COUNTS
        if shape[short] in _SUBCARRIER_COUNTS or clearly_longer:
            return long
    elif shape[short] not in _SUBCARRIER_COUNTS:
        return short
    elif shape[long] >= 8 * shape[short]:
        return long
    example = "time,subcarrier" if len(shape) == 2 else "time,subcarrier,rx,tx"
    raise InputError(
        f"in an array shaped {shape}, time could be either of two axes; "
        f"name them in order with axes=, as in axes='{example}'"
    )
