"""What the page asks of the monitor."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.live.events import Event
from csiwatch.live.waterfall import COLUMN_S, COLUMNS

if TYPE_CHECKING:
    from csiwatch.live.monitor import Monitor


def application(monitor: Monitor) -> Starlette:
    async def state(request: Request) -> Response:
        asked = request.query_params
        link = monitor.links.get(asked.get("link", ""), next(iter(monitor.links.values())))
        same_run = asked.get("run") == monitor.run_id
        try:
            after = int(asked.get("after", -1)) if same_run else -1
        except ValueError:
            raise InputError("after must be a whole number") from None
        return JSONResponse(
            {
                "run": monitor.run_id,
                "links": [each.health() for each in monitor.links.values()],
                "problems": monitor.problems(),
                "waterfall": {
                    "link": link.name,
                    "column_s": COLUMN_S,
                    "width": COLUMNS,
                    "columns": link.waterfall.after(after),
                    "motions": list(link.detector.motions),
                },
                "newest_event": monitor.recent[-1].id if monitor.recent else None,
                "site": _site(monitor),
            }
        )

    async def events(request: Request) -> Response:
        names = monitor.names()
        return JSONResponse([event.naming_only(names).as_dict() for event in monitor.recent.copy()])

    async def enrolment(request: Request) -> Response:
        try:
            order = await request.json()
        except (ValueError, RecursionError):
            order = None
        if not isinstance(order, dict):
            raise InputError("send a JSON object")
        return JSONResponse({"notes": await run_in_threadpool(_enrol, monitor, order)})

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


def _site(monitor: Monitor) -> dict[str, Any] | None:
    if not (residents := monitor.residents):
        return None
    people = [{"name": p.name, "walks": p.walks, "enough": p.enough} for p in residents.people]
    return {"people": people, "enrolment": residents.progress()}


def _enrol(monitor: Monitor, order: dict[str, Any]) -> list[str]:
    if not (residents := monitor.residents):
        raise InputError("start csiwatch live with --site DIR to enrol somebody")
    match order:
        case {"action": "begin", "name": str(name), "link": str(link)} if link in monitor.links:
            if not monitor.links[link].judges_walks:
                raise InputError(f"{link} has verdicts = false: choose another link")
            residents.begin(name, link)
        case {"action": "discard"}:
            residents.discard_last()
        case {"action": "cancel"}:
            residents.cancel()
        case {"action": "save"}:
            name, link, notes = residents.save()
            time_s = monitor.links[link].detector.heard_until
            monitor.publish(Event("enrolled", link, time_s, person=name))
            return notes
        case _:
            raise InputError(
                "the action is begin (with a name and a link), discard, cancel or save"
            )
    return []
