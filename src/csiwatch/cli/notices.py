"""What a user should hear about a capture that was read, as sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csiwatch.intervals import Interval
    from csiwatch.recording import Source

_GAPS_LISTED = 3


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first items, and a count of the others."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def source_notices(source: Source) -> list[str]:
    """The reader's notes, and what it skipped."""
    skipped = ", ".join(f"{cause} ({count})" for cause, count in source.skipped.items() if count)
    return [*source.notes, f"skipped: {skipped}"] if skipped else list(source.notes)


def gap_notices(gaps: Sequence[Interval]) -> list[str]:
    if not gaps:
        return []
    spans = listed([f"{gap.start:.1f}-{gap.end:.1f} s" for gap in gaps], _GAPS_LISTED)
    total = sum(gap.duration for gap in gaps)
    return [f"nothing is known about {total:.1f} s without usable CSI, in the gaps {spans}"]
