"""Opening a file of any format."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO

from csiwatch.errors import InputError
from csiwatch.formats import archive
from csiwatch.formats.archive import ArchiveFile
from csiwatch.formats.capture_file import CaptureFile
from csiwatch.formats.captures import pcap, recognise
from csiwatch.formats.clock import check_rate
from csiwatch.formats.datasets.arrays import ArrayFile
from csiwatch.formats.datasets.containers import container_of, open_variables
from csiwatch.formats.datasets.tables import open_table
from csiwatch.formats.framing import Framer
from csiwatch.formats.records import Format
from csiwatch.formats.scratch import pieces, scratch_file
from csiwatch.formats.senders import parse_sender, sender_name
from csiwatch.recording import Recording, Source

_FIRST_LOOK = 1 << 13
_LONG_LOOK = 1 << 22  # a capture may start with much boot text or other traffic
_TAR_MAGIC_AT = 257


def read(
    path: str | PathLike[str],
    *,
    rate: float | None = None,
    sender: str | None = None,
    variable: str | None = None,
    axes: str | None = None,
) -> Recording:
    """Read a capture, array or table. Its format is told from its content.

    Args:
        rate: Packets a second, for a file without a usable clock. A file with one keeps it.
        sender: The address of the sender to use, instead of the busiest.
        variable: The name of the CSI, where several arrays or groups of columns could be it.
        axes: What an array's axes are, such as `"subcarrier,time"`, where its shape leaves doubt.

    Returns:
        One sender's packets, timed in seconds since the file's first packet. Its `source` tells
        what was left out.

    Raises:
        InputError: The file is empty, foreign or ambiguous. The message names it and the cause.
    """
    with _opened(path, rate=rate, sender=sender, variable=variable, axes=axes) as file:
        return file.read()


def stream(
    path: str | PathLike[str],
    *,
    rate: float | None = None,
    sender: str | None = None,
    variable: str | None = None,
    axes: str | None = None,
) -> Iterator[Recording]:
    """The packets of `read` in chunks of one shape, for files too long to hold in memory."""
    with _opened(path, rate=rate, sender=sender, variable=variable, axes=axes) as file:
        yield from file.chunks()


@contextmanager
def _opened(
    path: str | PathLike[str],
    *,
    rate: float | None,
    sender: str | None,
    variable: str | None,
    axes: str | None,
) -> Iterator[CaptureFile | ArrayFile | ArchiveFile]:
    check_rate(rate)
    wanted = None if sender is None else parse_sender(sender)
    with ExitStack() as resources:
        try:
            file = _plain(resources.enter_context(Path(path).open("rb")), resources)
            yield _reader(file, resources, rate=rate, sender=wanted, variable=variable, axes=axes)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None


def _reader(
    file: IO[bytes],
    resources: ExitStack,
    *,
    rate: float | None,
    sender: int | None,
    variable: str | None,
    axes: str | None,
) -> CaptureFile | ArrayFile | ArchiveFile:
    head = _head(file, _FIRST_LOOK)
    if not head.removeprefix(codecs.BOM_UTF8).strip() and len(head) < _FIRST_LOOK:
        raise InputError("it is empty")
    if container := container_of(head):
        variables = open_variables(file, container, resources)
        if archive.VERSION_NAME in variables:
            return ArchiveFile(variables, sender=sender_name(sender) if sender else None)
        source = Source(container.removesuffix("73"))
        return ArrayFile(variables, source, rate=rate, sender=sender, variable=variable, axes=axes)

    if head.startswith(b"ustar", _TAR_MAGIC_AT):  # its captures would be read as one
        raise InputError("it is a tar archive; unpack it")
    format = recognise(head) or recognise(_head(file, _LONG_LOOK))
    fits = format and (not format.text or _has_records(file, format))
    may_be_table = not fits and head.count(0) < 8
    if may_be_table and (table := open_table(file, resources, variable=variable, axes=axes)):
        return ArrayFile(
            table.variables, table.source, rate=rate, sender=sender, variable=None, axes=table.axes
        )
    if format:
        return CaptureFile(file, format, rate=rate, sender=sender)
    if pcap.is_pcap(head):
        raise InputError("it is a pcap file without Nexmon CSI packets")
    raise InputError(
        "it is in no format that csiwatch reads: Intel 5300, ESP32, Nexmon, Atheros, FeitCSI, "
        "PicoScenes, .npy, .npz, .mat or a table of amplitudes"
    )


def _has_records(file: IO[bytes], format: Format) -> bool:
    """A log whose columns were edited is still recognised, but none of its lines fits."""
    heads = (_head(file, size) for size in (_FIRST_LOOK, _LONG_LOOK))
    return any(len(Framer(format, head).push(head, final=True).rows) for head in heads)


def _head(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    head = file.read(size)
    file.seek(0)
    return head


def _plain(file: IO[bytes], resources: ExitStack) -> IO[bytes]:
    """The same content in a file that can be read twice, not compressed and not in UTF-16."""
    if not file.seekable():
        file = scratch_file(resources, pieces(file))
    if _head(file, 3) == b"\x1f\x8b\x08":
        file = scratch_file(resources, _gunzipped(file))
    if _head(file, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # as PowerShell redirects
        text = codecs.iterdecode(pieces(file), "utf-16", "replace")
        file = scratch_file(resources, map(str.encode, text))
    return file


def _gunzipped(file: IO[bytes]) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=file) as unpacked, suppress(EOFError):  # keeps all before a cut
            yield from iter(lambda: unpacked.read1(1 << 18), b"")
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"its gzip compression is damaged ({error})") from None
