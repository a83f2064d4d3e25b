"""The named arrays in `.npy`, `.npz`, `.mat` and HDF5 files. Large ones are read in parts."""

import math
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.scratch import IN_MEMORY_BYTES, pieces, scratch_file

_MOST_COMPRESSION = 2000


@dataclass(frozen=True)
class Variable:
    """An array that may still be on disk. `load` takes a slice for each axis, or none for all."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[tuple[slice, ...]], NDArray[Any]]

    @staticmethod
    def of(array: NDArray[Any]) -> "Variable":
        return Variable(array.shape, array.dtype, lambda part: np.asarray(array[part]))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def flat(self) -> NDArray[Any]:
        return self.load(()).ravel()


def container_of(head: bytes) -> str | None:
    """The kind of file that starts with these bytes."""
    hdf5 = b"\x89HDF\r\n\x1a\n"
    if head.startswith(hdf5) or head.startswith(hdf5, 512):
        return "mat73" if head.startswith(b"MATLAB") else "hdf5"
    if head.startswith(b"MATLAB") and head[126:128] in (b"IM", b"MI"):
        return "mat"
    return "npy" if head.startswith(npy.MAGIC_PREFIX) else "npz" if head[:4] == b"PK\3\4" else None


def open_variables(file: IO[bytes], container: str, resources: ExitStack) -> dict[str, Variable]:
    with _damage_reported():
        if container == "npy":
            return {"array": _open_npy(file)}
        if container == "npz":
            return _open_npz(file, resources)
        if container == "mat":
            return _open_mat(file)
        return _open_hdf5(file, resources, matlab=container == "mat73")


def mapped(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any], offset: int = 0
) -> Variable:
    """An array in a file. Each part is mapped anew, so that its pages do not stay in memory."""
    if (size := math.prod(shape) * dtype.itemsize) <= IN_MEMORY_BYTES:
        file.seek(offset)
        return Variable.of(np.frombuffer(bytearray(file.read(size)), dtype).reshape(shape))

    def load(part: tuple[slice, ...]) -> NDArray[Any]:
        return np.array(np.memmap(file, dtype, "r", offset, shape)[part])

    return Variable(shape, dtype, load)


def _transposed(variable: Variable) -> Variable:
    return Variable(variable.shape[::-1], variable.dtype, lambda part: variable.load(part[::-1]).T)


@contextmanager
def _damage_reported() -> Iterator[None]:
    """The libraries raise nearly every kind of exception, and warn, on damaged files."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is damaged or cut short ({error or type(error).__name__})") from None


def _open_npy(file: IO[bytes]) -> Variable:
    read_header = npy.read_array_header_1_0
    if npy.read_magic(file) != (1, 0):
        read_header = npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.hasobject:  # loading these would run code from the file
        return Variable(shape, dtype, lambda part: np.empty(0))
    offset, stored = file.tell(), shape[::-1] if fortran_order else shape
    needed, present = math.prod(shape) * dtype.itemsize, file.seek(0, 2) - offset
    if not 0 <= needed <= present or min(shape, default=0) < 0:
        raise InputError(f"it is cut short: an array shaped {shape} has only {present} bytes")
    variable = mapped(file, stored, dtype, offset)
    return _transposed(variable) if fortran_order else variable


def _open_npz(file: IO[bytes], resources: ExitStack) -> dict[str, Variable]:
    variables = {}
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise InputError("it is a zip archive or a workbook; unpack it, or save it as CSV")
        for name in names:
            with archive.open(name) as member:
                unpacked = scratch_file(resources, pieces(member))
            variables[name.removesuffix(".npy")] = _open_npy(unpacked)
    return variables


def _open_mat(file: IO[bytes]) -> dict[str, Variable]:
    from scipy.io import loadmat

    found = loadmat(file)  # type: ignore[arg-type]  # it takes open files too
    arrays = (pair for name in found if name[:2] != "__" for pair in _unnest(name, found[name]))
    return {name: Variable.of(array) for name, array in arrays}


def _unnest(name: str, value: object) -> Iterator[tuple[str, NDArray[Any]]]:
    """The plain arrays inside MATLAB's structs and cells. A list of packets is stacked."""
    if not isinstance(value, np.ndarray):
        return
    if not value.dtype.hasobject:
        yield name, value
        return
    items = [item for item in value.ravel() if np.size(item)]
    if value.dtype.names is None and all(isinstance(item, np.ndarray) for item in items):
        if len(items) == 1:
            yield from _unnest(name, items[0])
        elif items and items[0].dtype.names:
            yield from _unnest(name, np.concatenate([item.ravel() for item in items]))
        elif items:
            yield from _unnest(name, _stacked(items))
    for field in value.dtype.names or ():
        yield from _unnest(f"{name}.{field}", value[field])


def _stacked(packets: list[NDArray[Any]]) -> NDArray[Any] | None:
    """Packets with fewer antennas or streams than others are padded with zeros."""
    shapes = Counter(packet.shape for packet in packets)
    if len({len(shape) for shape in shapes}) > 1 or len({shape[-1] for shape in shapes}) > 1:
        return None
    if any(packet.dtype.kind not in "iufc" for packet in packets):
        return None
    widest = np.max([*shapes], axis=0)
    if len(packets) * widest.prod() > 16 * sum(packet.size for packet in packets):
        return None
    stack = np.zeros((len(packets), *widest), np.result_type(*{p.dtype for p in packets}))
    for place, packet in zip(stack, packets, strict=True):
        place[tuple(map(slice, packet.shape))] = packet
    return stack


def _open_hdf5(file: IO[bytes], resources: ExitStack, *, matlab: bool) -> dict[str, Variable]:
    import h5py

    variables = {}

    def visit(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or name.startswith("#") or item.external:
            return
        if not item.size or item.nbytes > _MOST_COMPRESSION * item.id.get_storage_size():
            return
        in_parts = item.dtype.names == ("real", "imag")

        def load(part: tuple[slice, ...]) -> NDArray[Any]:
            with _damage_reported():
                values = np.asarray(item[part])
                return values["real"] + 1j * values["imag"] if in_parts else values

        variable = Variable(item.shape, np.dtype(complex) if in_parts else item.dtype, load)
        variables[name.replace("/", ".")] = _transposed(variable) if matlab else variable

    resources.enter_context(h5py.File(file, "r")).visititems(visit)
    return variables
