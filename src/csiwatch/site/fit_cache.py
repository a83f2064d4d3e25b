"""A copy of the fitted recogniser, which saves each process from fitting it again.

It is no part of the site's format: a copy that cannot be read is made again from the walks.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from sqlite3 import Connection
from typing import Any, get_type_hints

import numpy as np

from csiwatch import __version__
from csiwatch.identity.recogniser import Recogniser


def load(database: Connection, state: str, encoder: type) -> Recogniser | None:
    key = f"{encoder.__name__} {__version__} {state}"
    for (stored,) in database.execute("SELECT arrays FROM models WHERE key = ?", (key,)):
        with suppress(zipfile.BadZipFile, ValueError, KeyError, EOFError):
            values = dict(np.load(io.BytesIO(stored), allow_pickle=False))
            values |= json.loads(values["json"].item())
            recogniser: Recogniser = _restored(Recogniser, values, "", encoder)
            return recogniser
    return None


def save(database: Connection, state: str, recogniser: Recogniser) -> None:
    values, file = dict(_flattened(recogniser, "")), io.BytesIO()
    arrays: dict[str, Any] = {k: values.pop(k) for k in [*values] if type(values[k]) is np.ndarray}
    np.savez(file, json=json.dumps(values), **arrays)
    kind = type(recogniser.encoder).__name__
    database.execute("DELETE FROM models WHERE key LIKE ?", (f"{kind} %",))
    row = f"{kind} {__version__} {state}", file.getvalue()
    database.execute("INSERT INTO models VALUES (?, ?)", row)


def _flattened(record: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in fields(record):
        if is_dataclass(value := getattr(record, field.name)):
            yield from _flattened(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, value


def _restored(kind: type, values: Mapping[str, Any], prefix: str, encoder: type) -> Any:
    hints = {key: encoder if key == "encoder" else it for key, it in get_type_hints(kind).items()}
    return kind(
        **{
            name: _restored(hint, values, f"{prefix}{name}.", encoder)
            if isinstance(hint, type) and is_dataclass(hint)
            else _tuples(values[prefix + name])
            for name, hint in hints.items()
        }
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
