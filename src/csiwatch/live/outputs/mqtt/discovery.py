"""The messages that announce links, rooms, the alarm and residents to Home Assistant.

One unknown key outside `components` would make Home Assistant ignore a whole device.
"""

from typing import Any

from csiwatch import __version__
from csiwatch.live.home import RANGES
from csiwatch.live.outputs.mqtt.topics import Topics, resident_id

HEALTH_EVERY_S = 10.0
_ORIGIN = {"name": "csiwatch", "sw_version": __version__}

Payload = dict[str, Any]


class _Entities:
    """Collects the entities whose topics lie under `folder` in those of a device."""

    def __init__(self, topics: Topics, folder: str = "") -> None:
        self.components: Payload = {}
        self._topics, self._folder = topics, folder
        self._id = "_".join([topics.id, *folder.split("/")[:-1]])

    def topic(self, leaf: str) -> str:
        return self._topics / f"{self._folder}{leaf}"

    def add(self, key: str, platform: str, leaf: str = "", **settings: Any) -> Payload:
        entity = self.components[key] = {
            "platform": platform,
            "unique_id": f"{self._id}_{key}",
            "name": key.replace("_", " ").capitalize(),
            "state_topic": self.topic(leaf or key),
            "availability": [{"topic": self._topics / "status"}],
            **settings,
        }
        return entity

    def add_sensing(self, key: str, platform: str, **settings: Any) -> Payload:
        """Without a signal it is unavailable: "off" would say that the room is quiet."""
        entity = self.add(key, platform, availability_mode="all", **settings)
        payloads = {"payload_available": "ON", "payload_not_available": "OFF"}
        entity["availability"].append({"topic": self.topic("signal"), **payloads})
        return entity

    def add_number(self, setting: str, name: str, **settings: Any) -> None:
        low, high = RANGES[setting]
        command = self._topics / f"set/{self._folder}{setting}"
        limits: Payload = {"min": low, "max": high, "mode": "box", "entity_category": "config"}
        self.add(setting, "number", name=name, command_topic=command, **limits, **settings)

    def add_place(self, *, with_hold: bool) -> None:
        """What a link and a room both have."""
        self.add_sensing("motion", "binary_sensor", device_class="motion")
        self.add_sensing("occupancy", "binary_sensor", device_class="occupancy")
        states = ["moving", "still", "empty"]
        self.add_sensing("presence", "sensor", device_class="enum", options=states)
        self.add("last_walker", "sensor", icon="mdi:walk")
        self.add_number("sensitivity", "Sensitivity", step=0.1)
        if with_hold:
            self.add_number("hold_s", "Hold time", unit_of_measurement="s")

    def device(self, name: str, model: str) -> Payload:
        about = {"name": name, "model": model, "sw_version": __version__}
        device = {"identifiers": [self._id], **about}
        return {"device": device, "origin": _ORIGIN, "qos": 1, "components": self.components}

    def alone(self, entity: Payload, device: str) -> Payload:
        """The announcement of one entity of this device."""
        settings = {key: value for key, value in entity.items() if key != "platform"}
        about = {"identifiers": [self._id], "name": device}
        return {**settings, "device": about, "origin": _ORIGIN, "qos": 1}


def link_device(topics: Topics, link: str, *, is_room: bool) -> Payload:
    entities = _Entities(topics)
    entities.add_place(with_hold=is_room)
    verdicts = ["resident", "stranger", "undecided"]
    entities.add("walk", "event", device_class="motion", event_types=verdicts)
    entities.add(
        "signal", "binary_sensor", device_class="connectivity", entity_category="diagnostic"
    )
    problem = "{{ (value_json.problems | first | default('none'))[:255] }}"
    entities.add(
        "problem", "sensor", "health", value_template=problem, entity_category="diagnostic"
    )
    for key, field, kind, unit in (
        ("score", "score", None, None),
        ("packet_rate", "packet_rate", "frequency", "Hz"),
        ("signal_strength", "rssi", "signal_strength", "dBm"),
        ("dropped_packets", "dropped", None, None),
    ):
        entities.add(
            key,
            "sensor",
            "health",
            value_template=f"{{{{ value_json.{field} }}}}",
            entity_category="diagnostic",
            expire_after=round(6 * HEALTH_EVERY_S),
            state_class="measurement",
            **({"device_class": kind, "unit_of_measurement": unit} if kind else {}),
        )
    return entities.device(_title(link), "Wi-Fi CSI link")


def breathing_sensor(topics: Topics, link: str) -> Payload:
    entities = _Entities(topics)
    sensor = entities.add_sensing(
        "breathing_rate",
        "sensor",
        unit_of_measurement="breaths/min",
        expire_after=round(6 * HEALTH_EVERY_S),
        icon="mdi:lungs",
    )
    return entities.alone(sensor, _title(link))


def room_device(topics: Topics, room: str) -> Payload:
    entities = _Entities(topics, f"rooms/{room}/")
    entities.add_place(with_hold=True)
    down = entities.topic("links")
    entities.add(
        "watched",
        "binary_sensor",
        "signal",
        device_class="connectivity",
        json_attributes_topic=down,
    )
    return entities.device(_title(room), "Room")


def home_device(topics: Topics, name: str, *, has_site: bool) -> Payload:
    entities = _Entities(topics)
    entities.add(
        "alarm",
        "alarm_control_panel",
        supported_features=["arm_home", "arm_away"],
        code_arm_required=False,
        command_topic=topics / "set/alarm",
        command_template="{{ action }} {{ this.attributes.token }}",
        json_attributes_topic=topics / "alarm/details",
    )
    unwatched = topics / "watching/details"
    entities.add(
        "watching", "binary_sensor", device_class="connectivity", json_attributes_topic=unwatched
    )
    if has_site:
        entities.add(
            "guests", "switch", command_topic=topics / "set/guests", icon="mdi:account-plus"
        )
    return entities.device(_home_title(name), "Alarm")


def at_home_switch(topics: Topics, monitor: str, name: str) -> Payload:
    entities, leaf = _Entities(topics), f"at_home/{resident_id(name)}"
    switch = entities.add(
        leaf.replace("/", "_"),
        "switch",
        leaf,
        name=f"{name} at home",
        value_template="{{ value_json.at_home }}",
        json_attributes_topic=topics / leaf,
        command_topic=topics / f"set/{leaf}",
        icon="mdi:home-account",
    )
    return entities.alone(switch, _home_title(monitor))


def _home_title(name: str) -> str:
    return "csiwatch" if name == "home" else f"csiwatch {name}"


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()
