"""Rooms and the alarm, through the command and a running monitor."""

import json
import threading
import time
from functools import partial

import numpy as np
import pytest

from csiwatch import Site
from csiwatch.errors import InputError
from csiwatch.home import room
from csiwatch.live import monitor as monitor_module
from csiwatch.live.config import Config, LinkConfig, load_config
from csiwatch.live.monitor import Monitor
from csiwatch.live.residents import Residents
from csiwatch.live.sources import Replay
from csiwatch.simulation import Home
from csiwatch.site.events import stored_events
from tests.live import parts
from tests.live.parts import Feed, capture, eventually, running, walk_event, watching

PACKETS = parts.scene().record()


@pytest.fixture
def play(cli, tmp_path):
    """Replays files as the links of the room `hall`, and returns the events by kind."""

    def run(files, settings="", *options):
        links = "".join(f"[links.rx{n}]\nsource = '{file}'\n" for n, file in enumerate(files))
        names = [f"rx{n}" for n in range(len(files))]
        (tmp_path / "live.toml").write_text(f"{settings}\n{links}[rooms.hall]\nlinks = {names}")
        result = cli("live", "--config", tmp_path / "live.toml", *options)
        assert result.status == 0, result.err
        events = list(map(json.loads, result.out.splitlines()))
        return lambda kind: [event for event in events if event["event"] == kind]

    return run


@pytest.fixture
def evening(tmp_path):
    (tmp_path / "evening.csv").write_bytes(capture())
    return tmp_path / "evening.csv"


def test_three_walks_seen_by_three_links_are_three(play, evening, site):
    of = play([evening] * 3, f"site = '{site}'")
    assert [(walk["room"], walk["links"]) for walk in of("walk")] == [
        ("hall", ["rx0", "rx1", "rx2"])
    ] * 3
    assert [event["state"] for event in of("presence")].count("moving") == 3


