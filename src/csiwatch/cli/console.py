"""Notices and errors. They go to standard error, so that results can be piped."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from csiwatch.errors import CsiwatchError
from csiwatch.wording import counted, error_text, listed

if TYPE_CHECKING:
    from csiwatch.intervals import Interval
    from csiwatch.offline import Findings
    from csiwatch.recording import Source

_GAPS_LISTED = 3
_FLAGS = {"subset": "set", "workers": "jobs", "not_a_walk": "not-a-walk"}
_KEYWORD = re.compile(
    r"(?<!\S)(rate|sender|node|variable|axes|duration|still|cut|subset|sensitivity|workers"
    r"|person|stranger|not_a_walk)=(?:'([\w,]+)'|(\d+)|(?![^\s,;:]))"
)


def notice(message: str) -> None:
    print(with_flags(message), file=sys.stderr, flush=True)


def with_flags(message: str) -> str:
    """The library names its keywords, as in `rate=`. A command's user knows them as `--rate`."""
    return _KEYWORD.sub(
        lambda it: f"--{_FLAGS.get(it[1], it[1])} {it[2] or it[3] or ''}".rstrip(), message
    )


def report_error(error: CsiwatchError | OSError) -> None:
    notice(f"error: {error_text(error)}")


def printable(text: str) -> str:
    """Text with its control characters escaped, so that a file's name cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def source_notices(source: Source) -> list[str]:
    """The reader's notes, and what it skipped."""
    skipped = ", ".join(counted(source.skipped))
    return [*source.notes, f"skipped: {skipped}"] if skipped else list(source.notes)


def gap_notices(gaps: Sequence[Interval]) -> list[str]:
    """One notice for each cause."""
    notices = []
    for cause in dict.fromkeys(gap.cause for gap in gaps):
        alike = [gap for gap in gaps if gap.cause == cause]
        spans = listed([f"{gap.start:.1f}-{gap.end:.1f} s" for gap in alike], _GAPS_LISTED)
        unknown = f"nothing is known about {sum(gap.duration for gap in alike):.1f} s"
        notices.append(
            f"{unknown}, in the gaps {spans}, as {cause}"
            if cause
            else f"{unknown} without usable CSI, in the gaps {spans}"
        )
    return notices


def walk_notices(found: Findings) -> list[str]:
    """What a user should hear of a capture that was searched for walks."""
    notices = source_notices(found.source) + gap_notices(found.gaps)
    return notices if found.intervals or found.saw_nothing else [*notices, "no walk found"]
