"""A monitored home for the page to show, and things that happen in it."""

import time
from contextlib import contextmanager
from functools import cache
from itertools import count
from urllib.parse import urlsplit

from csiwatch.events import Event
from csiwatch.live.config import Config, LinkConfig
from csiwatch.offline import find_walks
from csiwatch.recording import View
from csiwatch.site import events
from csiwatch.site.database import transaction
from tests.live import parts

TOKEN = "correct-horse-battery"
_takes = count(100)


@cache
def packets():
    """Still for 4 s, moving at 9 s, and still again at 17 s."""
    return parts.scene().record()


@contextmanager
def home_of(*links, port=0, sources=None, **settings):
    sources = sources or {link: parts.Feed() for link in links or ["hall"]}
    links = [LinkConfig(link, "feed", silence_s=parts.NEVER_SILENT_S) for link in sources]
    with parts.watching(Config(links, dashboard=str(port), **settings), sources=sources) as monitor:
        monitor.port = urlsplit(monitor.dashboard_url).port
        yield monitor


def play(monitor, start, end, link="hall"):
    monitor.links[link].source.send(packets().between(start + 1e-6, end))


def collect(monitor, person, walks):
    """That person of the simulated home crosses the hall during an enrolment."""
    for _ in range(walks):
        take = next(_takes)
        (motion,) = find_walks(parts.home().walk(person, take=take).record())
        assert monitor.residents.enrolment.collect([View(View.of(motion).motion, "hall")], "hall")


def motion(start_s, end_s, unix):
    """The two events of a motion that ended at `unix`."""
    ended = {"start_s": start_s, "end_s": end_s, "room": "hall"}
    return [
        Event("motion_start", "hall", start_s, {"room": "hall"}, unix=unix - (end_s - start_s)),
        Event("motion_end", "hall", end_s, ended, unix=unix),
    ]


def walk(verdict, person=None, *, ago_s=0, **details):
    details = {"start_s": 1.0, "end_s": 6.0, "score": 0.5, "reason": "", "room": "hall"} | details
    details["verdict"] = verdict
    return Event("walk", "hall", details["end_s"], details, person, time.time() - ago_s)


def store(site, *stored):
    with transaction(site, write=True) as database:
        for event in stored:
            events.store(database, event)
