"""How long a link has waited for new CSI, and whether that means a lost signal."""

from csiwatch.live.sources.base import LiveSource

PATIENCE_S = 10.0
"""Time for a board to boot and join its network, or for a stored capture's writer to go on."""

_STORED_PACE = 2.0  # no radio keeps this far ahead of real time


class SilenceTimer:
    """Counts the waiting. A count below zero is patience that is still left over."""

    def __init__(self, source: LiveSource, limit_s: float) -> None:
        self.bytes = 0
        """What has arrived meanwhile, without being new CSI."""
        self._source, self._limit_s = source, limit_s
        self._seconds = self._most_patient = min(0, limit_s - PATIENCE_S)
        self._heard_s = self._waited_s = 0.0  # since the first packet
        # Opening a long file, or compiling its reader, says nothing about a radio.
        self._counts = source.punctual and not source.replayed

    @property
    def is_loss(self) -> bool:
        return self._seconds >= self._limit_s

    def wait(self, seconds: float) -> None:
        if self._counts:
            self._seconds += seconds
        if self._heard_s:
            self._waited_s += seconds

    def hear(self, seconds: float) -> None:
        """New CSI has come, which covers `seconds` on the capture's clock."""
        self._counts, self.bytes = self._source.punctual, 0
        self._heard_s += seconds
        left = self._seconds - seconds / _STORED_PACE if self._source.piped else 0
        self._seconds = min(max(left, self._most_patient), 0)

    @property
    def is_ahead(self) -> bool:
        """Whether the data came faster than a radio can send, as a stored capture does."""
        return self._heard_s > _STORED_PACE * self._waited_s

    def restart(self) -> None:
        self._seconds, self.bytes = 0, 0
