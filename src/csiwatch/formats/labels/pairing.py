"""Which recordings of two lists are the same, though their paths are spelled differently."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath

from csiwatch.errors import InputError
from csiwatch.formats.labels.model import Labels
from csiwatch.wording import listed


def pair_recordings(truth: Sequence[Labels], found: Sequence[Labels]) -> dict[str, Labels]:
    """The found recording for each true one: the same path, or one that ends with the other."""
    if not all(labels.file for labels in (*truth, *found)):
        if max(len(truth), len(found)) > 1:
            raise InputError("one file names no recording, so the other must hold only one")
        return {truth[0].file: found[0]} if found else {}
    by_path, by_ending = defaultdict(list), defaultdict(list)
    for labels in found:
        by_path[_endings(labels.file)[0]].append(labels)
        for ending in _endings(labels.file):
            by_ending[ending].append(labels)
    true_paths = {_endings(labels.file)[0] for labels in truth}
    partners: dict[str, Labels] = {}
    claimed: dict[str, str] = {}
    for labels in truth:
        path, *shorter = _endings(labels.file)
        near = by_ending[path] + [f for ending in shorter for f in by_path[ending]]
        fitting = by_path[path] or [f for f in near if _endings(f.file)[0] not in true_paths]
        if len(fitting) > 1:
            raise _ambiguous(labels.file, fitting[0].file, fitting[1].file)
        for partner in fitting:
            if claimed.setdefault(partner.file, labels.file) != labels.file:
                raise _ambiguous(partner.file, claimed[partner.file], labels.file)
            partners[labels.file] = partner
    if found and not partners:
        raise InputError(
            f"no recording is in both: one side has {some_of([t.file for t in truth])}, "
            f"and the other has {some_of([f.file for f in found])}"
        )
    return partners


def _endings(file: str) -> list[tuple[str, ...]]:
    """The whole path, then ever less of it. A Windows path splits at both kinds of slash."""
    parts = tuple(part for part in PureWindowsPath(file).parts if part != "..") or (file,)
    return [parts[first:] for first in range(len(parts))]


def _ambiguous(name: str, first: str, second: str) -> InputError:
    return InputError(f"{name} could be {first} or {second}: use the same paths in both files")


def some_of(names: Sequence[str]) -> str:
    return listed([name or "the recording" for name in names], 1)
