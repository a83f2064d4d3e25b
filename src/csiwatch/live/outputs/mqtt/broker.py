"""Connections to an MQTT broker."""

import secrets
import select
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.live.environment import secret
from csiwatch.live.outputs.retrying import cause_of

KEEPALIVE_S = 20
ANSWER_S = 20.0


class BrokerError(CsiwatchError):
    """The broker cannot be reached, or refuses."""


class Broker:
    """Where the broker is and how to log in."""

    def __init__(self, url: str, authority: str | Path | None) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            self._port = parts.port or {"mqtt": 1883, "mqtts": 8883}[parts.scheme]
            self._host = (parts.hostname or "").encode("idna").decode()
            valid = self._host and parts.scheme in ("mqtt", "mqtts") and parts.path in ("", "/")
        except (ValueError, KeyError):
            valid = False
        if not valid:
            raise InputError("give the broker as mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS")
        if parts.password is not None:
            raise InputError("the broker's URL must hold no password: use CSIWATCH_MQTT_PASSWORD")
        self._user, self._password = unquote(parts.username or ""), secret("MQTT_PASSWORD")
        if self._password and not self._user:
            raise InputError("there is an MQTT password but no user: write mqtt://USER@HOST")
        if authority and parts.scheme != "mqtts":
            raise InputError("mqtt_ca is for TLS: begin the broker's URL with mqtts://")
        try:
            is_secure = parts.scheme == "mqtts"
            self._tls = ssl.create_default_context(cafile=authority) if is_secure else None
        except OSError as error:
            raise InputError(f"{authority}: cannot be read as PEM certificates") from error

    @contextmanager
    def connect(self, status_topic: str | None = None) -> Iterator[Client]:
        """A new client each time, since an old one would first resend its stale states."""
        name = f"csiwatch-{secrets.token_hex(6)}"
        client = Client(CallbackAPIVersion.VERSION2, name, reconnect_on_failure=False)
        if status_topic:
            client.will_set(status_topic, "offline", qos=1, retain=True)
        client.on_connect = _check_welcome
        if self._user:
            client.username_pw_set(self._user, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        try:
            client.connect(self._host, self._port, KEEPALIVE_S)
            run_until(client, client.is_connected)
            yield client
            client.disconnect()
        except OSError as error:
            raise BrokerError(cause_of(error)) from error
        finally:
            if connection := client.socket():
                connection.close()


def _check_welcome(client: Client, userdata: Any, flags: Any, reason: ReasonCode, _: Any) -> None:
    if reason.is_failure:
        raise BrokerError(f"the broker refuses: {str(reason).lower()}")


def exchange(client: Client, wait_s: float = 0.1, *bells: socket.socket) -> None:
    """Read and write, once the broker is ready for it, a bell is rung or `wait_s` is over."""
    connection = client.socket()
    if connection and not (isinstance(connection, ssl.SSLSocket) and connection.pending()):
        select.select([connection, *bells], [connection] * client.want_write(), [], wait_s)
    if client.loop_read() or client.loop_write() or client.loop_misc():
        raise BrokerError("the connection to the broker was lost")


def run_until(client: Client, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + ANSWER_S
    while not condition():
        if time.monotonic() > deadline:
            raise BrokerError("the broker does not answer")
        exchange(client)


def confirm(client: Client, message: MQTTMessageInfo) -> None:
    run_until(client, lambda: not message.rc and message.is_published())
