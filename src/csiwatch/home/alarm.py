"""The alarm: its mode, its delays, and one alarm for each intrusion."""

import math
import secrets
from typing import Literal

from msgspec import Struct

from csiwatch.events import Event
from csiwatch.methods import Mode

AlarmState = Literal["disarmed", "armed_home", "arming", "armed_away", "pending", "triggered"]

INTRUSION_ENDS_S = 600.0
"""After this long without a new cause the alarm is armed again, for another intrusion."""

_ARMED: dict[Mode, AlarmState] = {"off": "disarmed", "home": "armed_home", "away": "armed_away"}


class Cause(Struct, frozen=True):
    """What raises an alarm. The id is made early, so that a restart cannot raise it twice."""

    kind: Literal["motion", "walk", "stranger"]
    room: str
    link: str
    time_s: float
    id: str

    @staticmethod
    def of(kind: Literal["motion", "walk", "stranger"], event: Event) -> "Cause":
        return Cause(kind, event.details["room"], event.link, event.time_s, secrets.token_hex(8))


class Alarm:
    """Times are seconds on any one clock. Only `set_mode` disarms; no verdict does.

    Attributes:
        until: When `arming`, `pending` or `triggered` ends.
        cause: Of a pending or raised alarm.
    """

    def __init__(self, mode: Mode, *, entry_delay_s: float, exit_delay_s: float) -> None:
        self.mode, self.state = mode, _ARMED[mode]
        self.until = math.inf
        self.cause: Cause | None = None
        self._entry_delay_s, self._exit_delay_s = entry_delay_s, exit_delay_s

    def set_mode(self, mode: Mode, now: float) -> bool:
        """Returns whether that changed anything. Arming `away` again cancels no alarm."""
        if mode == self.mode and (mode == "away" or self.state == _ARMED[mode]):
            return False
        self.mode = mode
        self._enter(_ARMED[mode])
        if mode == "away":
            self._enter("arming", now + self._exit_delay_s)
        return True

    def disturb(self, cause: Cause, now: float, *, since: float) -> None:
        """Something that counts in this mode has gone on from `since` until now."""
        if self.state == "triggered":
            self.until = now + INTRUSION_ENDS_S
        elif self.state == "armed_away":
            self._enter("pending", since + self._entry_delay_s, cause)
        elif self.state == "armed_home":
            self._enter("pending", now, cause)

    def end_intrusion(self) -> None:
        if self.state == "triggered":
            self._enter(_ARMED[self.mode])

    def tick(self, now: float, *, hurry: bool = False) -> list[Event]:
        """`hurry` ends an entry delay, because nobody will be able to disarm."""
        if self.state == "pending" and self.cause and (hurry or now >= self.until):
            cause = self.cause
            self._enter("triggered", now + INTRUSION_ENDS_S, cause)
            details = {"room": cause.room, "mode": self.mode, "cause": cause.kind}
            return [Event("alarm", cause.link, cause.time_s, details, id=cause.id)]
        if now >= self.until:
            self._enter(_ARMED[self.mode])
        return []

    def _enter(
        self, state: AlarmState, until: float = math.inf, cause: Cause | None = None
    ) -> None:
        self.state, self.until, self.cause = state, until, cause
