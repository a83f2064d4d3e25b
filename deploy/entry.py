"""Starts `csiwatch live` in a container: by itself, or as a Home Assistant add-on."""

import json
import os
import sys
from pathlib import Path
from urllib.parse import quote
from urllib.request import Request, urlopen

SETTINGS = Path(os.environ.get("CSIWATCH_CONFIG", "/config/live.toml"))
SITE = os.environ.get("CSIWATCH_SITE", "/data/site")
SUPERVISOR = os.environ.get("CSIWATCH_SUPERVISOR", "http://supervisor")
INGRESS = os.environ.get("CSIWATCH_INGRESS", "172.30.32.2")
DASHBOARD = os.environ.get("CSIWATCH_INGRESS_DASHBOARD", "0.0.0.0:8765")
FIRST_SETTINGS = """\
# The first board that sends to this port. The log lists any others, with the lines that add them.
[links.hall]
source = "udp://0.0.0.0:5005"
"""


def add_on_options(token: str) -> list[str]:
    """The Supervisor knows the broker and a login for it."""
    request = Request(f"{SUPERVISOR}/services/mqtt", headers={"Authorization": f"Bearer {token}"})
    try:
        with urlopen(request, timeout=30) as answer:
            broker = json.load(answer)["data"]
    except OSError as error:
        sys.exit(f"error: Home Assistant names no MQTT broker ({error}): start Mosquitto's add-on")
    os.environ["CSIWATCH_MQTT_PASSWORD"] = broker["password"]
    login = f"{quote(broker['username'], safe='')}@{broker['host']}:{broker['port']}"
    url = f"{'mqtts' if broker['ssl'] else 'mqtt'}://{login}"
    return ["--mqtt", url, "--dashboard", DASHBOARD, "--dashboard-proxy", INGRESS]


def main() -> None:
    if not SETTINGS.exists():
        SETTINGS.parent.mkdir(parents=True, exist_ok=True)
        SETTINGS.write_text(FIRST_SETTINGS)
    options = ["--config", str(SETTINGS), "--site", SITE, *sys.argv[1:]]
    if token := os.environ.pop("SUPERVISOR_TOKEN", None):
        options += add_on_options(token)
    # Events hold names, which `csiwatch forget` could not erase from the container's log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.execv(sys.executable, [sys.executable, "-m", "csiwatch", "live", *options])


if __name__ == "__main__":
    main()
