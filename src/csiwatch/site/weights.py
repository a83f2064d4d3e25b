"""A trained network in its site's safetensors file. Callers that write hold the site's lock."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from csiwatch.identity.tffiid.calibration import Trained
from csiwatch.identity.tffiid.inference import Dense, FoldedNetwork
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.replacing import replacing
from csiwatch.site.database import SiteError

_NAME = "tffiid.safetensors"

# The file's format. Each array begins with an axis of layers, of which the first is used. Before
# version 3 a file held the whole network, and in version 1 limits too.
_VERSION = 3
_PREFIX = "recogniser.encoder.network."
_ARRAYS = ("score", "norms")
_DENSE = ("embed", "attend", "mix_heads", "convolve", "score_hidden")
_PARTS = ("weights", "biases")
_OUTCOME = ("is_better", "comparison", "finished")


def stamp(folder: Path) -> int:
    """Changes with the weights; 0 if there are none."""
    try:
        return (folder / _NAME).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def save(folder: Path, trained_on: str, trained: Trained) -> None:
    import safetensors.numpy

    network = trained.network
    arrays = {_PREFIX + name: getattr(network, name)[None] for name in _ARRAYS}
    for name in _DENSE:
        for part in _PARTS:
            arrays[f"{_PREFIX}{name}.{part}"] = getattr(getattr(network, name), part)[None]
    plain = {f"{_PREFIX}settings.{name}": value for name, value in asdict(network.settings).items()}
    plain |= {name: getattr(trained, name) for name in _OUTCOME}
    header = {"format": str(_VERSION), "trained_on": trained_on, "values": json.dumps(plain)}
    with replacing(folder / _NAME) as partial:
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            file.write(safetensors.numpy.save(arrays, header))
            file.flush()
            os.fsync(file.fileno())


def load(folder: Path, trained_on: str) -> Trained | None:
    """The site's network, if it was trained on just these walks and can be read here."""
    if not stamp(folder) or not find_spec("safetensors"):
        return None
    import safetensors

    path = folder / _NAME
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata()
            if int(header["format"]) > _VERSION:
                raise SiteError(f"{path} has a newer format than this csiwatch: upgrade csiwatch")
            if header["trained_on"] != trained_on:
                return None
            parts: dict[str, Any] = {name: _first_layer(file, name) for name in _ARRAYS}
            for name in _DENSE:
                parts[name] = Dense(*(_first_layer(file, f"{name}.{part}") for part in _PARTS))
        stored = json.loads(header["values"])
        plain = {name.removeprefix(f"{_PREFIX}settings."): stored[name] for name in stored}
        network = FoldedNetwork(msgspec.convert(plain, Settings), **parts)
        return Trained(network, *(plain[name] for name in _OUTCOME))
    except (
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        msgspec.MsgspecError,
    ) as error:
        raise SiteError(f"{path} is damaged ({error}): delete it, or train again") from error


def erase(folder: Path) -> None:
    """Also what an interrupted `save` left, under either name that it has had."""
    for name in (_NAME, f"{_NAME}.partial", "tffiid.partial"):
        (folder / name).unlink(missing_ok=True)


def _first_layer(file: Any, name: str) -> Any:
    layers = file.get_tensor(_PREFIX + name)
    return layers[0].copy() if len(layers) else layers  # a network may have no convolutions
