"""The dashboard's URLs."""

import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from csiwatch.errors import CsiwatchError
from csiwatch.live.dashboard.orders import ORDERS, Order, Reply, residents_of
from csiwatch.live.dashboard.state import state_of, waterfall_of
from csiwatch.live.hub import Hub
from csiwatch.site import batches
from csiwatch.site import events as site_events
from csiwatch.site.database import transaction

PAGE_EVENTS = 100
_WAIT_S = 3.0
_Query = TypeVar("_Query", bound=Struct)


class _StateQuery(Struct):
    charts: bool = True
    link: str = ""
    run: str = ""
    after: int = -1


class _HistoryQuery(Struct):
    topic: Literal["all", "walks", "alerts", "gaps"] = "all"
    since: float = -math.inf
    before: float = math.inf
    row: Annotated[int, Meta(ge=0, le=2**53)] = 0


def application(hub: Hub) -> Starlette:
    async def state(request: Request) -> Response:
        asked, answer = _query(request, _StateQuery), state_of(hub)
        if asked.charts:
            after = asked.after if asked.run == hub.run_id else -1
            answer["waterfall"] = waterfall_of(hub, asked.link, after)
        return JSONResponse(answer | {"unix": time.time()})

    async def events(request: Request) -> Response:
        names = hub.names()
        return JSONResponse(
            [event.naming_only(names).as_dict() for event in hub.dispatcher.recent.copy()]
        )

    def history(request: Request) -> Response:
        asked = _query(request, _HistoryQuery)
        if site := hub.config.site:
            span = asked.before, asked.row
            with transaction(site, wait_s=_WAIT_S) as database:
                found, older = site_events.history(
                    database, asked.topic, since=asked.since, before=span, most=PAGE_EVENTS
                )
        else:
            recent = [
                it for it in hub.dispatcher.recent.copy() if asked.since <= it.unix < asked.before
            ]
            found, older = site_events.of_topic(recent[::-1], asked.topic), None
        cursor = older and {"before": older[0], "row": older[1]}
        return JSONResponse({"events": [it.as_dict() for it in found], "older": cursor})

    def saved_batches(request: Request) -> Response:
        with transaction(residents_of(hub).site.folder, wait_s=_WAIT_S) as database:
            return JSONResponse([*map(asdict, batches.saved(database))])

    async def order(request: Request) -> Response:
        if not (kind := ORDERS.get(request.path_params["name"])):
            return PlainTextResponse(f"the orders are {', '.join(ORDERS)}", 404)
        given = msgspec.json.decode(await request.body(), type=kind)
        return JSONResponse(await run_in_threadpool(carry_out, given) or {})

    def carry_out(given: Order) -> Reply:
        answer = given.carry_out(hub)
        if hub.residents:
            hub.residents.refresh()
        return answer

    async def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 400)

    bad_input = CsiwatchError, msgspec.MsgspecError, UnicodeError
    return Starlette(
        routes=[
            Route("/api/state", state),
            Route("/api/events", events),
            Route("/api/history", history),
            Route("/api/batches", saved_batches),
            Route("/api/{name:path}", order, methods=["POST"]),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        exception_handlers=dict.fromkeys(bad_input, refuse),
    )


def _query(request: Request, kind: type[_Query]) -> _Query:
    return msgspec.convert(dict(request.query_params), kind, strict=False)
