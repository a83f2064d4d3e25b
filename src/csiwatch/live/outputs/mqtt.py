"""Publishes a link to an MQTT broker, in the way that Home Assistant expects."""

import json
import math
import re
import ssl
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from threading import Event as Flag
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from csiwatch.errors import CsiwatchError, InputError
from csiwatch.events import Event
from csiwatch.home.occupancy import Occupancy
from csiwatch.live.config import Config, secret
from csiwatch.live.link import Link
from csiwatch.live.outputs.home_assistant import (
    HEALTH_EVERY_S,
    RETAINED,
    discovery,
    discovery_topic,
    topic,
)
from csiwatch.live.outputs.outbox import CAPACITY, Outbox, cause_of, retry_delays
from csiwatch.live.trouble import Trouble

KEEPALIVE_S = 20
ANSWER_S = 20.0
SUBSCRIBE_S = 1.5
"""Home Assistant needs a moment to subscribe after an announcement. Walks wait that long."""
UNNOTICED_ABSENCE_S = 120.0
"""Home Assistant may have been away this long before the broker said so."""
RESTART_S = 3600.0
"""If Home Assistant appears this soon after we connected, it has been away all that time."""


class BrokerError(CsiwatchError):
    """The broker cannot be reached, or refuses."""


class Broker:
    """Where the broker is and how to log in."""

    def __init__(self, config: Config) -> None:
        url = config.mqtt or ""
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
        if config.mqtt_ca and parts.scheme != "mqtts":
            raise InputError("mqtt_ca is for TLS: begin the broker's URL with mqtts://")
        for name in (config.discovery_prefix, config.birth_topic):
            if not re.fullmatch(r"[^#+\0]{1,200}", name):
                raise InputError(f"{name!r} cannot be an MQTT topic")
        try:
            is_secure = parts.scheme == "mqtts"
            self._tls = ssl.create_default_context(cafile=config.mqtt_ca) if is_secure else None
        except OSError as error:
            raise InputError(f"{config.mqtt_ca}: cannot be read as PEM certificates") from error

    @contextmanager
    def connect(self, link: str) -> Iterator[Client]:
        """A new client each time, since an old one would first resend its stale states."""
        # With a fixed id the broker ends a half-open connection now, instead of sending its will
        # after the new one has said `online`.
        client = Client(CallbackAPIVersion.VERSION2, f"csiwatch-{link}", reconnect_on_failure=False)
        client.will_set(topic(link, "status"), "offline", qos=1, retain=True)
        client.on_connect = _check_welcome
        if self._user:
            client.username_pw_set(self._user, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        try:
            client.connect(self._host, self._port, KEEPALIVE_S)
            _run_until(client, client.is_connected)
            yield client
            client.disconnect()
        except OSError as error:
            raise BrokerError(cause_of(error)) from error
        finally:
            if connection := client.socket():
                connection.close()


class Publisher:
    """One connection for each link, because a connection has only one last will."""

    def __init__(
        self,
        broker: Broker,
        config: Config,
        link: Link,
        outbox: Outbox,
        residents: Callable[[], Container[str]],
    ) -> None:
        self.outbox, self.trouble = outbox, Trouble(f"{link.name}: MQTT")
        self._broker, self._config, self._link, self._residents = broker, config, link, residents
        self._occupancy = Occupancy(config.occupancy_hold_s)
        self._motions = self._motions_told = 0
        self._last_walk: Event | None = None
        self._told: dict[str, str] = {}
        self._announced_at: float | None = None
        self._health_at = -math.inf
        self._sent_alerts: dict[str, tuple[float, Event]] = {}
        self._absent_since, self._connected_at = math.inf, -math.inf

    def offer(self, event: Event) -> bool:
        """Note an event, and say whether to queue it.

        Only walks are queued. Of everything else, the present state is all that counts.
        """
        if event.link != self._link.name:
            return False
        if event.kind == "motion_start":
            self._motions += 1
        if event.kind == "walk":
            self._last_walk = event
        if event.kind in ("motion_start", "motion_end"):
            self._occupancy.note(
                "moving" if event.kind == "motion_start" else "unknown", time.monotonic()
            )
        return event.kind == "walk"

    def run(self, stop: Flag) -> None:
        delays = retry_delays()
        while True:
            began = time.monotonic()
            try:
                with self._broker.connect(self._link.name) as client:
                    self.trouble.clear()
                    self._serve(client, stop)
            except BrokerError as error:
                self.trouble.report(error)
            if time.monotonic() - began > 2 * ANSWER_S:
                delays = retry_delays()
            if stop.wait(next(delays)):
                return

    def _serve(self, client: Client, stop: Flag) -> None:
        client.on_message = self._hear_home_assistant
        client.subscribe(self._config.birth_topic)
        self._announced_at, self._connected_at = None, time.monotonic()
        while not stop.is_set():
            self._update(client)
            _exchange(client)
        self._update(client)
        _confirm(client, client.publish(topic(self._link.name, "status"), "offline", 1, True))

    def _update(self, client: Client) -> None:
        name, now = self._link.name, time.monotonic()
        if self._announced_at is None:
            self._announced_at, self._health_at, self._told = now, -math.inf, {}
            announcement = discovery_topic(self._config.discovery_prefix, name)
            client.publish(announcement, json.dumps(discovery(name)), qos=1, retain=True)
        subscribed = now - self._announced_at > SUBSCRIBE_S
        for leaf, value in self._states().items():
            if self._told.get(leaf) != value:
                self._told[leaf] = value
                client.publish(topic(name, leaf), value, qos=1, retain=True)
        if subscribed and now - self._health_at > HEALTH_EVERY_S:
            self._health_at = now
            client.publish(topic(name, "health"), json.dumps(self._link.health()))
        # Home Assistant's birth can interrupt this, and then it must subscribe anew.
        while subscribed and self._announced_at is not None and (walk := self.outbox.first()):
            payload = json.dumps({"event_type": walk.verdict, **walk.as_dict()})
            if walk.is_alert:
                self._sent_alerts[walk.id] = time.monotonic(), walk
            if len(self._sent_alerts) > CAPACITY:
                del self._sent_alerts[next(iter(self._sent_alerts))]
            _confirm(client, client.publish(topic(name, "walk"), payload, qos=1))
            self.outbox.done(walk)

    def _states(self) -> dict[str, str]:
        """In the order of sending: `online` comes last, so that no stale state ever shows."""
        state, motions = self._link.state, self._motions
        moving = state == "motion" or motions > self._motions_told
        self._motions_told = motions
        occupied = moving or self._occupancy.is_occupied(time.monotonic())
        walk = self._last_walk and self._last_walk.naming_only(self._residents())
        walker = walk and (walk.verdict if walk.is_alert else walk.person)
        signal = {"signal": "ON" if state in ("still", "motion") else "OFF"}
        sensed = {"motion": "ON" if moving else "OFF", "occupancy": "ON" if occupied else "OFF"}
        ordered = sensed | signal if signal["signal"] == "ON" else signal | sensed
        return ordered | {"last_walker": walker or "None", "status": "online"}

    def _hear_home_assistant(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        """Walks are not retained, so alerts that it may have missed are sent again."""
        away_since = min(self._absent_since, time.monotonic())
        if message.payload != b"online":
            self._absent_since = away_since
            if not message.retain:
                self._connected_at = -math.inf  # it was here until now
        elif not message.retain:
            # Its departure goes unheard when it restarts along with the broker.
            if time.monotonic() - self._connected_at < RESTART_S:
                away_since = min(away_since, self._connected_at)
            for sent_at, alert in self._sent_alerts.values():
                if sent_at > away_since - UNNOTICED_ABSENCE_S:
                    self.outbox.add(alert)
            self._sent_alerts.clear()
            self._absent_since, self._connected_at, self._announced_at = math.inf, -math.inf, None


def remove_devices(config: Config) -> None:
    """Clear all that the broker retains of these links, which removes them from Home Assistant."""
    broker = Broker(config)
    for link in config.links:
        states = [topic(link.name, leaf) for leaf in RETAINED]
        with broker.connect(link.name) as client:
            for name in (discovery_topic(config.discovery_prefix, link.name), *states):
                _confirm(client, client.publish(name, b"", qos=1, retain=True))


def _check_welcome(client: Client, userdata: Any, flags: Any, reason: ReasonCode, _: Any) -> None:
    if reason.is_failure:
        raise BrokerError(f"the broker refuses: {str(reason).lower()}")


def _exchange(client: Client) -> None:
    if client.loop(0.1):
        raise BrokerError("the connection to the broker was lost")


def _run_until(client: Client, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + ANSWER_S
    while not condition():
        if time.monotonic() > deadline:
            raise BrokerError("the broker does not answer")
        _exchange(client)


def _confirm(client: Client, message: MQTTMessageInfo) -> None:
    _run_until(client, lambda: not message.rc and message.is_published())
