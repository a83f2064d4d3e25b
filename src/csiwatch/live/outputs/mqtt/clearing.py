"""Taking back what a broker retains."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from paho.mqtt.client import MQTTMessage

from csiwatch.live.config import Config
from csiwatch.live.outputs.mqtt.broker import Broker, confirm, run_until
from csiwatch.live.outputs.mqtt.topics import Topics, resident_id
from csiwatch.site import monitors
from csiwatch.site.database import transaction
from csiwatch.site.names import name_key


def remove_devices(config: Config) -> None:
    """Clear all that is retained of this monitor, which removes it from Home Assistant."""
    links = [link.name for link in config.links]
    devices = _devices(config.name, links, config.discovery_prefix)
    _clear(Broker(config.mqtt or "", config.mqtt_ca), devices, lambda message: True)


def clear_name(site: Path, name: str) -> bool:
    """Clear a name from the brokers that the site's monitors used. False if there are none."""

    def holds_name(message: MQTTMessage) -> bool:
        text = message.payload.decode(errors="replace")
        is_walker = message.topic.endswith("/last_walker") and name_key(text) == name_key(name)
        return is_walker or resident_id(name) in message.topic

    with transaction(site) as database:
        brokers = {key: it.broker for key, it in monitors.load(database).items() if it.broker}
    for key, broker in brokers.items():
        monitor = key.removesuffix(monitors.OF_REPLAYS)
        devices = _devices(monitor, broker.links, broker.discovery_prefix)
        _clear(Broker(broker.url, broker.ca), devices, holds_name)
    return bool(brokers)


def _devices(name: str, links: Sequence[str], prefix: str) -> list[Topics]:
    return [Topics.of_home(name, prefix), *(Topics.of_link(link, prefix) for link in links)]


def _clear(broker: Broker, devices: list[Topics], is_wanted: Callable[[MQTTMessage], bool]) -> None:
    heard: list[MQTTMessage] = []
    marker = devices[0] / f"clearing/{secrets.token_hex(4)}"
    with broker.connect() as client:
        client.on_message = lambda client, userdata, message: heard.append(message)
        client.subscribe([(topic, 0) for device in devices for topic in device.filters])
        client.publish(marker, "end")  # it comes back after all that is retained
        run_until(client, lambda: any(message.topic == marker for message in heard))
        for topic in [message.topic for message in heard if message.retain and is_wanted(message)]:
            confirm(client, client.publish(topic, b"", qos=1, retain=True))
