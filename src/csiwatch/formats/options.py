"""What a user can tell a reader about a capture."""

from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`, which are also options of the commands and settings of a link."""

    rate: float | None
    """Packets a second, for a file without a usable clock. A file with one keeps it."""
    sender: str | None
    """The address of the sender to use, instead of the busiest."""
    node: int | None
    """The board to use, instead of the busiest, where several are in one file or stream."""
    variable: str | None
    """The name of the CSI, where several arrays or groups of columns could be it."""
    axes: str | None
    """What an array's axes are, such as `"subcarrier,time"`, where its shape leaves doubt."""
