"""Phrases that notices and errors share."""

from collections.abc import Mapping, Sequence


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first items, and a count of the others."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(counts: Mapping[str, int]) -> list[str]:
    """Each name with its count, unless that is 0."""
    return [f"{name} ({count})" for name, count in counts.items() if count]


def error_text(error: Exception) -> str:
    """That of an `OSError` has its file, and no number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