def test_each_real_lap_is_one_walk_and_is_seen_when_two_links_die(play, site, real_data, tmp_path):
    for lap in sorted((real_data / "three-receivers").iterdir()):
        files = sorted(lap.iterdir())
        assert len(play(files, f"site = '{site}'")("walk")) == 1, lap.name
        dead = [tmp_path / file.name for file in files]
        for file, cut in zip(files, dead, strict=True):
            cut.write_bytes(file.read_bytes()[: file.stat().st_size // 10])
        for alive in range(3):
            of = play([*dead[:alive], files[alive], *dead[alive + 1 :]], "mode = 'away'")
            assert of("motion_end")[-1]["link"] == f"rx{alive}"
            assert len(of("alarm")) == 1


@pytest.mark.parametrize(
    ("settings", "alarms"),
    [("mode = 'away'\nentry_delay_s = 10", 1), ("mode = 'away'", 1), ("", 0), ("mode = 'off'", 0)],
)
def test_a_replay_raises_one_alarm_in_away(play, evening, settings, alarms):
    of = play([evening], settings)
    assert [(it["room"], it["cause"]) for it in of("alarm")] == [("hall", "motion")] * alarms


def test_each_replay_on_a_site_raises_its_own_alarm(play, evening, tmp_path):
    runs = [play([evening], "mode = 'away'\nsite = 'home'") for _ in range(2)]
    assert [len(of("alarm")) for of in runs] == [1, 1]
    assert not [*stored_events(tmp_path / "home", kind="not_watching")]


def test_with_pets_a_walk_raises_it_and_a_robot_does_not(play, evening, tmp_path):
    parts.home().timeline(45, people=(), robot=True).write(tmp_path / "robot.csv")
    robot, walker = (
        play([it], "mode = 'away'\npets = true") for it in (tmp_path / "robot.csv", evening)
    )
    assert (bool(robot("motion_start")), robot("alarm")) == (True, [])
    assert [alarm["cause"] for alarm in walker("alarm")] == ["walk"]


def test_with_pets_a_robots_undecided_walks_are_no_alerts(site):
    Site(site).add_residents("Bo")  # until Bo has walks, nobody is accused
    robot, walkers = parts.home().timeline(45, people=(), robot=True), parts.scene()
    for scene, is_alert in ((robot, False), (walkers, True)):
        config = Config([LinkConfig("hall", "simulation")], site=site, pets=True)
        with Monitor(config, sources={"hall": Replay(scene.chunks())}) as monitor:
            undecided = [event for event in monitor.events() if event.verdict == "undecided"]
        assert {event.is_alert for event in undecided} == {is_alert}


def test_a_pipe_that_runs_ahead_takes_the_entry_delay_from_its_own_clock():
    feed = Feed()
    with running(feed, mode="away", entry_delay_s=20) as monitor:
        feed.send(PACKETS.between(0, 17))
        monitor.until("motion_end")
        assert monitor.home.house.alarm.state == "pending"
        feed.send(PACKETS.between(17.001, 28))
        assert monitor.until("alarm").time_s == monitor.until("motion_start").time_s


def test_the_mode_the_alarm_occupancy_and_the_last_walker_survive_a_restart(site):
    feed, start = Feed(), partial(running, site=site, exit_delay_s=0, entry_delay_s=1000)
    with start(feed) as monitor:
        monitor.home.set_mode("away")
        monitor.home.adjust("sensitivity", "hall", 1.5)
        feed.send(PACKETS.between(0, 17))
        walk = monitor.until("walk")
    with start(Feed()) as monitor:
        house = monitor.home.house
        assert (house.alarm.mode, house.alarm.state) == ("away", "pending")
        assert 950 < house.alarm.until - monitor.home.now() < 1000
        assert house.rooms["hall"].occupancy.is_occupied(monitor.home.now())
        assert house.rooms["hall"].last_walk == walk
        assert monitor.home.values["sensitivity/hall"] == 1.5


def test_the_site_remembers_a_mode_until_the_settings_are_edited(tmp_path):
    modes = []
    for configured in ("away", "away", None, "home"):
        with running(Feed(), site=tmp_path, mode=configured) as monitor:
            modes.append(monitor.home.house.alarm.state)
            monitor.home.set_mode("off")
    assert modes == ["armed_away", "disarmed", "disarmed", "armed_home"]


def test_edited_settings_take_effect_without_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor_module, "HOUSEKEEPING_S", 0.05)
    file, feed = tmp_path / "live.toml", Feed()
    text = "dashboard = 'off'\n[links.a]\nsource = '-'\nsilence_s = 1000\n"
    text += "[rooms.hall]\nlinks = ['a']\n"
    file.write_text(text)
    reload = partial(load_config, file=file)
    with watching(reload(), sources={"a": feed}, reload=reload) as monitor:
        feed.send(PACKETS.between(0, 17))
        monitor.until("motion_end")
        file.write_text(text + "sensitivity = ")
        assert "settings" in eventually(monitor.problems)[0]
        file.write_text(text + "sensitivity = 1e-6\nhold_s = 9")
        eventually(lambda: monitor.home.house.rooms["hall"].occupancy.hold_s == 9)
        feed.send(PACKETS.between(17.001, 45))
    assert parts.kinds(monitor.seen).count("motion_start") == 1


def test_a_blind_room_and_an_alarm_reach_a_phone_through_ntfy(receiver, monkeypatch):
    monkeypatch.setattr(room, "BLIND_S", 0.0)
    with running(Feed(), webhook=receiver.url, webhook_format="ntfy") as monitor:
        monitor.until("blind")
        monitor.home.take(walk_event("stranger"))
        monitor.dispatcher.flush()
    texts = [text.partition(" (")[0] for text in receiver.accepted]
    assert texts == ["No link is watching hall", "Alarm: a stranger walked in hall"]
    assert [headers["Priority"] for _, headers in receiver.requests] == ["high", "urgent"]


def test_one_enrolment_teaches_every_link_that_sees_it(tmp_path):
    feeds = {"a": Feed(), "b": Feed()}
    homes = {"a": parts.home(), "b": Home(5, radio="intel", faults=False)}
    config = load_config(
        ["a=-", "b=b"],
        site=tmp_path,
        rooms={"hall": {"links": ["a", "b"]}},
        dashboard="off",
        silence_s=1000,
    )
    with watching(config, sources=feeds) as monitor:
        (enrolment := monitor.residents.enrolment).begin("Ada", "hall")
        walks = {link: home.walk(0, still_s=4).record() for link, home in homes.items()}
        for second in range(18):
            for link, feed in feeds.items():
                feed.send(part := walks[link].between(second, second + 0.9999))
                if len(part):
                    eventually(
                        lambda at=part.times[-1], it=monitor.pipelines[link]: it.last_time >= at
                    )
        (walk,) = eventually(lambda: enrolment.batch.walks)
        enrolment.save(enrolment.batch.id, [walk.id])
    assert Site(tmp_path).people()[0].walks == 1
    assert len(Site(tmp_path).serving().recogniser.packet_shapes) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[rooms.up]\nlinks = ['c']", "no link 'c'"),
        ("[rooms.up]\nlinks = []", "room up: .*length >= 1"),
        ("[rooms.up]\nlinks = ['a']\n[rooms.down]\nlinks = ['a']", "listed twice"),
        ("[rooms.a]\nlinks = ['b']", "must be in a room"),
        ("[rooms.'#']\nlinks = ['a']", "cannot name a room"),
        ("mode = 'vacation'", "Invalid enum value"),
    ],
)
def test_bad_rooms_are_refused(tmp_path, text, message):
    (tmp_path / "live.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(["a=x", "b=y"], tmp_path / "live.toml")


@pytest.mark.parametrize("options", [(), ("--mode", "off")])
def test_a_replay_leaves_the_alarm_of_the_radios_alone(cli, tmp_path, evening, options):
    site = tmp_path / "site"
    with running(Feed(), site=site, exit_delay_s=0) as monitor:
        monitor.home.set_mode("away")
    assert cli("live", evening, "--site", site, *options).status == 0
    with running(Feed(), site=site) as monitor:
        monitor.home.tick()
        assert monitor.home.house.alarm.state == "armed_away"


def test_a_walk_that_falls_due_as_the_input_ends_keeps_its_verdict(site, monkeypatch):
    feeds, is_due = {"a": Feed(), "b": Feed()}, threading.Event()
    for feed in feeds.values():
        feed.endless = False
    rooms = {"hall": {"links": ["a", "b"]}}
    config = load_config(["a=-", "b=b"], site=site, rooms=rooms, dashboard="off", silence_s=1000)
    submit = Residents.submit

    def slowly(*arguments, **options):
        is_due.set()
        time.sleep(1)
        return submit(*arguments, **options)

    monkeypatch.setattr(Residents, "submit", slowly)
    with watching(config, sources=feeds) as monitor:
        feeds["b"].send(PACKETS.between(0, 3))
        eventually(lambda: monitor.links["b"].state == "still")
        for part in np.array_split(np.arange(len(PACKETS)), 90):
            if "motion_end" not in parts.kinds(monitor.dispatcher.recent.copy()):
                feeds["a"].send(PACKETS[part[0] : part[-1] + 1])
                eventually(lambda n=part[-1]: monitor.links["a"].health()["packets"] > n)
        assert is_due.wait(parts.PATIENCE_S)
        for feed in feeds.values():
            feed.send(None)
        eventually(monitor._ended.is_set)
    assert "walk" in parts.kinds(monitor.seen)
