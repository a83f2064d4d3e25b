"""Temporary files that last as long as a capture is open."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO

IN_MEMORY_BYTES = 1 << 22


def scratch_file(resources: ExitStack, content: Iterable[bytes] = ()) -> IO[bytes]:
    """A nameless file with this content, in memory while it is small. `resources` closes it."""
    file = resources.enter_context(tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    for piece in content:
        file.write(piece)
    file.seek(0)
    return file


def pieces(file: IO[bytes]) -> Iterable[bytes]:
    return iter(lambda: file.read(1 << 18), b"")
