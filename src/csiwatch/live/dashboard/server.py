"""The dashboard, served from a thread of the monitor's process."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn

from csiwatch.errors import InputError
from csiwatch.live.addresses import host_and_port
from csiwatch.live.dashboard.api import application
from csiwatch.live.dashboard.guard import Guard, is_loopback
from csiwatch.live.environment import secret
from csiwatch.live.hub import Hub
from csiwatch.live.sources.network import address_of, bind

DEFAULT_PORT = 8765
SHORTEST_TOKEN = 16


@contextmanager
def serve(hub: Hub, address: str | None) -> Iterator[str]:
    """Serve on `[HOST:]PORT` and yield the URL. Without an address, any free port will do."""
    token, proxy = secret("DASHBOARD_TOKEN"), hub.config.dashboard_proxy
    if token and len(token) < SHORTEST_TOKEN:
        raise InputError(f"the dashboard's token must have at least {SHORTEST_TOKEN} characters")
    with _listen(address, has_token=bool(token or proxy)) as listener:
        server = uvicorn.Server(
            uvicorn.Config(
                Guard(application(hub), token, proxy),
                lifespan="off",
                ws="none",
                proxy_headers=False,
                log_config=None,
                log_level="error",
                limit_concurrency=100,
                timeout_graceful_shutdown=1,
            )
        )
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{address_of(listener)}/"
        finally:
            server.should_exit = True
            thread.join()


def _listen(address: str | None, *, has_token: bool) -> socket.socket:
    if address is None:
        with suppress(InputError):
            return bind("127.0.0.1", DEFAULT_PORT, socket.SOCK_STREAM)
        return bind("127.0.0.1", 0, socket.SOCK_STREAM)
    address = f"127.0.0.1:{address}" if address.isdigit() else address
    host, port = host_and_port(address, example=f"127.0.0.1:{DEFAULT_PORT}")
    if not (has_token or is_loopback(host)):
        raise InputError(
            f"a dashboard on {host} can be reached from other machines: set "
            f"CSIWATCH_DASHBOARD_TOKEN to a secret of at least {SHORTEST_TOKEN} characters"
        )
    return bind(host, port, socket.SOCK_STREAM)
