"""A receiver that cannot be reached: when to try again, and what to say."""

import ssl
from collections.abc import Iterator
from itertools import chain, repeat

RETRY_S = 15.0


def retry_delays() -> Iterator[float]:
    return chain((0.25, 0.5, 1, 2, 4, 8), repeat(RETRY_S))


def cause_of(error: Exception) -> str:
    """Why a connection failed, in words that cannot hold an address or a peer's text."""
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    return getattr(error, "strerror", None) or f"no proper answer ({type(error).__name__})"
