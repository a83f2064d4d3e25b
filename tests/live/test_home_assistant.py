"""The blueprints, in a real Home Assistant Core, with Mosquitto and a `csiwatch live` process."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from csiwatch import Site
from csiwatch.events import Event
from csiwatch.live.outputs.log import EventLog
from csiwatch.site.events import stored_events
from tests.live import parts
from tests.live.parts import eventually, hold_port, process

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".home-assistant/bin/python"
PANEL = "alarm_control_panel.csiwatch_alarm"
QUIET_S = 4.0
"""A second notification would come within this."""


class HomeAssistant:
    def __init__(self, folder, broker):
        if not PYTHON.exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make home-assistant`")
        self._folder, self._broker, self._process = folder, broker, None
        self.states, self.attributes, self.notifications = {}, {}, []
        shutil.copytree(ROOT / "deploy/blueprints", folder / "blueprints/automation/csiwatch")

    def start(self, **blueprints):
        with hold_port() as free:
            http = {"server_host": "127.0.0.1", "server_port": free.getsockname()[1]}
        automations = [
            {"id": name, "use_blueprint": {"path": f"csiwatch/{name}.yaml", "input": inputs}}
            for name, inputs in ({"notify": {}} | blueprints).items()
        ]
        settings = {"homeassistant": {"time_zone": "UTC"}, "http": http, "automation": automations}
        (self._folder / "configuration.yaml").write_text(json.dumps(settings))
        script = Path(__file__).with_name("home_assistant_core.py")
        with (self._folder / "errors.log").open("a") as log:
            self._process = subprocess.Popen(
                [PYTHON, "-I", script, self._folder, str(self._broker.port)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.states, self._started = {}, False
        threading.Thread(target=self._listen, args=[self._process], daemon=True).start()
        eventually(lambda: self._started or self._process.poll() is not None)
        assert self._started, self.errors

    @property
    def errors(self):
        return (self._folder / "errors.log").read_text()

    def _listen(self, child):
        with child.stdout:
            for told in map(json.loads, child.stdout):
                if "entity" in told:
                    self.attributes[told["entity"]] = told["attributes"]
                    self.states[told["entity"]] = told["state"]
                elif "notification" in told:
                    self.notifications.append(told["notification"])
                self._started |= "started" in told

    def order(self, **fields):
        print(json.dumps(fields), file=self._process.stdin, flush=True)

    def until(self, entity, *states):
        eventually(lambda: self.states.get(entity) in states)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process.stdin.close()


class Household:
    """csiwatch with a wireless board in the hall. It sends faster than real time."""

    def __init__(self, folder, broker, site):
        self.site, self._stack, self._config = site, ExitStack(), folder / "live.toml"
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            self._address = free.getsockname()
        self._radio = self._stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._config.write_text(
            f"site = '{site}'\nmqtt = '{broker.url}'\ndashboard = 'off'\n"
            "entry_delay_s = 14\nexit_delay_s = 0.5\n"
            f"[links.door]\nsource = 'udp://127.0.0.1:{self._address[1]}'\nsilence_s = 1000\n"
            "[rooms.hall]\nlinks = ['door']\n"
        )

    def start(self):
        self._child = self._stack.enter_context(process("--config", self._config))
        while b"listening" not in (line := self._child.stderr.readline()):
            assert line

    def walk(self):
        """17 s, with a walk from 5 s to 12 s."""
        for line in parts.capture("esp32", 17).splitlines()[1:]:
            self._radio.sendto(line, self._address)
            time.sleep(0.0005)

    def stored(self, kind):
        return list(stored_events(self.site, kind=kind))

    def kill(self):
        self._child.send_signal(signal.SIGKILL)
        self._child.wait()

    def close(self):
        self._stack.close()


@pytest.fixture
def assistant(tmp_path, broker):
    broker.start()
    assistant = HomeAssistant(tmp_path / "config", broker)
    yield assistant
    assistant.kill()
    assert "Invalid" not in assistant.errors


@pytest.fixture
def household(tmp_path, broker, site):
    household = Household(tmp_path, broker, site)
    yield household
    household.close()


@pytest.mark.parametrize("killed", [None, "csiwatch", "broker", "assistant"])
def test_an_intruder_gives_exactly_one_notification(assistant, household, broker, killed):
    """A program dies while the alarm is pending, and again once the phone has been told."""
    household.start()
    assistant.start()
    assistant.until(PANEL, "armed_home")
    assistant.order(action="alarm_control_panel.alarm_arm_away", entity_id=PANEL)
    assistant.until(PANEL, "armed_away")
    stop, start = {
        None: (lambda: None, lambda: None),
        "csiwatch": (household.kill, household.start),
        "broker": (broker.stop, broker.start),
        "assistant": (assistant.kill, assistant.start),
    }[killed]
    household.walk()
    assistant.until(PANEL, "pending", "triggered")
    stop()
    if killed != "csiwatch":
        eventually(lambda: household.stored("alarm"))
    start()
    eventually(lambda: assistant.notifications)
    if killed == "assistant":  # while it waits for the push service, only the tag can help
        eventually(lambda: not EventLog(household.site).undelivered("mqtt/_home/home"))
    stop()
    start()
    eventually(lambda: not EventLog(household.site).undelivered("mqtt/_home/home"))
    assistant.until(PANEL, "triggered")
    time.sleep(QUIET_S)
    assert [text.partition(" (")[0] for text in assistant.notifications] == [
        "Alarm: motion in hall"
    ]
    assert len(household.stored("alarm")) == 1
    assistant.order(action="alarm_control_panel.alarm_disarm", entity_id=PANEL)
    assistant.until(PANEL, "disarmed")


def test_waiting_alarms_all_arrive_and_a_dead_monitor_is_noticed(assistant, household):
    for number in range(12):
        alarm = Event("alarm", "door", 0, {"room": f"room {number}", "cause": "stranger"})
        EventLog(household.site).add_together([(alarm, ["mqtt/_home/home"])])
    assistant.start(not_watched={"seconds": 1})
    assert eventually(lambda: assistant.notifications) == [
        "Not being watched: csiwatch does not answer"
    ]
    household.start()
    eventually(lambda: len(assistant.notifications) > 12)
    rooms = [text.partition(" (")[0].split()[-1] for text in assistant.notifications[1:]]
    assert rooms == list(map(str, range(12)))


def test_people_arm_it_and_teach_it_and_entities_work_both_ways(assistant, household, cli):
    def move(state):
        assistant.order(entity="person.ada", state=state, attributes={"friendly_name": "Ada Byron"})

    household.start()
    assistant.start(people={"people": ["person.ada"]})
    assistant.until("switch.csiwatch_ada_at_home", "unknown")
    move("home")
    assistant.until("switch.csiwatch_ada_at_home", "on")
    assert Site(household.site).at_home().names == ("Ada",)
    assistant.until("binary_sensor.hall_occupancy", "unavailable")
    household.walk()
    assistant.until("binary_sensor.hall_occupancy", "on")
    assistant.until("sensor.hall_presence", "still")
    assistant.until("sensor.hall_last_walker", "Ada", "undecided")
    eventually(lambda: assistant.states["sensor.door_score"][0].isdigit())
    assistant.until("sensor.door_problem", "none")
    assistant.order(action="number.set_value", entity_id="number.hall_sensitivity", value=2)
    assistant.until("number.door_sensitivity", "2")
    move("not_home")
    assistant.until(PANEL, "armed_away")
    assistant.until("switch.csiwatch_ada_at_home", "off")
    move("home")
    assistant.until(PANEL, "armed_home")

    household.kill()
    assert "broker" in cli("forget", "Ada", "--site", household.site).err
    assistant.until("switch.csiwatch_ada_at_home", None)
