"""What a link, and the home with its rooms, publish and obey."""

import json
import math
import re
import secrets
import time
from collections.abc import Sequence

from paho.mqtt.client import Client

from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.home.room import WatchedRoom
from csiwatch.live.hub import Hub
from csiwatch.live.outputs.log import EventLog
from csiwatch.live.outputs.mqtt import discovery
from csiwatch.live.outputs.mqtt.broker import Broker, confirm
from csiwatch.live.outputs.mqtt.discovery import HEALTH_EVERY_S, Payload
from csiwatch.live.outputs.mqtt.publisher import Publisher
from csiwatch.live.outputs.mqtt.topics import Topics, resident_id
from csiwatch.live.outputs.outbox import CAPACITY, Outbox
from csiwatch.methods import Mode

UNNOTICED_ABSENCE_S = 120.0
"""Home Assistant may have been away this long before the broker said so."""
RESTART_S = 3600.0
"""If Home Assistant appears this soon after we connected, it has been away all that time."""
NEXT_ALERT_S = 1.5
"""The notifying automation ignores messages for a second after it has confirmed one."""
REPEAT_ALERT_S = (5.0, 60.0)
STALE_ALERT_S = 7 * 86_400.0
CLOCK_SET_S = 3600.0
"""No alarm counts as stale this soon after the start, when the date may still be wrong."""

_MODES: dict[str, Mode] = {"DISARM": "off", "ARM_HOME": "home", "ARM_AWAY": "away"}


def publishers(hub: Hub, log: EventLog | None) -> list[Publisher]:
    config = hub.config
    broker = Broker(config.mqtt or "", config.mqtt_ca)
    for name in (config.discovery_prefix, config.birth_topic):
        if not re.fullmatch(r"[^#+\0]{1,200}", name):
            raise InputError(f"{name!r} cannot be an MQTT topic")
    links = [LinkPublisher(broker, hub, link.name, log) for link in config.links]
    return [*links, HomePublisher(broker, hub, log)]


class LinkPublisher(Publisher):
    """Its motion and health are its own; occupancy and the last walker are those of its room."""

    def __init__(self, broker: Broker, hub: Hub, link: str, log: EventLog | None) -> None:
        topics = Topics.of_link(link, hub.config.discovery_prefix)
        super().__init__(broker, hub, link, topics, Outbox(f"mqtt/{link}", log))
        self._link, self._room = hub.links[link], hub.home.house.room_of[link]
        self._is_room = self._room.name not in hub.config.rooms
        self._motions = self._motions_told = 0
        self._health_at = -math.inf
        self._sent_alerts: dict[str, tuple[float, Event]] = {}
        self._absent_since, self._connected_at = math.inf, -math.inf

    def offer(self, event: Event) -> bool:
        """Only walks are queued. Of everything else, the present state is all that counts."""
        if event.link != self._name:
            return False
        self._motions += event.kind == "motion_start"
        return event.kind == "walk"

    def concerns(self, event: Event) -> bool:
        is_of_room = event.kind in ("presence", "walk") and event.link in self._room.links
        return is_of_room or event.link == self._name

    def announcements(self) -> dict[str, Payload]:
        topics, self._health_at = self._topics, -math.inf
        found = {
            topics.announcement: discovery.link_device(topics, self._name, is_room=self._is_room)
        }
        if self._hub.config.breathing_rate:
            found[topics.announcement_of("sensor", "breathing")] = discovery.breathing_sensor(
                topics, self._name
            )
        return found

    def states(self) -> dict[str, str]:
        state, told, self._motions_told = self._link.state, self._motions_told, self._motions
        return _place_states(
            self._hub,
            self._room,
            [self._name],
            is_moving=state == "motion" or self._motions_told > told,
            is_watched=state in ("still", "motion"),
            with_hold=self._is_room,
        )

    def send_news(self, client: Client) -> None:
        now = time.monotonic()
        # Each message is a row in Home Assistant's database, so a still link says little.
        if now - self._health_at > (1.0 if self._link.state == "motion" else HEALTH_EVERY_S):
            self._health_at = now
            client.publish(self._topics / "health", json.dumps(self._link.health()))
            if self._hub.config.breathing_rate:
                rate = self._link.pipeline.breaths_per_min
                client.publish(self._topics / "breathing_rate", str(rate and round(rate, 1)))
        # Home Assistant's birth can interrupt this, and then it must subscribe anew.
        while self._announced is not None and (walk := self.outbox.first()):
            if walk.is_alert:
                self._sent_alerts[walk.id] = time.monotonic(), walk
                self._forget_old_alerts()
            payload = json.dumps({"event_type": walk.verdict, **walk.as_dict()})
            confirm(client, client.publish(self._topics / "walk", payload, qos=1))
            self.outbox.done(walk, was_heard=self._absent_since == math.inf)

    def _forget_old_alerts(self) -> None:
        """Those that no return of Home Assistant would bring again."""
        oldest = min(self._absent_since, time.monotonic() - RESTART_S) - UNNOTICED_ABSENCE_S
        kept = [it for it in self._sent_alerts.items() if it[1][0] > oldest]
        self._sent_alerts = dict(kept[-CAPACITY:])

    def obey(self, command: list[str], payload: str) -> None:
        name = self._room.name if command == ["hold_s"] else self._name
        self._hub.home.adjust(command[0], name, float(payload))

    def note_connection(self) -> None:
        self._connected_at = time.monotonic()

    def note_home_assistant(self, *, is_online: bool, is_news: bool) -> None:
        """Walks are not retained, so alerts that it may have missed are sent again."""
        away_since = min(self._absent_since, time.monotonic())
        if not is_online:
            self._absent_since = away_since
            if is_news:
                self._connected_at = -math.inf  # it was here until now
        elif is_news:
            # Its departure goes unheard when it restarts along with the broker.
            if time.monotonic() - self._connected_at < RESTART_S:
                away_since = min(away_since, self._connected_at)
            for sent_at, alert in self._sent_alerts.values():
                if sent_at > away_since - UNNOTICED_ABSENCE_S and alert not in self.outbox:
                    self.outbox.add(alert)
            self._sent_alerts.clear()
            self._absent_since, self._connected_at = math.inf, -math.inf


