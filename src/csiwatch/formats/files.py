"""Opening a file of any format."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats import archive
from csiwatch.formats.archive import ArchiveFile
from csiwatch.formats.capture_file import CaptureFile
from csiwatch.formats.captures import recognise
from csiwatch.formats.clock import check_rate
from csiwatch.formats.datasets.arrays import ArrayFile
from csiwatch.formats.datasets.containers import Dataset, container_of, open_variables
from csiwatch.formats.datasets.timing import runs_backwards
from csiwatch.formats.edited_logs import clocks_in, lines_reversed
from csiwatch.formats.options import ReadOptions
from csiwatch.formats.refusals import refuse_if_known, unknown_format
from csiwatch.formats.scratch import check_expansion, pieces, scratch_file
from csiwatch.formats.senders import Wanted
from csiwatch.formats.tables.opening import PARQUET_MAGIC, open_table
from csiwatch.formats.tables.workbook import as_csv, is_workbook
from csiwatch.recording import Chunk, Recording, Source

_FIRST_LOOK = 1 << 13
LONG_LOOK = 1 << 22  # a capture may start with much boot text or other traffic


def read(path: str | PathLike[str], **options: Unpack[ReadOptions]) -> Recording:
    """Read a capture, array or table. Its format is told from its content.

    Whole records are kept, and the rest is counted in `source.skipped`. Reading goes on at the next
    valid header after stray bytes or a cut record. A record that repeats the one before is dropped.

    If antennas or streams change, every packet is kept, in room for the largest. If the width
    changes, the widest set of subcarriers is used that keeps 90 % of the packets which any set
    could keep.

    The clock is repaired:

    - It may wrap at 32 bits.
    - Time waits for a step back of up to 0.25 s. A jump that returns within three packets is
      ignored. A further step back is a restart, and shows as a gap of 2 s.
    - More than 8 packets with one time are spaced at the recent rate.
    - A file whose clock keeps jumping back is refused. One whose clock moves for under a tenth of
      the packets needs `rate`.

    Args:
        path: The file, which may be gzipped or a pipe.
        options: `rate`, only for a file without a usable clock; `sender` and `node`, which are
            otherwise the busiest, as boards are never mixed; `variable` and `axes`. See
            `ReadOptions`.

    Returns:
        One sender's packets, timed in seconds since the file's first packet. Its `source` tells
        what was left out.

    Raises:
        InputError: The file is empty, foreign or ambiguous. The message names it and the cause.

    Example:
        >>> from csiwatch.simulation import Home
        >>> Home(0).walk(0).write("walk.dat")
        >>> recording = read("walk.dat")
        >>> recording.source.format, recording.csi.shape[1:]
        ('intel5300', (30, 3, 1))
    """
    with _opened(path, options) as file:
        return file.read()


def stream(path: str | PathLike[str], **options: Unpack[ReadOptions]) -> Iterator[Recording]:
    """The packets of `read` in chunks of one shape, in bounded memory, for long files."""
    with _opened(path, options) as file:
        yield from file.chunks()


def follow(path: str | PathLike[str], **options: Unpack[ReadOptions]) -> Iterator[Chunk]:
    """A file as a live stream would bring it, for a `Pipeline`: its sender may change.

    It starts with the busiest steady sender. One that is heard is replaced by one that has been
    heard for 6 s, is a quarter faster, and has sent more than all packets used so far. A silent one
    is replaced by one at least half as fast that appeared about then (after a minute, by any such),
    or by one that it had replaced within the hour. Each change leaves a gap of 1.5 s or more. After
    the first 6 s no board takes over from another.
    """
    with _opened(path, options, follows=True) as file:
        yield from file.follow()


def labels_of_packets(
    path: str | PathLike[str], options: ReadOptions
) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """The time and the label of each packet, from a column or an array named like `label`."""
    with _opened(path, options, as_table=True) as file:
        if not isinstance(file, ArrayFile) or not (labels := file.labels()):
            raise InputError(
                "it has neither spans with start_s and end_s nor a label for each packet"
            )
        return labels


@contextmanager
def _opened(
    path: str | PathLike[str],
    options: ReadOptions,
    *,
    follows: bool = False,
    as_table: bool = False,
) -> Iterator[CaptureFile | ArrayFile | ArchiveFile]:
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    check_rate(options.get("rate"))
    wanted = Wanted.parse(options.get("sender"), options.get("node"))
    with ExitStack() as resources:
        try:
            file = _plain(resources.enter_context(Path(path).open("rb")), resources)
            yield _reader(file, resources, options, wanted, follows, as_table)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None


def _reader(
    file: IO[bytes],
    resources: ExitStack,
    options: ReadOptions,
    wanted: Wanted,
    follows: bool,
    as_table: bool,
) -> CaptureFile | ArrayFile | ArchiveFile:
    rate, variable, axes = options.get("rate"), options.get("variable"), options.get("axes")
    open_arrays = partial(ArrayFile, rate=rate, wanted=wanted, follows=follows)
    head = _head(file, _FIRST_LOOK)
    refuse_if_known(head)
    if is_workbook(file, head):
        lines, options["variable"] = as_csv(file, variable)
        return _reader(
            scratch_file(resources, lines), resources, options, wanted, follows, as_table
        )
    if container := container_of(head):
        file.seek(0)
        variables = open_variables(file, container, resources)
        if archive.VERSION_NAME in variables:
            return ArchiveFile(variables, wanted=wanted)
        source = Source(container.removesuffix("73"))
        return open_arrays(Dataset(variables, source, axes), variable=variable)

    is_parquet = head.startswith(PARQUET_MAGIC)
    format = None if is_parquet else recognise(head) or recognise(_head(file, LONG_LOOK))
    fits = format is not None
    if format and format.text:
        heads = (_head(file, size) for size in (4 * _FIRST_LOOK, LONG_LOOK))
        clocks = next(filter(len, map(clocks_in, heads)), None)
        fits = clocks is not None
        if clocks is not None and runs_backwards(clocks):
            file = scratch_file(resources, lines_reversed(file))
    may_be_table = is_parquet or ((as_table or not fits) and head.count(0) < 8)
    if may_be_table and (table := open_table(file, resources, options, wanted)):
        return open_arrays(table, variable=None)
    if not format:
        raise unknown_format(head)
    file.seek(0)
    return CaptureFile(file, format, rate=rate, wanted=wanted)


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
            while piece := unpacked.read1(1 << 18):
                check_expansion(file.tell(), unpacked.tell())
                yield piece
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"its gzip compression is damaged ({error})") from None
