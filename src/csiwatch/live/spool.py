"""Piped input that cannot be decoded as it arrives: tables, arrays and gzip."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from csiwatch.errors import InputError
from csiwatch.formats import stream
from csiwatch.formats.scratch import scratch_file
from csiwatch.live.config import LinkConfig
from csiwatch.recording import Recording

MOST_BYTES = 1 << 30


class Spool(ExitStack):
    """Keeps a pipe's bytes until it is closed, so that they can be read as a file."""

    def __init__(self) -> None:
        super().__init__()
        self._file = scratch_file(self)

    def add(self, data: bytes) -> None:
        if self._file.tell() + len(data) > MOST_BYTES:
            raise InputError("no packet in the first GiB: give so large a table or array as a file")
        self._file.write(data)

    def chunks(self, link: LinkConfig) -> Iterator[Recording]:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "piped"
            with path.open("wb") as copy:
                self._file.seek(0)
                shutil.copyfileobj(self._file, copy)
            try:
                yield from stream(path, **link.reading)
            except InputError as error:
                raise InputError(str(error).removeprefix(f"{path}: ")) from None
