"""The site, as the monitor uses it: a walk is judged and kept, or taken by an enrolment."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from threading import Event as Flag
from threading import Thread

from csiwatch.errors import CsiwatchError
from csiwatch.identity.verdict import Verdict
from csiwatch.live.enrolment import GuidedEnrolment
from csiwatch.live.trouble import Trouble, logger
from csiwatch.recording import View
from csiwatch.site.site import Site

LEARN_EVERY_S = 10.0
_KEEP_EVERY_S = 0.5  # walks that follow each other sooner share a transaction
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
        self._has_unkept, self._keep_at = False, 0.0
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
    ) -> None:
        """Have a walk judged. The verdict is None if the site is empty or an enrolment takes it."""
        self._waiting.put(partial(self._consider, views, event, unix, room, on_verdict))

    def wait(self) -> None:
        """Until every submitted walk has its verdict."""
        self._waiting.join()

    def close(self) -> None:
        if not self._closing.is_set():
            self._waiting.put(self._keep)
            self._waiting.put(None)
            self.wait()
            self._closing.set()
        if self._crash:
            raise self._crash

    def _judge(self) -> None:
        while job := self._next_job():
            self._attempt(job)
            self._waiting.task_done()
        self._waiting.task_done()

    def _next_job(self) -> Callable[[], None] | None:
        if self._has_unkept:
            if (early_s := self._keep_at - time.monotonic()) > 0:
                with suppress(Empty):
                    return self._waiting.get(timeout=early_s)
            self._attempt(self._keep)
        return self._waiting.get()

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._crash = error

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
        self, views: Sequence[View], event: str, unix: float, room: str, on_verdict: OnVerdict
    ) -> None:
        self.refresh()
        verdict = None
        if not self.enrolment.collect(views, room) and self.people:
            try:
                verdict = self.site.observe(views, event=event, unix=unix, room=room, later=True)
            except (CsiwatchError, OSError) as error:
                verdict = Verdict(*views[0].span, "undecided", reason=str(error))
        on_verdict(verdict)
        self._has_unkept = self._has_unkept or verdict is not None

    def _keep(self) -> None:
        self._has_unkept = False
        try:
            self.site.keep_observed()
        except (CsiwatchError, OSError) as error:
            self._keeping_trouble.report(error)
        else:
            self._keeping_trouble.clear()
        self._keep_at = time.monotonic() + _KEEP_EVERY_S
