"""Dataclasses as named arrays and JSON, so that nothing stored is ever unpickled."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from csiwatch.identity.database import SiteError

_Record = TypeVar("_Record")
_type_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def flatten(record: Any, prefix: str = "") -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The arrays and the plain values in a dataclass, under dotted names."""
    arrays, plain = {}, {}
    for name in (field.name for field in fields(record) if field.init):
        value = getattr(record, name)
        if is_dataclass(value):
            inner_arrays, inner_plain = flatten(value, f"{prefix}{name}.")
            arrays.update(inner_arrays)
            plain.update(inner_plain)
        elif isinstance(value, np.ndarray):
            arrays[prefix + name] = np.ascontiguousarray(value)
        else:
            plain[prefix + name] = value
    return arrays, plain


def restore(
    kind: type[_Record], values: Mapping[str, Any], prefix: str = "", **kinds: type
) -> _Record:
    """The reverse of `flatten`. `kinds` gives the class of a field that is typed as a protocol."""
    hints = {name: kinds.get(name, hint) for name, hint in _type_hints(kind).items()}
    return kind(
        **{
            name: restore(hint, values, f"{prefix}{name}.", **kinds)
            if isinstance(hint, type) and is_dataclass(hint)
            else _tuples(values[prefix + name])
            for name, hint in hints.items()
            if not name.startswith("_")
        }
    )


def pack(record: Any) -> bytes:
    arrays, plain = flatten(record)
    file = io.BytesIO()
    contents: dict[str, Any] = {"json": json.dumps(plain), **arrays}
    np.savez(file, **contents)
    return file.getvalue()


def unpack(kind: type[_Record], packed: bytes, **kinds: type) -> _Record:
    try:
        values = dict(np.load(io.BytesIO(packed), allow_pickle=False))
        return restore(kind, values | json.loads(values["json"].item()), "", **kinds)
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
        raise SiteError(f"the site's database is damaged ({error})") from error


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
