"""Temporary files that last as long as a capture is open."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO

from csiwatch.errors import InputError

IN_MEMORY_BYTES = 1 << 22
_ALWAYS_UNPACKED_BYTES = 1 << 25
_MOST_EXPANSION = 100  # real CSI is noisy, and shrinks to about a tenth at best


def most_unpacked(packed_bytes: int) -> int:
    return max(_ALWAYS_UNPACKED_BYTES, _MOST_EXPANSION * packed_bytes)


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > most_unpacked(packed_bytes):
        raise InputError(
            f"it unpacks to over {_MOST_EXPANSION} times its size, which CSI does not; "
            "if it is a capture all the same, unpack it first"
        )


def scratch_file(resources: ExitStack, content: Iterable[bytes] = ()) -> IO[bytes]:
    """A nameless file with this content, in memory while it is small. `resources` closes it."""
    file = resources.enter_context(tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    for piece in content:
        file.write(piece)
    file.seek(0)
    return file


def pieces(file: IO[bytes]) -> Iterable[bytes]:
    return iter(lambda: file.read(1 << 18), b"")
