import sqlite3
import time
from contextlib import closing
from queue import Queue
from threading import Event as Flag

import pytest

from csiwatch import Site
from csiwatch.live import residents as module
from csiwatch.live.residents import Residents
from csiwatch.recording import View
from csiwatch.site import site as site_module
from csiwatch.site.database import FILE_NAME
from tests.identity.walkers import walk, walks
from tests.live.parts import eventually


@pytest.fixture
def residents(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "LEARN_EVERY_S", 0.05)
    Site(tmp_path).enroll_walk("Ada", *walks(0, 10))
    return Residents(tmp_path)


def judge(residents, take, age_s=0):
    verdicts, unix = Queue(), time.time() - age_s
    views = [View(walk(0, take), "hall")]
    residents.submit(views, event=str(take), unix=unix, room="hall", on_verdict=verdicts.put)
    return verdicts.get(timeout=30)


def test_word_from_another_process_makes_it_learn(residents, tmp_path):
    with closing(residents):
        Site(tmp_path).set_at_home(["Ada"])
        judge(residents, 50, age_s=600)
        eventually(lambda: [lesson.event for lesson in Site(tmp_path).lessons()] == ["50"])


def test_verdicts_wait_neither_for_learning_nor_for_a_writer(residents, tmp_path, monkeypatch):
    learning, done = Flag(), Flag()
    monkeypatch.setattr(residents.site, "learn", lambda: (learning.set(), done.wait()))
    monkeypatch.setattr(site_module, "_KEEPING_WAIT_S", 0)
    assert learning.wait(30)
    with closing(residents), closing(sqlite3.connect(tmp_path / FILE_NAME)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert [judge(residents, take).person for take in (50, 51)] == ["Ada", "Ada"]
        done.set()


def test_a_crash_while_judging_is_raised(residents, monkeypatch):
    monkeypatch.setattr(residents.site, "observe", lambda *_, **__: 1 / 0)
    residents.submit([View(walk(0))], event="e", unix=0, room="", on_verdict=print)
    with pytest.raises(ZeroDivisionError):
        residents.close()