class HomePublisher(Publisher):
    """The alarm, the rooms of several links, and who is at home.

    The oldest alarm stays retained under `alert` until whoever notifies writes `done ID` there.
    A command that weakens the alarm needs the present token, which serves once.
    """

    def __init__(self, broker: Broker, hub: Hub, log: EventLog | None) -> None:
        name = hub.config.name
        topics = Topics.of_home(name, hub.config.discovery_prefix)
        super().__init__(broker, hub, name, topics, Outbox(f"mqtt/_home/{name}", log))
        self._house = hub.home.house
        self._rooms = {name: self._house.rooms[name] for name in hub.config.rooms}
        self._spells_told = dict.fromkeys(self._rooms, 0)
        self._token, self._started_at = "", time.monotonic()
        self._next_alert_at, self._repeat_at, self._repeat_s = 0.0, math.inf, REPEAT_ALERT_S[0]

    @property
    def unsent(self) -> int:
        """One that the broker retains is not lost if nobody confirms it."""
        is_retained = self._retained.get(self._topics / "alert", "").startswith("{")
        return 0 if is_retained and not self.trouble.message else len(self.outbox)

    def offer(self, event: Event) -> bool:
        return event.kind == "alarm"

    def concerns(self, event: Event) -> bool:
        return True

    def announcements(self) -> dict[str, Payload]:
        topics, has_site = self._topics, self._hub.residents is not None
        found = {topics.announcement: discovery.home_device(topics, self._name, has_site=has_site)}
        for room in self._rooms:
            found[topics.announcement_of("device", room)] = discovery.room_device(topics, room)
        for name in self._hub.names():
            topic = topics.announcement_of("switch", resident_id(name))
            found[topic] = discovery.at_home_switch(topics, self._name, name)
        return found

    def states(self) -> dict[str, str]:
        alarm = self._house.alarm
        unwatched = [name for name, room in self._house.rooms.items() if not room.is_watched]
        details = {
            "token": self._token,
            "mode": alarm.mode,
            "room": alarm.cause and alarm.cause.room,
        }
        return {
            "alarm/details": json.dumps(details),
            "alarm": alarm.state,
            "alert": self._alert(),
            "watching/details": json.dumps({"unwatched": unwatched}),
            "watching": _switched(not unwatched),
            **self._room_states(),
            **self._household_states(),
        }

    def obey(self, command: list[str], payload: str) -> None:
        residents = self._hub.residents
        match command:
            case ["alarm"]:
                action, _, token = payload.partition(" ")
                is_current = secrets.compare_digest(token.encode(), self._token.encode())
                if action not in _MODES or not (is_current or payload == "ARM_AWAY"):
                    raise InputError("the alarm takes DISARM, ARM_HOME or ARM_AWAY and its token")
                self._renew_token()
                self._hub.home.set_mode(_MODES[action])
            case ["rooms", room, setting]:
                self._hub.home.adjust(setting, room, float(payload), of_room=True)
            case ["guests"] if residents and payload in ("ON", "OFF"):
                residents.site.set_guests(payload == "ON")
                residents.refresh()
            case ["at_home", id] if residents and payload in ("ON", "OFF"):
                for name in (name for name in residents.names if resident_id(name) == id):
                    residents.site.set_home(name, payload == "ON")
                residents.refresh()
            case _:
                raise InputError("there is no such command")

    def hear(self, leaf: str, payload: str) -> None:
        if leaf == "alert" and (alert := self.outbox.first()) and payload == f"done {alert.id}":
            self.outbox.done(alert)
            self._next_alert_at = time.monotonic() + NEXT_ALERT_S
            self._repeat_at, self._repeat_s = math.inf, REPEAT_ALERT_S[0]

    def note_connection(self) -> None:
        self._renew_token()

    def note_home_assistant(self, *, is_online: bool, is_news: bool) -> None:
        self._repeat_s = REPEAT_ALERT_S[0]
        self._repeat_at = min(self._repeat_at, time.monotonic() + self._repeat_s)
        if not is_online:  # a command that waited in it while it was cut off is stale
            self._renew_token()

    def _renew_token(self) -> None:
        self._token = secrets.token_hex(8)

    def _alert(self) -> str:
        now = time.monotonic()
        oldest = time.time() - STALE_ALERT_S if now > self._started_at + CLOCK_SET_S else -math.inf
        while (alert := self.outbox.first()) and alert.unix < oldest:
            self.outbox.done(alert)
        if not alert or now < self._next_alert_at:
            self._repeat_at = math.inf
            return "none"
        if now >= self._repeat_at:
            self._resend(self._topics / "alert")
            self._repeat_at, self._repeat_s = math.inf, min(2 * self._repeat_s, REPEAT_ALERT_S[1])
        self._repeat_at = min(self._repeat_at, now + self._repeat_s)
        return json.dumps({**alert.as_dict(), "message": alert.notification})

    def _room_states(self) -> dict[str, str]:
        states: dict[str, str] = {}
        for name, room in self._rooms.items():
            told, self._spells_told[name] = self._spells_told[name], room.spells
            leaves = _place_states(
                self._hub,
                room,
                room.links,
                is_moving=bool(room.moving) or self._spells_told[name] > told,
                is_watched=room.is_watched,
                with_hold=True,
            )
            leaves["links"] = json.dumps({"down": room.down})
            states |= {f"rooms/{name}/{leaf}": value for leaf, value in leaves.items()}
        return states

    def _household_states(self) -> dict[str, str]:
        if not (residents := self._hub.residents):
            return {}
        told = residents.at_home
        states = {"guests": _switched(told.guests)}
        for name in self._announced or ():
            is_home = "None" if name in told.untold else _switched(name in told.names)
            payload = json.dumps({"at_home": is_home, "resident": name})
            states[f"at_home/{resident_id(name)}"] = payload
        return states


def _place_states(
    hub: Hub,
    room: WatchedRoom,
    links: Sequence[str],
    *,
    is_moving: bool,
    is_watched: bool,
    with_hold: bool,
) -> dict[str, str]:
    """`signal` is on only while the others are true."""
    home, walk = hub.home, room.last_walk and room.last_walk.naming_only(hub.names())
    sensed = {
        "motion": _switched(is_moving),
        "occupancy": _switched(is_moving or room.occupancy.is_occupied(home.now())),
        "presence": "None" if room.presence == "unknown" else room.presence,
    }
    signal = {"signal": _switched(is_watched)}
    states = sensed | signal if is_watched else signal | sensed
    states["last_walker"] = (
        walk and (walk.person if walk.verdict == "resident" else walk.verdict)
    ) or "None"
    states["sensitivity"] = f"{max(home.values[f'sensitivity/{link}'] for link in links):g}"
    if with_hold:
        states["hold_s"] = f"{home.values[f'hold_s/{room.name}']:g}"
    return states


def _switched(is_on: bool) -> str:
    return "ON" if is_on else "OFF"
