"""Notices and errors. They go to standard error, so that results can be piped."""

import sys

from csiwatch.errors import CsiwatchError


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def report_error(error: CsiwatchError | OSError) -> None:
    if isinstance(error, OSError) and error.filename:
        notice(f"error: {error.filename}: {error.strerror}")
    else:
        notice(f"error: {error}")
