"""A link as a Home Assistant device: its topics and its discovery message."""

from typing import Any

from csiwatch import __version__

VERDICTS = ("resident", "stranger", "undecided")
RETAINED = ("status", "signal", "motion", "occupancy", "last_walker")
HEALTH_EVERY_S = 10.0


def topic(link: str, leaf: str) -> str:
    return f"csiwatch/{link}/{leaf}"


def discovery_topic(prefix: str, link: str) -> str:
    return f"{prefix}/device/csiwatch_{link}/config"


def discovery(link: str) -> dict[str, Any]:
    """One unknown key outside `components` would make Home Assistant ignore all of this."""

    def entity(key: str, platform: str, leaf: str = "", **settings: Any) -> dict[str, Any]:
        return {
            key: {
                "platform": platform,
                "unique_id": f"csiwatch_{link}_{key}",
                "name": key.replace("_", " ").capitalize(),
                "state_topic": topic(link, leaf or key),
                "availability": [running],
                **settings,
            }
        }

    def gauge(key: str, field: str, **settings: Any) -> dict[str, Any]:
        return entity(
            key,
            "sensor",
            "health",
            value_template=f"{{{{ value_json.{field} }}}}",
            entity_category="diagnostic",
            expire_after=round(6 * HEALTH_EVERY_S),
            state_class="measurement",
            **settings,
        )

    running = {"topic": topic(link, "status")}
    # Without a signal these are unavailable: "off" would say that the room is quiet.
    hearing = {"topic": topic(link, "signal"), "payload_available": "ON"}
    hearing["payload_not_available"] = "OFF"
    sensing: dict[str, Any] = {"availability": [running, hearing], "availability_mode": "all"}
    return {
        "device": {
            "identifiers": [f"csiwatch_{link}"],
            "name": link.replace("_", " ").capitalize(),
            "model": "Wi-Fi CSI link",
            "sw_version": __version__,
        },
        "origin": {"name": "csiwatch", "sw_version": __version__},
        "qos": 1,
        "components": {
            **entity("motion", "binary_sensor", device_class="motion", **sensing),
            **entity("occupancy", "binary_sensor", device_class="occupancy", **sensing),
            **entity("walk", "event", device_class="motion", event_types=list(VERDICTS)),
            **entity("last_walker", "sensor", icon="mdi:walk"),
            **entity(
                "signal", "binary_sensor", device_class="connectivity", entity_category="diagnostic"
            ),
            **gauge(
                "packet_rate", "packet_rate", device_class="frequency", unit_of_measurement="Hz"
            ),
            **gauge(
                "signal_strength", "rssi", device_class="signal_strength", unit_of_measurement="dBm"
            ),
            **gauge("dropped_packets", "dropped"),
        },
    }
