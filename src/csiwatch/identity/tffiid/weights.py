"""A trained network in its site's safetensors file. Callers that write hold the site's lock."""

import json
import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from csiwatch.identity.database import FORMAT_VERSION, SiteError
from csiwatch.identity.packing import flatten, restore
from csiwatch.identity.recogniser import Recogniser

_NAME, _PARTIAL = "tffiid.safetensors", "tffiid.partial"


@dataclass(frozen=True)
class Trained:
    recogniser: Recogniser
    is_better: bool
    """Whether it beat the light encoder on held-out walks and people."""
    comparison: str
    finished: bool


def stamp(folder: Path) -> int:
    """Changes with the weights; 0 if there are none."""
    try:
        return (folder / _NAME).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def save(folder: Path, trained_on: str, trained: Trained) -> None:
    import safetensors.numpy

    arrays, plain = flatten(trained)
    header = {"format": str(FORMAT_VERSION), "trained_on": trained_on, "values": json.dumps(plain)}
    partial = folder / _PARTIAL
    partial.touch(mode=0o600)
    with partial.open("wb") as file:
        file.write(safetensors.numpy.save(arrays, header))
        file.flush()
        os.fsync(file.fileno())
    partial.replace(folder / _NAME)


def load(folder: Path, trained_on: str) -> Trained | None:
    """The site's network, if it was trained on just these walks and can be read here."""
    if not stamp(folder) or not find_spec("safetensors"):
        return None
    import safetensors

    from csiwatch.identity.tffiid.inference import NetworkEncoder

    path = folder / _NAME
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata()
            if int(header["format"]) > FORMAT_VERSION:
                raise SiteError(f"{path} has a newer format than this csiwatch: upgrade csiwatch")
            if header["trained_on"] != trained_on:
                return None
            names = file.keys()
            values = {name: file.get_tensor(name) for name in names}
        return restore(Trained, values | json.loads(header["values"]), encoder=NetworkEncoder)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise SiteError(f"{path} is damaged ({error}): delete it, or train again") from error


def erase(folder: Path) -> None:
    for name in (_NAME, _PARTIAL):
        (folder / name).unlink(missing_ok=True)
