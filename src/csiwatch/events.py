"""What a pipeline, and all that is built on it, reports."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from csiwatch.recording import View


@dataclass(frozen=True)
class Event:
    """Something that happened at `time_s` on a link's clock, and was noticed at `unix`.

    `kind` is the `event` of its JSON, and `details` holds the fields of that kind.
    """

    kind: str
    link: str
    time_s: float
    details: Mapping[str, Any] = field(default_factory=dict)
    person: str | None = None
    """The only place for a name, so that `forget` can erase it."""
    unix: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    view: View | None = field(default=None, repr=False, compare=False)
    """The packets of a `walk` that awaits its verdict."""

    @property
    def verdict(self) -> str | None:
        return self.details.get("verdict")

    @property
    def is_alert(self) -> bool:
        """An alarm, a blind room, or a walk that was not shown to be a resident's.

        With `pets`, undecided motion in which no link saw `walking` is none.
        """
        is_doubtful = self.verdict == "undecided" and self.details.get("walking", True)
        return self.kind in ("alarm", "blind") or self.verdict == "stranger" or is_doubtful

    @property
    def notification(self) -> str | None:
        """The sentence for a phone, if this is worth one."""
        room = str(self.details.get("room")).replace("_", " ")
        causes = {"motion": "motion", "walk": "somebody walks", "stranger": "a stranger walked"}
        return {
            "alarm": f"Alarm: {causes.get(self.details.get('cause', ''))} in {room}",
            "blind": f"No link is watching {room}",
            "watched": f"Watching {room} again",
        }.get(self.kind)

    def naming_only(self, residents: Container[str]) -> Event:
        """The same event, without the name of somebody who has since been forgotten."""
        return self if not self.person or self.person in residents else replace(self, person=None)

    def as_dict(self) -> dict[str, Any]:
        fields = {"event": self.kind, "time_s": self.time_s, "link": self.link, **self.details}
        if self.verdict or self.person:
            fields["person"] = self.person
        rounded = {k: round(v, 6) if isinstance(v, float) else v for k, v in fields.items()}
        return {**rounded, "time": iso_time(self.unix), "id": self.id}

    def as_json(self) -> str:
        return json.dumps(self.as_dict())


def iso_time(unix: float) -> str:
    return datetime.fromtimestamp(unix, UTC).isoformat(timespec="milliseconds")
