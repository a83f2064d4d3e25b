"""What every public function takes: a recording, a capture's path, an array or chunks."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch import formats
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.recording import Chunk, Recording, join_commonest, packets_of

Input = Recording | str | PathLike[str] | NDArray[Any] | Iterable[Chunk]
"""A recording, the path of a capture, an array with its `rate`, or consecutive chunks."""


def chunks_of(recording: Input, **reading: Unpack[ReadOptions]) -> Iterable[Chunk]:
    if isinstance(recording, str | PathLike):
        return formats.follow(recording, **reading)
    if unused := [name for name, value in reading.items() if value is not None and name != "rate"]:
        raise InputError(f"{unused[0]}= is no option for CSI that is already in memory")
    if isinstance(recording, np.ndarray):
        return [Recording(recording, rate=reading.get("rate"))]
    if isinstance(recording, Recording):
        return [recording]
    return _checked(recording if isinstance(recording, Iterable) else [recording])


def whole(recording: Input, **reading: Unpack[ReadOptions]) -> Recording:
    """An input in memory, on one set of subcarriers; of a file, what `read` gives."""
    if isinstance(recording, str | PathLike):
        return formats.read(recording, **reading)
    if not (chunks := packets_of(chunks_of(recording, **reading))):
        raise InputError("too short: there are no packets")
    return chunks[0] if len(chunks) == 1 else join_commonest(chunks)


def _checked(chunks: Iterable[object]) -> Iterator[Chunk]:
    for chunk in chunks:
        if not isinstance(chunk, Chunk):
            raise InputError(
                "give one Recording, path or NumPy array, or the chunks of one stream, "
                f"not {type(chunk).__name__}"
            )
        yield chunk
