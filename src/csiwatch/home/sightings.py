"""One walk that several links of a room saw is one walk."""

from collections.abc import Collection
from dataclasses import dataclass, field

from csiwatch.events import Event

_GRACE_S = 1.5  # links settle an end this far apart
_LONGEST_WAIT_S = 15.0  # for a link that goes on seeing motion


@dataclass
class _Sighting:
    spell: int
    first_at: float
    latest_at: float
    views: dict[str, Event] = field(default_factory=dict)
    is_piece: bool = False


class Sightings:
    """Groups `walk` events by when they come, since the links' clocks are not aligned."""

    def __init__(self) -> None:
        self._waiting: list[_Sighting] = []

    def add(self, view: Event, now: float, *, spell: int, goes_on: bool) -> None:
        """`spell` numbers the room's unbroken motions; `goes_on` marks a piece of a long one."""
        for sighting in self._waiting:
            earlier = sighting.views.get(view.link)
            # A link may lose a walker for a moment while the others do not.
            resumes = earlier and sighting.spell == spell and sighting is self._waiting[-1]
            if not earlier or (resumes and earlier.details["end_s"] != view.details["start_s"]):
                break
        else:
            earlier = None
            self._waiting.append(sighting := _Sighting(spell, now, now))
        sighting.views[view.link] = max(view, earlier or view, key=_seconds)
        sighting.latest_at, sighting.is_piece = now, sighting.is_piece or goes_on

    def due(
        self, now: float, *, spell: int, still_since: float, watching: Collection[str]
    ) -> list[list[Event]]:
        """The walks that no link will add to, each as its views, the longest first.

        `still_since` is infinite while any link sees motion.
        """

        def is_due(sighting: _Sighting) -> bool:
            is_over = sighting.is_piece or sighting.spell != spell
            last_news = sighting.latest_at if is_over else max(sighting.latest_at, still_since)
            is_complete = all(link in sighting.views for link in watching)
            wait_s = 0 if is_complete and last_news == sighting.latest_at else _GRACE_S
            return now >= min(last_news + wait_s, sighting.first_at + _LONGEST_WAIT_S)

        walks = []
        while self._waiting and is_due(self._waiting[0]):
            walks.append(sorted(self._waiting.pop(0).views.values(), key=_seconds, reverse=True))
        return walks


def _seconds(view: Event) -> float:
    return float(view.details["end_s"] - view.details["start_s"])
