import json
import re
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import csiwatch
from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.live.config import load_config
from csiwatch.live.outputs.mqtt import devices, discovery, publisher
from csiwatch.live.outputs.mqtt.topics import Topics
from tests.live import parts
from tests.live.parts import PATIENCE_S, Feed, eventually, process, program, running, walk_event

HOME = "csiwatch/_home/home"
ANNOUNCEMENT = "homeassistant/device/csiwatch_hall/config"
PACKETS = parts.scene().record()


@pytest.fixture(autouse=True)
def quick_subscriber(monkeypatch):
    monkeypatch.setattr(publisher, "SUBSCRIBE_S", 0.0)
    monkeypatch.setattr(publisher, "CLAIM_S", 0.1)


class Listener:
    """Hears everything on the broker, as Home Assistant would."""

    def __init__(self, client):
        self.client, self.messages = client, []
        client.on_message = lambda client, userdata, message: self.messages.append(message)

    def payloads(self, leaf):
        topic = leaf if "/" in leaf else f"csiwatch/hall/{leaf}"
        return [message.payload.decode() for message in self.messages if message.topic == topic]

    def until(self, **states):
        eventually(lambda: all(self.payloads(leaf)[-1:] == [v] for leaf, v in states.items()))

    def walks(self, count):
        eventually(lambda: len(self.payloads("walk")) >= count)
        return [json.loads(payload) for payload in self.payloads("walk")]

    def say(self, status):
        self.client.publish("homeassistant/status", status, qos=1).wait_for_publish(PATIENCE_S)

    def retained(self):
        self.say("marker")  # retained messages come before anything newer
        eventually(lambda: self.payloads("homeassistant/status"))
        return {message.topic for message in self.messages if message.retain}


@contextmanager
def listening(broker):
    client, subscribed = Client(CallbackAPIVersion.VERSION2), threading.Event()
    listener = Listener(client)
    client.on_subscribe = lambda *arguments: subscribed.set()
    client.connect("127.0.0.1", broker.port)
    client.subscribe("#", qos=1)
    client.loop_start()
    assert subscribed.wait(PATIENCE_S)
    try:
        yield listener
    finally:
        client.disconnect()
        client.loop_stop()


def test_the_announcement_keeps_to_home_assistants_schema():
    payload = discovery.link_device(Topics.of_link("hall", "homeassistant"), "hall", is_room=True)
    assert set(payload) == {"device", "origin", "qos", "components"}
    assert set(payload["device"]) <= {"identifiers", "name", "model", "sw_version"}
    entities = payload["components"]
    assert len({entity["unique_id"] for entity in entities.values()}) == len(entities)
    assert all({"platform", "state_topic", "availability"} <= set(e) for e in entities.values())
    assert entities["walk"]["event_types"] == ["resident", "stranger", "undecided"]
    for key in ("motion", "occupancy"):
        topics = {item["topic"] for item in entities[key]["availability"]}
        assert topics == {"csiwatch/hall/status", "csiwatch/hall/signal"}
        assert entities[key]["availability_mode"] == "all"


def test_states_follow_the_link_and_a_dead_radio_is_unavailable(broker):
    broker.start()
    feed = Feed()
    with listening(broker) as heard:
        with running(feed, mqtt=broker.url) as monitor:
            heard.until(status="online", signal="OFF", motion="OFF", occupancy="OFF")
            order = [m.topic for m in heard.messages if re.search("hall/[^c]|_hall/", m.topic)]
            assert order[0] == ANNOUNCEMENT
            assert order.index("csiwatch/hall/status") > order.index("csiwatch/hall/occupancy")
            feed.send(PACKETS.between(0, 9))
            heard.until(signal="ON", motion="ON", occupancy="ON")
            feed.send(PACKETS.between(9.001, 17))
            heard.until(signal="ON", motion="OFF", occupancy="ON")
            feed.send(None)
            heard.until(signal="OFF")
            monitor.home.take(stranger := walk_event("stranger"))
            monitor.dispatcher.flush()
            assert heard.walks(1) == [
                {"event_type": "stranger", "room": "hall", **stranger.as_dict()}
            ]
            heard.until(last_walker="stranger")
        heard.until(status="offline")
    entities = json.loads(heard.payloads(ANNOUNCEMENT)[0])["components"].values()
    assert {entity["state_topic"] for entity in entities} <= {m.topic for m in heard.messages}
    health = json.loads(heard.payloads("health")[0])
    assert set(re.findall(r"value_json\.(\w+)", json.dumps([*entities]))) <= set(health)


def test_occupancy_follows_presence_and_brief_motion_is_not_missed(broker):
    broker.start()
    feed, evening = Feed(), parts.home().timeline(70, pause_s=(5, 100)).record()
    with listening(broker) as heard, running(feed, mqtt=broker.url):
        heard.until(status="online")
        feed.send(evening.between(0, 17))
        heard.until(presence="still", occupancy="ON", motion="OFF")
        feed.send(evening.between(17.001, 47))
        heard.until(presence="empty", occupancy="OFF")
        assert heard.payloads("motion") == ["OFF", "ON", "OFF"]


