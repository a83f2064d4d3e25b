"""Faults that last, said once when they begin and once when they end."""

import logging

logger = logging.getLogger("csiwatch.live")


class Trouble:
    """What is wrong with `subject` now, if anything."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self.cause: str | None = None

    @property
    def message(self) -> str | None:
        cause = self.cause
        return cause and f"{self._subject}: {cause}"

    def report(self, cause: str | Exception) -> None:
        if isinstance(cause, OSError) and cause.strerror:
            cause = f"{cause.filename}: {cause.strerror}" if cause.filename else cause.strerror
        if str(cause) != self.cause:
            self.cause = str(cause)
            logger.warning(self.message)

    def clear(self) -> None:
        if self.cause:
            self.cause = None
            logger.warning(f"{self._subject}: works again")
