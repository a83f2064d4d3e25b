"""One device's connection to the broker, which a subclass fills with its messages."""

import json
import socket
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from threading import Event as Flag
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from csiwatch.errors import CsiwatchError
from csiwatch.events import Event
from csiwatch.live.hub import Hub
from csiwatch.live.outputs.mqtt.broker import ANSWER_S, Broker, BrokerError, confirm, exchange
from csiwatch.live.outputs.mqtt.discovery import Payload
from csiwatch.live.outputs.mqtt.topics import Topics
from csiwatch.live.outputs.outbox import Outbox
from csiwatch.live.outputs.retrying import retry_delays
from csiwatch.live.trouble import Trouble, logger

CLAIM_S = 0.5
"""How long an older monitor gets to say that it has this name."""
SUBSCRIBE_S = 1.5
"""Home Assistant needs a moment to subscribe after an announcement. Events wait that long."""


class Publisher(ABC):
    """Each device has a connection of its own, because a connection has only one last will."""

    review_every_s = 0.5
    """For states that change without an event, such as an occupancy whose hold time ends."""

    def __init__(self, broker: Broker, hub: Hub, name: str, topics: Topics, outbox: Outbox) -> None:
        self.outbox, self.trouble = outbox, Trouble(f"{name}: MQTT")
        self._broker, self._hub, self._name, self._topics = broker, hub, name, topics
        self._claim = f"{time.time():017.6f} {hub.run_id}"  # the older sorts first
        self._is_taken = False
        self._retained: dict[str, str] = {}
        self._announced: frozenset[str] | None = None
        self._announcements: dict[str, str] = {}
        self._announced_at = 0.0
        self._ringer: socket.socket | None = None

    @property
    def unsent(self) -> int:
        return len(self.outbox)

    @abstractmethod
    def offer(self, event: Event) -> bool: ...

    @abstractmethod
    def concerns(self, event: Event) -> bool:
        """Whether an event may have changed what this device says."""

    @abstractmethod
    def announcements(self) -> dict[str, Payload]:
        """By topic. They may change with the residents."""

    @abstractmethod
    def states(self) -> dict[str, str]:
        """What the broker is to retain, by leaf, in the order of sending."""

    def send_news(self, client: Client) -> None:  # noqa: B027
        """Send what is not retained."""

    @abstractmethod
    def obey(self, command: list[str], payload: str) -> None:
        """A message under `set/`. May raise `ValueError`."""

    def hear(self, leaf: str, payload: str) -> None:  # noqa: B027
        """Any message under the device's topics."""

    def note_connection(self) -> None:  # noqa: B027
        """A new connection to the broker has begun."""

    def note_home_assistant(self, *, is_online: bool, is_news: bool) -> None:  # noqa: B027
        """Its status, which is no news if the broker retained it."""

    def wake(self, event: Event) -> None:
        if self._ringer and self.concerns(event):
            with suppress(OSError):  # it has been rung often enough, or the run is over
                self._ringer.send(b"!")

    def run(self, stop: Flag) -> None:
        bell, ringer = socket.socketpair()
        with bell, ringer:
            bell.setblocking(False)
            ringer.setblocking(False)
            self._ringer = ringer
            self._keep_connected(stop, bell)

    def _keep_connected(self, stop: Flag, bell: socket.socket) -> None:
        delays = retry_delays()
        while True:
            began = time.monotonic()
            try:
                with self._broker.connect(self._topics / "status") as client:
                    self._serve(client, stop, bell)
                if self._is_taken:
                    self.trouble.report("another csiwatch has this name on the broker: rename one")
            except BrokerError as error:
                self.trouble.report(error)
            if time.monotonic() - began > 2 * ANSWER_S:
                delays = retry_delays()
            if stop.wait(next(delays)):
                return

    def _serve(self, client: Client, stop: Flag, bell: socket.socket) -> None:
        self._is_taken, self._retained, self._announced = False, {}, None
        self.note_connection()
        client.on_message = self._on_message
        client.subscribe([(it, 1) for it in (self._hub.config.birth_topic, *self._topics.filters)])
        confirm(client, client.publish(self._topics / "claim", self._claim, qos=1))
        deadline = time.monotonic() + CLAIM_S
        while time.monotonic() < deadline:
            exchange(client)
        while not self._is_taken:
            self.trouble.clear()
            is_last = stop.is_set()
            self._update(client)
            if is_last:
                confirm(client, client.publish(self._topics / "status", "offline", 1, True))
                return
            exchange(client, self.review_every_s, bell)
            with suppress(BlockingIOError):
                bell.recv(4096)

    def _update(self, client: Client) -> None:
        if self._announced != (names := self._hub.names()):
            self._announced, self._announced_at = names, time.monotonic()
            self._announcements = {at: json.dumps(it) for at, it in self.announcements().items()}
        # `online` comes last, so that no stale state ever shows.
        states = self.states() | {"status": "online"}
        wanted = self._announcements | {self._topics / leaf: it for leaf, it in states.items()}
        for topic in self._retained.keys() - wanted:  # such as a forgotten resident's switch
            del self._retained[topic]
            client.publish(topic, b"", qos=1, retain=True)
        for topic, value in wanted.items():
            if self._retained.get(topic) != value:
                self._retained[topic] = value
                client.publish(topic, value, qos=1, retain=True)
        if time.monotonic() - self._announced_at > SUBSCRIBE_S:
            self.send_news(client)

    def _resend(self, *topics: str) -> None:
        self._retained |= dict.fromkeys(topics, "")

    def _on_message(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        payload = message.payload.decode(errors="replace")
        if message.topic == self._hub.config.birth_topic:
            self.note_home_assistant(is_online=payload == "online", is_news=not message.retain)
            if payload == "online" and not message.retain:
                self._announced = None
                self._resend(*self._retained)
            return
        leaf = message.topic.removeprefix(self._topics / "")
        self.hear(leaf, payload)
        if message.retain:  # left by an earlier run, or a command that must not act twice
            self._resend(message.topic)
        elif leaf == "claim" and payload != self._claim:
            self._is_taken |= payload < self._claim
            if not self._is_taken:
                client.publish(message.topic, self._claim, qos=1)
        elif leaf == "status" and payload == "offline":  # the late will of an earlier connection
            self._resend(message.topic)
        elif leaf.startswith("set/") and payload:
            try:
                self.obey(leaf.split("/")[1:], payload)
            except (CsiwatchError, OSError, ValueError) as error:
                logger.warning(f"{self._name}: a command was refused: {str(error)[:200]!a}")
