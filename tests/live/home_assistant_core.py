"""Runs in Home Assistant's own Python: Core with MQTT and automations, and no front end.

    python home_assistant_core.py CONFIG_FOLDER BROKER_PORT

Prints states and notifications as JSON lines, and takes such lines to set states and call actions.
"""

import asyncio
import json
import logging
import sys

from homeassistant import bootstrap, core, loader
from homeassistant.config import async_hass_config_yaml
from homeassistant.config_entries import ConfigEntries, ConfigEntry
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.setup import async_setup_component

PUSH_S = 0.5


def report(**fields):
    print(json.dumps(fields, default=str), flush=True)


@core.callback
def report_state(event):
    state = event.data["new_state"]
    attributes = dict(state.attributes) if state else {}
    report(entity=event.data["entity_id"], state=state and state.state, attributes=attributes)


async def push(call):
    report(notification=call.data["message"], tag=call.data.get("data", {}).get("tag"))
    await asyncio.sleep(PUSH_S)


def broker_entry(port):
    data = {"broker": "127.0.0.1", "port": port, "protocol": "5"}
    unused = {"options": {}, "unique_id": None, "discovery_keys": {}, "subentries_data": None}
    return ConfigEntry(
        domain="mqtt", title="test", data=data, source="user", version=2, minor_version=1, **unused
    )


async def boot(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    settings = await async_hass_config_yaml(hass)
    hass.config_entries = ConfigEntries(hass, settings)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    hass.bus.async_listen("state_changed", report_state)
    hass.services.async_register("notify", "notify", push)
    await async_process_ha_core_config(hass, settings["homeassistant"])
    for domain in ("homeassistant", "http", "mqtt"):
        assert await async_setup_component(hass, domain, settings), domain
    if not hass.config_entries.async_entries("mqtt"):
        await hass.config_entries.async_add(broker_entry(port))
    assert await async_setup_component(hass, "automation", settings)
    await hass.async_start()
    return hass


async def main(folder, port):
    hass = await boot(folder, port)
    report(started=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        order = json.loads(line)
        if "action" in order:
            await hass.services.async_call(*order.pop("action").split("."), order, blocking=True)
        else:
            hass.states.async_set(order["entity"], order["state"], order["attributes"])
    await hass.async_stop()


logging.basicConfig(level=logging.WARNING)
asyncio.run(main(sys.argv[1], int(sys.argv[2])))