@pytest.mark.parametrize("wanted", [False, True])
def test_the_breathing_rate_is_published_only_if_asked_for(broker, wanted):
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url, breathing_rate=wanted):
        eventually(lambda: heard.payloads("health"))
    assert any("breath" in f"{it.topic} {it.payload}" for it in heard.messages) == wanted


def test_no_retained_replayed_or_bare_command_disarms(broker, caplog):
    broker.start()
    with listening(broker) as heard:

        def command(payload, **options):
            heard.client.publish(f"{HOME}/set/alarm", payload, qos=1, **options).wait_for_publish()

        def token():
            return json.loads(heard.payloads(f"{HOME}/alarm/details")[-1])["token"]

        command("DISARM", retain=True)
        with running(Feed(), mqtt=broker.url, mode="away", exit_delay_s=0) as monitor:
            heard.until(**{f"{HOME}/alarm": "armed_away"})
            command(disarm := f"DISARM {token()}")
            heard.until(**{f"{HOME}/alarm": "disarmed"})
            command("ARM_AWAY")
            heard.until(**{f"{HOME}/alarm": "armed_away"})
            for payload in (disarm, "DISARM", "ARM_HOME", "DISARM é"):
                command(payload)
            eventually(lambda: caplog.text.count("a command was refused") == 4)
    assert [event.details["mode"] for event in monitor.seen] == ["off", "away"]


def test_a_second_monitor_of_the_same_name_says_so_and_leaves_the_first_alone(broker, no_farewell):
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url) as first:
        heard.until(status="online")
        with running(Feed(), mqtt=broker.url) as second:
            assert "another csiwatch has this name" in eventually(second.problems)[0]
        assert (first.problems(), heard.payloads("status")) == ([], ["online"])


def test_an_alert_that_home_assistant_missed_outlasts_a_restart(broker, site):
    broker.start()
    with listening(broker) as heard:
        with running(Feed(), mqtt=broker.url, site=site) as monitor:
            heard.until(status="online")
            heard.say("offline")
            eventually(lambda: monitor.dispatcher.receivers[0]._absent_since < float("inf"))
            monitor.publish(stranger := walk_event("stranger"))
            heard.walks(1)
        with running(Feed(), mqtt=broker.url, site=site) as monitor:
            eventually(
                lambda: (
                    len(heard.payloads("walk")) == 2 and not monitor.dispatcher.receivers[0].unsent
                )
            )
            heard.say("online")
            assert heard.walks(3)[2]["id"] == stranger.id


@pytest.mark.parametrize("trusted_after_s", [1000, 0])
def test_a_start_under_a_wrong_clock_gives_up_no_alarm(broker, monkeypatch, trusted_after_s):
    monkeypatch.setattr(devices, "CLOCK_SET_S", trusted_after_s)
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url) as monitor:
        monitor.publish(old := Event("alarm", "hall", 0.0, unix=time.time() - 365 * 86_400))
        monitor.publish(new := Event("alarm", "hall", 0.0))
        (alert, *_) = eventually(
            lambda: [it for it in heard.payloads(f"{HOME}/alert") if "{" in it]
        )
    assert json.loads(alert)["id"] == (old if trusted_after_s else new).id


def test_forget_clears_the_broker_or_says_that_it_could_not(broker, site, cli):
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url, site=site) as monitor:
        monitor.home.take(walk_event("resident", "Ada"))
        monitor.dispatcher.flush()
        heard.until(last_walker="Ada", **{f"{HOME}/status": "online"})
    csiwatch.Site(site).add_residents("Ben")
    assert "cleared from the MQTT broker too" in cli("forget", "ada", "--site", site).err
    with listening(broker) as heard:
        assert heard.retained()
        assert not any(b"Ada" in message.payload for message in heard.messages)
    broker.stop()
    assert "could not be cleared" in cli("forget", "Ben", "--site", site).err


def test_forget_clears_a_link_that_the_settings_no_longer_have(broker, site, cli):
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url, site=site) as monitor:
        monitor.home.take(walk_event("resident", "Ada"))
        monitor.dispatcher.flush()
        heard.until(last_walker="Ada")
    renamed = load_config(["porch=-"], mqtt=broker.url, site=site, dashboard="off")
    with parts.watching(renamed, sources={"porch": Feed()}):
        pass
    assert "cleared from the MQTT broker too" in cli("forget", "Ada", "--site", site).err
    with listening(broker) as heard:
        assert heard.retained()
        assert not any(b"Ada" in message.payload for message in heard.messages)


