"""csiwatch's own `.npz` and `.mat` files, which open again as the same recording."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from csiwatch.batch import replacing
from csiwatch.errors import InputError
from csiwatch.formats.datasets.containers import Variable
from csiwatch.recording import Recording, Source

SUFFIXES = (".npz", ".mat")
VERSION_NAME = "csiwatch_format"

_VERSION = 1
_BLOCK_VALUES = 1 << 18
_LARGEST_MAT_BYTES = 2**31 - 2**16


def write(path: str | PathLike[str], recording: Recording) -> None:
    """Save a recording as `.npz` or `.mat`. An earlier file is replaced only on success."""
    path = Path(path)
    suffix = check_suffix(path)
    if suffix == ".mat" and recording.csi.nbytes > _LARGEST_MAT_BYTES:
        raise InputError(f"{path}: a .mat file holds at most 2 GiB; write .npz instead")
    found = {
        VERSION_NAME: _VERSION,
        "csi": recording.csi,
        "times": recording.times,
        "subcarriers": recording.subcarriers,
        "rssi": recording.rssi,
        "source": json.dumps(asdict(recording.source)),
    }
    arrays: dict[str, Any] = {name: value for name, value in found.items() if value is not None}
    with replacing(path) as partial, partial.open("wb") as file:
        if suffix == ".npz":
            np.savez(file, **arrays)
        else:
            from scipy.io import savemat

            savemat(file, arrays, oned_as="column")  # type: ignore[arg-type]  # it takes files


def check_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: the name must end in {' or '.join(SUFFIXES)}")
    return suffix


class ArchiveFile:
    def __init__(self, variables: Mapping[str, Variable], *, sender: str | None) -> None:
        if variables[VERSION_NAME].flat().tolist() != [_VERSION]:
            raise InputError("a newer csiwatch wrote it; upgrade to read it")
        try:
            self._csi, self._times = variables["csi"], variables["times"].flat()
            text = variables["source"].flat()  # MATLAB 7.3 stores text as numbers
            about = "".join(text if text.dtype.kind == "U" else map(chr, text))
            source = Source(**json.loads(about))
            self._source = replace(source, notes=tuple(source.notes))
        except (KeyError, TypeError, ValueError):
            raise InputError("its csi, times or source is missing or damaged") from None
        if self._csi.shape[:1] != self._times.shape or not self._csi.size:
            raise InputError("it needs at least one packet, and a time for each")
        if sender not in (None, self._source.sender):
            raise InputError(f"it has no packet from {sender}")
        self._subcarriers, self._rssi = (
            variables[name].flat() if name in variables else None
            for name in ("subcarriers", "rssi")
        )

    def read(self) -> Recording:
        return self._part(slice(None))

    def chunks(self) -> Iterator[Recording]:
        step = _BLOCK_VALUES * len(self._times) // self._csi.size + 1
        return (self._part(slice(at, at + step)) for at in range(0, len(self._times), step))

    def _part(self, packets: slice) -> Recording:
        return Recording(
            self._csi.load((packets, *[slice(None)] * (len(self._csi.shape) - 1))),
            self._times[packets],
            subcarriers=self._subcarriers,
            rssi=None if self._rssi is None else self._rssi[packets],
            source=self._source,
        )
