"""The monitor as the page shows it."""

import math
from dataclasses import asdict
from typing import Any

from csiwatch.home.room import WatchedRoom
from csiwatch.live.dashboard.waterfall import COLUMN_S, COLUMNS
from csiwatch.live.home import RANGES
from csiwatch.live.hub import Hub
from csiwatch.live.link import Link
from csiwatch.site.people import ENOUGH_WALKS

_STARTING_S = 60.0  # of a link's packets, by when every inner loop has been compiled


def state_of(hub: Hub) -> dict[str, Any]:
    alarm = hub.home.house.alarm
    cause, remaining_s = alarm.cause, max(alarm.until - hub.home.now(), 0)
    return {
        "run": hub.run_id,
        "alarm": {
            "mode": alarm.mode,
            "state": alarm.state,
            "remaining_s": math.ceil(remaining_s) if math.isfinite(remaining_s) else None,
            "cause": cause and {"kind": cause.kind, "room": cause.room},
        },
        "rooms": [_room(hub, room) for room in hub.home.house.rooms.values()],
        "links": [_link(hub, link) for link in hub.links.values()],
        "ranges": RANGES,
        "unclaimed": [lines for port in hub.ports.values() for lines in port.unclaimed()],
        "problems": hub.problems(),
        "newest_event": hub.dispatcher.recent[-1].id if hub.dispatcher.recent else None,
        "site": _site(hub),
    }


def waterfall_of(hub: Hub, link: str, after: int) -> dict[str, Any]:
    link = link if link in hub.links else next(iter(hub.links))
    return {
        "link": link,
        "column_s": COLUMN_S,
        "width": COLUMNS,
        "columns": hub.waterfalls[link].after(after),
        "motions": list(hub.waterfalls[link].motions),
    }


def _room(hub: Hub, room: WatchedRoom) -> dict[str, Any]:
    walk = room.last_walk
    return {
        "name": room.name,
        "links": room.links,
        "presence": room.presence,
        "last_walk": walk and walk.naming_only(hub.names()).as_dict(),
        "hold_s": hub.home.values[f"hold_s/{room.name}"],
        "verdicts": any(hub.config.link(link).verdicts for link in room.links),
    }


def _link(hub: Hub, link: Link) -> dict[str, Any]:
    health, pipeline = link.health(), link.pipeline
    is_compiling = (
        link.is_stalled
        and pipeline.state != "lost"
        and pipeline.last_time - pipeline.first_time < _STARTING_S
    )
    is_starting = health["state"] == "waiting" or is_compiling
    return health | {
        "phase": "ended" if link.has_ended else "starting" if is_starting else "running",
        "replayed": link.source.replayed,
        "sensitivity": hub.home.values[f"sensitivity/{link.name}"],
    }


def _site(hub: Hub) -> dict[str, Any] | None:
    if not (residents := hub.residents):
        return None
    at_home, enrolment = residents.at_home, residents.enrolment
    people = [
        asdict(it)
        | {
            "enough": it.enough,
            "is_home": None if it.name in at_home.untold else it.name in at_home.names,
        }
        for it in residents.people
    ]
    batch = enrolment.batch
    progress = {
        "wanted": ENOUGH_WALKS,
        "is_paused": enrolment.is_paused,
        "refusal": enrolment.refusal,
        "is_room_new": enrolment.is_room_new,
    }
    return {
        "people": people,
        "guests": at_home.guests,
        "enrolment": asdict(batch) | progress if batch else None,
    }
