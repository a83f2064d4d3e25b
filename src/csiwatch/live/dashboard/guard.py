"""Keeps out everybody but the dashboard's own page in its user's browser."""

import base64
import hmac
import re
from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LARGEST_BODY = 4096
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FRAMED = {
    name: it.replace("ancestors 'none'", "ancestors 'self'") for name, it in _HEADERS.items()
}
_ONLY_LOCAL_PAGE = (
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    "<title>csiwatch</title><h1>Only on its own machine</h1>"
    "<p>To open this dashboard from here, give it a password in CSIWATCH_DASHBOARD_TOKEN."
)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    """With a `token`, demands it. Without one, answers only to this machine, by a loopback name.

    A `proxy`, given by its address, has signed its user in, and may frame the page.
    """

    def __init__(self, app: ASGIApp, token: str | None, proxy: str | None = None) -> None:
        self._app, self._token, self._proxy = app, token, proxy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_FRAMED if self._proxy else _HEADERS)
            await send(message)

        app = self._refusal(scope, Headers(scope=scope)) or self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        host, peer = headers.get("host", ""), (scope.get("client") or [""])[0]
        if is_signed_in := peer == self._proxy:
            host = headers.get("x-forwarded-host", host)
        # Another site can point its own name at 127.0.0.1, and a proxy can bring the world here.
        is_proxied = "forwarded" in headers or "x-forwarded-for" in headers
        is_local = is_loopback(peer) and is_loopback(_without_port(host)) and not is_proxied
        if not (self._token or is_signed_in or is_local):
            if _wants_page(headers):
                return HTMLResponse(_ONLY_LOCAL_PAGE, 403)
            return PlainTextResponse("Without a token, only localhost is served.", 403)
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") or (
            headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}")
        )
        # A link to the page is harmless: the site that holds the link cannot read it.
        if is_foreign and (scope["method"], scope["path"]) != ("GET", "/"):
            return PlainTextResponse("Other sites may not use this dashboard.", 403)
        token = None if is_signed_in or _is_page_itself(scope, headers) else self._token
        if token and not hmac.compare_digest(_offered(headers), token.encode()):
            # A Basic challenge would open the browser's own prompt over the page's sign-in.
            scheme = "Bearer" if "x-requested-with" in headers else "Basic"
            challenge = {"WWW-Authenticate": f'{scheme} realm="csiwatch", charset="UTF-8"'}
            return PlainTextResponse("Give the token as the password.", 401, challenge)
        if scope["method"] not in ("GET", "HEAD"):
            # No browser sends this type to another site without asking first.
            if headers.get("content-type", "").partition(";")[0] != "application/json":
                return PlainTextResponse("Send JSON.", 415)
            size = headers.get("content-length")
            if "transfer-encoding" in headers or int(size or 0) > _LARGEST_BODY:
                return PlainTextResponse(f"Send a length of at most {_LARGEST_BODY} bytes.", 413)
        return None


def _wants_page(headers: Headers) -> bool:
    return "text/html" in headers.get("accept", "")


def _is_page_itself(scope: Scope, headers: Headers) -> bool:
    """Its files hold nothing about the home, and the sign-in is one of them."""
    is_file = re.fullmatch(r"/[\w-]+\.(js|css|svg)", scope["path"])
    return scope["method"] == "GET" and bool(
        is_file or (scope["path"] == "/" and _wants_page(headers))
    )


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host).strip("[]").lower()


def _offered(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode("latin-1") if scheme.lower() == "bearer" else b""
