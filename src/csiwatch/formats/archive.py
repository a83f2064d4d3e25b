"""csiwatch's own `.npz` and `.mat` files, which open again as the same recording."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.datasets.containers import (
    BLOCK_VALUES,
    Variable,
    container_of,
    open_variables,
)
from csiwatch.formats.senders import Wanted
from csiwatch.recording import Recording, Source
from csiwatch.replacing import replacing

SUFFIXES = (".npz", ".mat")
VERSION_NAME = "csiwatch_format"

_VERSION = 1
_LARGEST_MAT_BYTES = 2**31 - 2**16


def write(path: str | PathLike[str], recording: Recording) -> None:
    """Save a recording as `.npz` or `.mat`. An earlier file is replaced only on success."""
    path = Path(path)
    suffix = check_suffix(path)
    if suffix == ".mat" and recording.csi.nbytes > _LARGEST_MAT_BYTES:
        raise InputError(f"{path}: a .mat file holds at most 2 GiB; write .npz instead")
    source = asdict(recording.source)
    found = {
        VERSION_NAME: _VERSION,
        "csi": recording.csi,
        "times": recording.times,
        "subcarriers": recording.subcarriers,
        "rssi": recording.rssi,
        "carrier_hz": source.pop("carrier_hz"),  # 0.1.0 refuses a source with other keys
        "source": json.dumps(source),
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


def holds_part_of(path: Path, recording: Recording) -> bool:
    """Whether `write` made this file, from these packets or from the first of them."""
    with ExitStack() as resources, suppress(InputError):
        file = resources.enter_context(path.open("rb"))
        container = container_of(file.read(1024))
        file.seek(0)
        variables = open_variables(file, container, resources) if container else {}
        if VERSION_NAME in variables:
            stored = ArchiveFile(variables, wanted=Wanted()).read()
            return np.array_equal(stored.csi, recording.csi[: len(stored)], equal_nan=True)
    return False


class ArchiveFile:
    def __init__(self, variables: Mapping[str, Variable], *, wanted: Wanted) -> None:
        if variables[VERSION_NAME].flat().tolist() != [_VERSION]:
            raise InputError("a newer csiwatch wrote it; upgrade to read it")
        try:
            self._csi, self._times = variables["csi"], variables["times"].flat()
            source = Source(**json.loads("".join(variables["source"].flat())))
            (carrier,) = variables["carrier_hz"].flat() if "carrier_hz" in variables else [0]
            carrier_hz = float(carrier) or None
            self._source = replace(source, notes=tuple(source.notes), carrier_hz=carrier_hz)
        except (KeyError, TypeError, ValueError):
            raise InputError("its csi, times or source is missing or damaged") from None
        if self._csi.shape[:1] != self._times.shape or not self._csi.size:
            raise InputError("it needs at least one packet, and a time for each")
        asked = (Wanted(address=wanted.address), Wanted(node=wanted.node))
        if any(it != Wanted() and f" {it.name} " not in f" {self._source.sender} " for it in asked):
            raise InputError(f"it has no packet from {wanted.name}")
        self._subcarriers, self._rssi = (
            variables[name].flat() if name in variables else None
            for name in ("subcarriers", "rssi")
        )

    def read(self) -> Recording:
        return self._part(slice(None))

    def chunks(self) -> Iterator[Recording]:
        step = BLOCK_VALUES * len(self._times) // self._csi.size + 1
        return (self._part(slice(at, at + step)) for at in range(0, len(self._times), step))

    follow = chunks

    def _part(self, packets: slice) -> Recording:
        return Recording(
            self._csi.load((packets, *[slice(None)] * (len(self._csi.shape) - 1))),
            self._times[packets],
            subcarriers=self._subcarriers,
            rssi=None if self._rssi is None else self._rssi[packets],
            source=self._source,
        )
