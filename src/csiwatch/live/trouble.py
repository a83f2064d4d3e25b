"""Faults that last, said once when they begin and once when they end."""

import logging

from csiwatch.wording import error_text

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
        text = cause if isinstance(cause, str) else error_text(cause)
        if text != self.cause:
            self.cause = text
            logger.warning(self.message)

    def clear(self) -> None:
        if self.cause:
            self.cause = None
            logger.warning(f"{self._subject}: works again")
