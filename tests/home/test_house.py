"""Rooms and the alarm, on a clock that the test turns."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csiwatch import Recording
from csiwatch.events import Event
from csiwatch.home.alarm import INTRUSION_ENDS_S
from csiwatch.home.house import House, SavedHouse
from csiwatch.home.occupancy import FALLBACK_HOLD_S
from csiwatch.home.room import BLIND_S
from csiwatch.recording import View

VIEW = View(Recording([[1.0]], [0.0]))


class Play:
    """A house with the room `downstairs` (links a, b, c) and the lone link `attic`."""

    def __init__(self, **settings):
        self.settings, self.now, self.events, self.walks = settings, 0.0, [], []
        self.house = self._new()
        self.room = self.house.rooms["downstairs"]

    def _new(self):
        house = House({"downstairs": "abc", "attic": ["attic"]}, self.now, **self.settings)
        for link, room in house.room_of.items():
            room.set_watching(link, True)
        return house

    def send(self, kind, link="a", view=None, age_s=0.0, **details):
        event = Event(kind, link, self.now, details, view=view)
        self.events += self.house.take(event, self.now, age_s=age_s)
        self.walks += self.house.due_walks(self.now)

    def wait(self, seconds):
        for _ in range(round(2 * seconds)):
            self.now += 0.5
            self.events += self.house.tick(self.now)
            self.walks += self.house.due_walks(self.now)

    def move(self, seconds=2, link="a"):
        self.send("motion_start", link)
        self.wait(seconds)
        self.end(link, seconds)

    def end(self, link, seconds):
        self.send("motion_end", link)
        self.send("walk", link, VIEW, start_s=self.now - seconds, end_s=self.now)

    def set_mode(self, mode):
        self.events += self.house.set_mode(mode, self.now)

    def restart(self, after_s=0):
        stored, saved_at = msgspec.json.encode(self.house.saved(self.now)), self.now
        self.now += after_s
        self.house = self._new()
        for restore in (self.house.restore_alarm, self.house.restore_rooms):
            restore(msgspec.json.decode(stored, type=SavedHouse), saved_at)
        self.room = self.house.rooms["downstairs"]

    def of(self, kind):
        return [event for event in self.events if event.kind == kind]

    def seen_by(self):
        return ["".join(sorted(view.link for view in views)) for views in self.walks]


def test_a_start_in_away_is_armed_and_one_intrusion_is_one_alarm():
    play = Play(mode="away", entry_delay_s=30)
    play.send("motion_start", age_s=1)
    play.wait(28.5)
    assert (play.house.alarm.state, play.of("alarm")) == ("pending", [])
    play.wait(0.5)
    assert play.of("alarm")[0].details == {"room": "downstairs", "mode": "away", "cause": "motion"}
    play.send("motion_end")
    for _ in range(5):
        play.wait(INTRUSION_ENDS_S / 2)
        play.move(link="attic")
    assert len(play.of("alarm")) == 1
    play.wait(INTRUSION_ENDS_S + 1)
    play.move()
    play.wait(30)
    assert len({alarm.id for alarm in play.of("alarm")}) == 2


@pytest.mark.parametrize(("mode", "alarms"), [("off", 0), ("home", 0), ("away", 1)])
def test_disarming_in_time_prevents_it_and_no_verdict_does(mode, alarms):
    play = Play(mode="away")
    play.move()
    play.send("walk", verdict="resident")
    play.set_mode(mode)
    play.wait(100)
    assert len(play.of("alarm")) == alarms


def test_leaving_raises_nothing_but_staying_does():
    play = Play(exit_delay_s=60, entry_delay_s=0)
    play.set_mode("away")
    play.move(59)
    play.wait(100)
    assert (play.house.alarm.state, play.of("alarm")) == ("armed_away", [])
    play.set_mode("off")
    play.set_mode("away")
    play.move(62)
    assert len(play.of("alarm")) == 1
    assert [event.details["mode"] for event in play.of("mode")] == ["away", "off", "away"]


@pytest.mark.parametrize(
    ("mode", "verdict", "guests", "alarms"),
    [
        ("home", "stranger", False, 1),
        ("home", "stranger", True, 0),
        ("home", "undecided", False, 0),
        ("home", "resident", False, 0),
        ("off", "stranger", False, 0),
    ],
)
def test_at_home_only_a_stranger_raises_it(mode, verdict, guests, alarms):
    play = Play(mode=mode)
    play.house.has_guests = guests
    for _ in range(3):
        play.move()
        play.send("walk", verdict=verdict)
    assert len(play.of("alarm")) == alarms


@pytest.mark.parametrize(
    ("links", "pause_s", "alarms"),
    [("aa", 60, 0), ("abc", 60, 1), ("aaa", 301, 0), (["a", "attic", "a"], 60, 0)],
)
def test_gait_alone_must_accuse_three_times_in_one_room_and_stay(links, pause_s, alarms):
    play = Play(mode="home")
    for link in links:
        play.wait(pause_s)
        play.send("walk", link, verdict="stranger", by_gait=True)
    assert (len(play.of("walk")), len(play.of("alarm"))) == (len(links), alarms)


def test_with_pets_a_stranger_counts_in_away_too():
    play = Play(mode="away", pets=True, entry_delay_s=0)
    play.send("walk", verdict="stranger")
    assert len(play.of("alarm")) == 1


def test_with_pets_it_takes_a_walk():
    play = Play(mode="away", pets=True, entry_delay_s=0)
    play.move(100)
    assert play.of("alarm") == []
    play.send("walking")
    assert (play.of("alarm")[0].details["cause"], play.of("walking")) == ("walk", [])


@given(
    st.lists(st.tuples(st.sampled_from([0.5, 5, 25, 40]), st.sampled_from([0, 7, 60])), max_size=5)
)
def test_restarts_neither_lose_nor_repeat_an_alarm(restarts):
    play = Play(mode="off", exit_delay_s=0)
    play.set_mode("away")
    play.wait(1)
    play.move()
    for running_s, down_s in restarts:
        play.wait(running_s)
        play.restart(down_s)
    play.wait(30)
    assert (len(play.of("alarm")), play.house.alarm.state) == (1, "triggered")


@pytest.mark.parametrize(("mode", "reports"), [("away", 1), ("home", 1), ("off", 0)])
def test_a_room_is_blind_once_all_its_links_are_down(mode, reports):
    play = Play(mode=mode)
    for link in "ab":
        play.send("signal_lost", link)
    play.wait(2 * BLIND_S)
    assert (play.room.is_watched, play.room.down, play.of("blind")) == (True, ["a", "b"], [])
    play.send("signal_lost", "c")
    play.wait(3 * BLIND_S)
    play.send("signal_back", "b")
    play.wait(1)
    assert len(play.of("blind")) == len(play.of("watched")) == reports


def test_a_restart_neither_repeats_a_blind_room_nor_forgets_it():
    play = Play()
    for _ in range(2):
        play.send("signal_lost", "attic")
        play.wait(2 * BLIND_S)
        play.restart()
    assert (len(play.of("blind")), play.of("watched")) == (1, [])
    play.wait(1)
    assert len(play.of("watched")) == 1


def test_any_links_presence_counts_and_empty_takes_all_that_watch():
    play = Play()
    for link, state in zip("abcab", ["empty", "empty", "still", "moving", "empty"], strict=True):
        play.send("presence", link, state=state)
    play.send("presence", "a", state="empty")
    play.send("signal_lost", "c")
    play.wait(FALLBACK_HOLD_S - 1)
    assert (play.room.presence, play.room.occupancy.is_occupied(play.now)) == ("unknown", True)
    play.wait(2)
    for link in "ab":
        play.send("signal_lost", link)
    play.wait(1)
    states = [event.details["state"] for event in play.of("presence")]
    assert states == ["still", "moving", "still", "unknown", "empty", "unknown"]


@pytest.mark.parametrize(
    ("hold_s", "then", "lasts_s"),
    [(0, "empty", 0), (0, "unknown", 300), (60, "empty", 60), (60, "unknown", 60)],
)
def test_occupancy_follows_presence_and_outlasts_a_restart(hold_s, then, lasts_s):
    play = Play()
    play.send("presence", state="moving")
    play.wait(5)
    for link in "bca":
        play.send("presence", link, state=then)
    play.restart()
    play.room.occupancy.hold_s = hold_s
    occupied = [play.room.occupancy.is_occupied(play.now + later) for later in range(400)]
    assert sum(occupied) == lasts_s


def test_a_walk_seen_by_three_links_is_one_even_if_one_loses_it_for_a_while():
    play = Play()
    for link in "abc":
        play.send("motion_start", link)
    play.wait(4)
    play.end("c", 4)
    play.wait(5)
    play.move(3, "c")
    play.end("a", 12)
    play.wait(2)
    play.end("b", 14)
    assert play.seen_by() == ["abc"]
    assert [(view.link, view.details["end_s"]) for view in play.walks[0]][::2] == [
        ("b", 14),
        ("c", 4),
    ]


def test_walks_after_one_another_stay_apart_and_a_lone_link_does_not_wait():
    play = Play()
    play.move(link="attic")
    assert play.seen_by() == ["attic"]
    play.move()
    play.wait(0.5)
    play.move()
    play.wait(2)
    assert play.seen_by() == ["attic", "a", "a"]


def test_pieces_of_a_long_walk_are_paired_and_a_stuck_link_holds_nothing_up():
    play = Play()
    for link in "abc":
        play.send("motion_start", link)
    for start in (0, 10):
        for link in "ab":
            play.send("walk", link, VIEW, start_s=start, end_s=start + 10)
    play.wait(2)
    assert play.seen_by() == ["ab", "ab"]
    play.end("a", 1)
    play.wait(16)
    assert play.seen_by() == ["ab", "ab", "a"]
