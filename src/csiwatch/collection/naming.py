"""A class or a group from where a capture lies, or from how it is named."""

import re
from pathlib import Path

from csiwatch.errors import InputError


def name_by(rule: str, file: str) -> str:
    """`rule` is `folder`, `file`, or a regular expression whose first group is the name."""
    path = Path(file)
    if rule in ("folder", "file"):
        return path.absolute().parent.resolve().name if rule == "folder" else file
    try:
        pattern = re.compile(rule)
    except re.error as error:
        raise InputError(f"{rule!r} is no regular expression: {error}") from None
    match = pattern.search(path.name) or pattern.search(path.as_posix())
    if not (match and (name := match[min(pattern.groups, 1)])):
        raise InputError(f"{file}: the pattern '{rule}' is neither in its name nor in its path")
    return name
