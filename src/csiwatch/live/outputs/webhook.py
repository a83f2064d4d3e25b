"""Events as HTTP POSTs. The URL is a secret, so no message shows any of it."""

import re
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Event as Flag
from urllib.parse import urlsplit

from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.outputs.retrying import cause_of, retry_delays
from csiwatch.live.trouble import Trouble

TIMEOUT_S = 10.0
_NTFY_PRIORITIES = {"alarm": "urgent", "blind": "high", "watched": "low"}
_CONNECTIONS: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}


class Webhook:
    """Uses `http.client`, which neither follows redirects nor looks for proxies."""

    def __init__(
        self, url: str, outbox: Outbox, *, token: str | None = None, ntfy: bool = False
    ) -> None:
        self.outbox, self.trouble = outbox, Trouble("webhook")
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
            self._host.encode("idna")
            self._kind = _CONNECTIONS[parts.scheme]
        except (ValueError, KeyError):
            self._host = ""
        if not self._host or not re.fullmatch("[!-~]+", url):
            raise InputError("the webhook must be an http:// or https:// URL, in ASCII, unspaced")
        if parts.username is not None:
            raise InputError("the webhook's URL must hold no login: use CSIWATCH_WEBHOOK_TOKEN")
        if token and not re.fullmatch("[!-~]+", token):
            raise InputError("the webhook's token must be ASCII, without spaces")
        self._target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._ntfy = ntfy
        self._headers = {
            "Content-Type": "text/plain" if ntfy else "application/json",
            "User-Agent": "csiwatch",
        }
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def offer(self, event: Event) -> bool:
        return not self._ntfy or event.notification is not None

    def wake(self, event: Event) -> None:
        """The outbox does that."""

    @property
    def unsent(self) -> int:
        return len(self.outbox)

    def run(self, stop: Flag) -> None:
        delays = retry_delays()
        while not stop.is_set():
            if event := self.outbox.first(wait_s=0.2):
                if not self.offer(event):  # left by a run with another format
                    self.outbox.done(event)
                elif self._deliver(event):
                    delays = retry_delays()
                else:
                    stop.wait(next(delays))

    def _deliver(self, event: Event) -> bool:
        """Whether the next event can follow at once."""
        try:
            status = self._post(event)
        except (OSError, HTTPException) as error:
            self.trouble.report(cause_of(error))
            return False
        if status < 300:
            self.trouble.clear()
        else:
            self.trouble.report(f"the receiver answered with status {status}")
            if status >= 500 or status in (408, 429):
                return False
            # A refusal may be of this event alone, so it must not hold up the others.
            if event.is_alert:
                self.outbox.postpone(event)
                return True
        self.outbox.done(event)
        return True

    def _post(self, event: Event) -> int:
        body, headers = event.as_json(), self._headers
        if self._ntfy:
            body = f"{event.notification} ({datetime.fromtimestamp(event.unix):%a %H:%M})"
            headers = headers | {"Title": "csiwatch", "Priority": _NTFY_PRIORITIES[event.kind]}
        port = self._port or self._kind.default_port
        with closing(self._kind(self._host, port, timeout=TIMEOUT_S)) as connection:
            connection.request("POST", self._target, body.encode(), headers)
            return connection.getresponse().status
