"""The named arrays in `.npy`, `.npz`, `.mat` and HDF5 files. Large ones are read in parts."""

import math
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from csiwatch.errors import InputError
from csiwatch.formats.datasets.matlab import arrays_in, text_rows
from csiwatch.formats.scratch import IN_MEMORY_BYTES, check_expansion, pieces, scratch_file
from csiwatch.recording import Source

BLOCK_VALUES = 1 << 18
"""How much of a large array is loaded at a time."""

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

    def reversed(self, axis: int) -> "Variable":
        def load(part: tuple[slice, ...]) -> NDArray[Any]:
            slices, size = [*part] or [slice(None)] * len(self.shape), self.shape[axis]
            start, stop, _ = slices[axis].indices(size)
            slices[axis] = slice(size - stop, size - start)
            return np.flip(self.load(tuple(slices)), axis)

        return Variable(self.shape, self.dtype, load)

    def flat(self) -> NDArray[Any]:
        return self.load(()).ravel()


class Dataset(NamedTuple):
    """Named arrays, and what their file says of them."""

    variables: dict[str, Variable]
    source: Source
    axes: str | None = None
    subcarriers: NDArray[np.int64] | None = None


def container_of(head: bytes) -> str | None:
    """The kind of file that starts with these bytes."""
    hdf5 = b"\x89HDF\r\n\x1a\n"
    if head.startswith(hdf5) or head.startswith(hdf5, 512):
        return "mat73" if head.startswith(b"MATLAB") else "hdf5"
    if head.startswith(b"MATLAB") and head[126:128] in (b"IM", b"MI"):
        return "mat"
    return "npy" if head.startswith(npy.MAGIC_PREFIX) else "npz" if head[:4] == b"PK\3\4" else None


def open_variables(file: IO[bytes], container: str, resources: ExitStack) -> dict[str, Variable]:
    with damage_reported():
        if container == "npy":
            return {"array": _open_npy(file)}
        if container == "npz":
            return _open_npz(file, resources)
        if container == "mat":
            return {name: Variable.of(array) for name, array in arrays_in(file.read())}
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
def damage_reported() -> Iterator[None]:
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
    file.seek(offset + needed)
    if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
        raise InputError("it holds several arrays, one after another; save each in its own file")
    variable = mapped(file, stored, dtype, offset)
    return _transposed(variable) if fortran_order else variable


def _open_npz(file: IO[bytes], resources: ExitStack) -> dict[str, Variable]:
    variables = {}
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise InputError("it is a zip archive; unpack it")
        check_expansion(file.seek(0, 2), sum(archive.getinfo(name).file_size for name in names))
        for name in names:
            with archive.open(name) as member:
                unpacked = scratch_file(resources, pieces(member))
            variables[name.removesuffix(".npy")] = _open_npy(unpacked)
    return variables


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
            with damage_reported():
                values = np.asarray(item[part])
                return values["real"] + 1j * values["imag"] if in_parts else values

        variable = Variable(item.shape, np.dtype(complex) if in_parts else item.dtype, load)
        variable = _transposed(variable) if matlab else variable
        if item.attrs.get("MATLAB_class") == b"char":
            variable = Variable.of(text_rows(variable.load(())))
        variables[name.replace("/", ".")] = variable

    resources.enter_context(h5py.File(file, "r")).visititems(visit)
    return variables
