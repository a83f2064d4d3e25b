"""The site, as the monitor uses it: a walk is judged and kept, or taken by an enrolment."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Queue
from threading import Event as Flag
from threading import Thread

from csiwatch.errors import CsiwatchError
from csiwatch.identity.recogniser import undecided
from csiwatch.identity.verdict import Verdict
from csiwatch.identity.walks import View
from csiwatch.live.enrolment import GuidedEnrolment
from csiwatch.live.trouble import Trouble, logger
from csiwatch.site.site import Site

LEARN_EVERY_S = 10.0
_MOST_WAITING = 64  # walks; only a replayed file comes faster than they are judged

OnVerdict = Callable[[Verdict | None], object]


class Residents:
    """Judges on one thread and learns on another, so that neither holds up detection.

    Any thread may call this. Changes by other processes show at the next walk or `refresh`.
    """

    def __init__(self, folder: Path, *, monitor: str = "home") -> None:
        self.site = Site(folder)
        self.people, self.at_home = self.site.people(), self.site.at_home()
        self._learning_trouble, self._keeping_trouble = Trouble("learning"), Trouble("judged walks")
        if not self.people:
            logger.info(f"{folder} has no residents yet, so walks get no verdict")
        self.enrolment = GuidedEnrolment(self.site, monitor)
        self._closing = Flag()
        self._waiting: Queue[Callable[[], None] | None] = Queue(_MOST_WAITING)
        self._crash: Exception | None = None
        for work in (self._judge, self._learn):
            Thread(target=work, daemon=True).start()

    @property
    def names(self) -> frozenset[str]:
        return frozenset(person.name for person in self.people)

    def refresh(self) -> None:
        """Also raises what either thread did not expect: walks must not go unjudged in silence."""
        if self._crash:
            raise self._crash
        with suppress(CsiwatchError, OSError):  # the next walk's verdict will name the fault
            self.people, self.at_home = self.site.people(), self.site.at_home()
            self.enrolment.refresh()

    def submit(
        self, views: Sequence[View], *, event: str, unix: float, room: str, on_verdict: OnVerdict
    ) -> Flag:
        """Have a walk judged, and get a flag that is set once `on_verdict` has been called.

        The verdict is None if the site is empty or an enrolment takes the walk.
        """
        judged = Flag()

        def announce(verdict: Verdict | None) -> None:
            on_verdict(verdict)
            judged.set()

        self._waiting.put(partial(self._consider, views, event, unix, room, announce, judged))
        return judged

    def wait(self) -> None:
        """Until every submitted walk has its verdict and is stored."""
        self._waiting.join()

    def close(self) -> None:
        if not self._closing.is_set():
            self._waiting.put(None)
            self.wait()
            self._closing.set()
        if self._crash:
            raise self._crash

    def _judge(self) -> None:
        while job := self._waiting.get():
            try:
                job()
            except Exception as error:
                self._crash = error
            self._waiting.task_done()
        self._waiting.task_done()

    def _learn(self) -> None:
        while not self._crash:
            try:
                self.site.learn()
                if self.people:
                    self.site.serving()  # so that the next walk need not wait for it
            except (CsiwatchError, OSError) as error:
                if not self._closing.is_set():
                    self._learning_trouble.report(error)
            except Exception as error:
                self._crash = error
            else:
                self._learning_trouble.clear()
            if self._closing.wait(LEARN_EVERY_S):
                return

    def _consider(
        self,
        views: Sequence[View],
        event: str,
        unix: float,
        room: str,
        announce: OnVerdict,
        judged: Flag,
    ) -> None:
        self.refresh()
        if self.enrolment.collect(views, room) or not self.people:
            announce(None)
            return
        try:
            self.site.observe(views, event=event, unix=unix, room=room, on_verdict=announce)
        except (CsiwatchError, OSError) as error:
            if judged.is_set():
                self._keeping_trouble.report(error)
            else:
                announce(undecided(views[0], str(error)))
        else:
            self._keeping_trouble.clear()