def test_a_restarted_broker_gets_the_state_and_the_alerts_it_missed(broker, monkeypatch):
    monkeypatch.setattr(
        devices, "UNNOTICED_ABSENCE_S", 0.0
    )  # as if Home Assistant were slow to boot
    broker.start()
    feed = Feed()
    with running(feed, mqtt=broker.url) as monitor:
        with listening(broker) as heard:
            heard.until(status="online")
        broker.stop()
        eventually(monitor.problems)
        feed.send(PACKETS.between(0, 9))
        monitor.until("motion_start")
        monitor.home.take(stranger := walk_event("stranger"))
        monitor.dispatcher.flush()
        broker.start()
        # Home Assistant comes back after the monitor has, and announces itself.
        eventually(lambda: not len(monitor.dispatcher.receivers[0].outbox))
        with listening(broker) as heard:
            heard.until(status="online", motion="ON", last_walker="stranger")
            heard.say("online")
            assert heard.walks(1)[0]["id"] == stranger.id
            assert len(heard.payloads(ANNOUNCEMENT)) == 2
        assert not monitor.problems()


def test_only_alerts_since_home_assistant_left_are_sent_again(broker, monkeypatch):
    monkeypatch.setattr(devices, "UNNOTICED_ABSENCE_S", 0.0)
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url) as monitor:
        monitor.publish(before := walk_event("stranger"))
        heard.walks(1)
        heard.say("offline")
        eventually(lambda: monitor.dispatcher.receivers[0]._absent_since < float("inf"))
        monitor.publish(resident := walk_event("resident", "Ada"))
        monitor.publish(during := walk_event("stranger"))
        heard.walks(3)
        eventually(lambda: len(monitor.dispatcher.receivers[0]._sent_alerts) == 2)
        heard.say("online")
        ids = [walk["id"] for walk in heard.walks(4)]
    assert ids == [before.id, resident.id, during.id, during.id]


def test_a_killed_monitor_leaves_its_will_and_can_be_removed(broker, cli):
    broker.start()
    with listening(broker) as heard, process("hall=-", "--mqtt", broker.url) as child:
        heard.until(status="online")
        child.kill()
        heard.until(status="offline")
    with listening(broker) as heard:
        leaves = ("status", "signal", "motion", "occupancy", "last_walker")
        assert heard.retained() > {ANNOUNCEMENT, *(f"csiwatch/hall/{leaf}" for leaf in leaves)}
    assert cli("live", "hall=-", "--mqtt", broker.url, "--mqtt-remove").status == 0
    with listening(broker) as heard:
        assert heard.retained() == set()


def test_a_forgotten_name_leaves_the_broker(broker, site):
    broker.start()
    with listening(broker) as heard, running(Feed(), mqtt=broker.url, site=site) as monitor:
        monitor.home.take(walk_event("resident", "Ada"))
        monitor.dispatcher.flush()
        heard.until(last_walker="Ada")
        csiwatch.Site(site).forget("Ada")
        heard.until(last_walker="None")


def test_login_and_tls(broker, tmp_path, monkeypatch, caplog, no_farewell):
    key, certificate, passwords = (tmp_path / name for name in ("key", "certificate", "passwords"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", passwords, "ada", "s3cret"], check=True
    )
    broker.start(f"certfile {certificate}\nkeyfile {key}\npassword_file {passwords}")
    url = f"mqtts://ada@127.0.0.1:{broker.port}"

    monkeypatch.setenv("CSIWATCH_MQTT_PASSWORD", "s3cret")
    with running(Feed(), mqtt=url) as monitor:
        assert "CERTIFICATE_VERIFY_FAILED" in eventually(monitor.problems)[0]
    with running(Feed(), mqtt=url, mqtt_ca=certificate) as monitor:
        monitor.publish(walk_event("stranger"))
        eventually(lambda: not len(monitor.dispatcher.receivers[0].outbox))
    monkeypatch.setenv("CSIWATCH_MQTT_PASSWORD", "s3cret-but-wrong")
    with running(Feed(), mqtt=url, mqtt_ca=certificate) as monitor:
        eventually(lambda: "not authorized" in "".join(monitor.problems()))
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mqtt": "mqtt://ada:s3cret@127.0.0.1"}, "CSIWATCH_MQTT_PASSWORD"),
        ({"mqtt": "mqtt://ada:s3cret/x@127.0.0.1"}, "give the broker as"),
        ({"mqtt": "http://127.0.0.1:1"}, "give the broker as"),
        ({"mqtt": "127.0.0.1", "mqtt_ca": "ca.pem"}, "mqtts://"),
        ({"mqtt": "mqtts://127.0.0.1", "mqtt_ca": __file__}, "PEM"),
        ({"mqtt": "127.0.0.1", "discovery_prefix": "a/#"}, "topic"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message) as refusal, running(Feed(), **settings):
        pass
    assert "s3cret" not in str(refusal.value)
