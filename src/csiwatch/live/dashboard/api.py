"""What the page asks of the monitor."""

from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.events import Event
from csiwatch.live.dashboard.waterfall import COLUMN_S, COLUMNS
from csiwatch.live.hub import Hub


def application(hub: Hub) -> Starlette:
    async def state(request: Request) -> Response:
        asked = request.query_params
        link = hub.links.get(asked.get("link", ""), next(iter(hub.links.values())))
        same_run = asked.get("run") == hub.run_id
        try:
            after = int(asked.get("after", -1)) if same_run else -1
        except ValueError:
            raise InputError("after must be a whole number") from None
        return JSONResponse(
            {
                "run": hub.run_id,
                "links": [each.health() for each in hub.links.values()],
                "problems": hub.problems(),
                "waterfall": {
                    "link": link.name,
                    "column_s": COLUMN_S,
                    "width": COLUMNS,
                    "columns": hub.waterfalls[link.name].after(after),
                    "motions": list(hub.waterfalls[link.name].motions),
                },
                "newest_event": hub.recent[-1].id if hub.recent else None,
                "site": _site(hub),
            }
        )

    async def events(request: Request) -> Response:
        names = hub.names()
        return JSONResponse([event.naming_only(names).as_dict() for event in hub.recent.copy()])

    async def enrolment(request: Request) -> Response:
        try:
            order = await request.json()
        except (ValueError, RecursionError):
            order = None
        if not isinstance(order, dict):
            raise InputError("send a JSON object")
        return JSONResponse({"notes": await run_in_threadpool(_enrol, hub, order)})

    async def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 400)

    return Starlette(
        routes=[
            Route("/api/state", state),
            Route("/api/events", events),
            Route("/api/enrolment", enrolment, methods=["POST"]),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        exception_handlers={CsiwatchError: refuse},
    )


def _site(hub: Hub) -> dict[str, Any] | None:
    if not (residents := hub.residents):
        return None
    people = [{"name": p.name, "walks": p.walks, "enough": p.enough} for p in residents.people]
    return {"people": people, "enrolment": residents.progress()}


def _enrol(hub: Hub, order: dict[str, Any]) -> list[str]:
    if not (residents := hub.residents):
        raise InputError("start csiwatch live with --site DIR to enrol somebody")
    match order:
        case {"action": "begin", "name": str(name), "link": str(link)} if link in hub.links:
            if not hub.config.link(link).verdicts:
                raise InputError(f"{link} has verdicts = false: choose another link")
            residents.begin(name, link)
        case {"action": "discard"}:
            residents.discard_last()
        case {"action": "cancel"}:
            residents.cancel()
        case {"action": "save"}:
            name, link, notes = residents.save()
            time_s = hub.links[link].pipeline.heard_until
            hub.publish(Event("enrolled", link, time_s, person=name))
            return notes
        case _:
            raise InputError(
                "the action is begin (with a name and a link), discard, cancel or save"
            )
    return []
